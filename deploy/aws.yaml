# Ray on EC2, for `ray up deploy/aws.yaml`: one on-demand machine that always stays, and spot machines above that floor.
# Replace the image, the region and the account. The coordinator runs on the head: `ray attach`, then `freshet run`.
cluster_name: freshet
max_workers: 9
idle_timeout_minutes: 3

provider:
  type: aws
  region: eu-west-1
  availability_zone: eu-west-1a,eu-west-1b,eu-west-1c  # The next is tried when one has no machine to give.
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: 111122223333.dkr.ecr.eu-west-1.amazonaws.com/freshet:0.1.0
  container_name: freshet

initialization_commands:
  - >-
    aws ecr get-login-password --region eu-west-1 |
    docker login --username AWS --password-stdin 111122223333.dkr.ecr.eu-west-1.amazonaws.com

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # No worker runs on the head.
    node_config:
      InstanceType: m7a.xlarge
      # It must be allowed to use the lake, and to start machines with the workers' profile.
      IamInstanceProfile: {Name: freshet-head}
  on_demand:
    min_workers: 1
    max_workers: 1
    resources: {CPU: 8}
    node_config:
      InstanceType: m7a.2xlarge  # Eight cores and 32 GiB: eight units.
      IamInstanceProfile: {Name: freshet-worker}
  spot:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 8}
    node_config:
      InstanceType: m7a.2xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: freshet-worker}

# The image has Ray and Freshet. The head's autoscaler needs the AWS client too.
setup_commands: []
head_setup_commands:
  - pip install --user boto3
