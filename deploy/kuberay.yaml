# A coordinator and its workers under the KubeRay operator. Replace the image, the bucket and the broker, and create the
# Secret `freshet` with DATABASE_URL and ADMIN_TOKEN. The service account `freshet` must be allowed to use the bucket.
apiVersion: v1
kind: ConfigMap
metadata:
  name: freshet
data:
  freshet.yaml: |
    connections:
      broker: {type: kafka, servers: "kafka:9092"}
      db: {type: postgres, url: "${DATABASE_URL}"}
    lake: {path: "s3://example-lake/tables", catalog: db}
    control: "${DATABASE_URL}"
    server:
      tokens: {admin: "${ADMIN_TOKEN}"}
    clusters:
      default: {ray: "freshet-head-svc:6379", min_units: 1, max_units: 64, unit_memory: 2GiB}
    flows:
      events:
        from: {kafka: events, connection: broker}
        to: {table: shop.events}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: freshet
spec:
  rayVersion: "2.60.0"
  enableInTreeAutoscaling: true
  autoscalerOptions:
    idleTimeoutSeconds: 120
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"  # No worker runs on the head.
    template:
      spec:
        serviceAccountName: freshet
        securityContext: {fsGroup: 1000}
        containers:
          - name: ray-head
            image: freshet:0.1.0
            resources:
              limits: {cpu: "2", memory: 4Gi}
            volumeMounts:
              - {name: ray, mountPath: /tmp/ray}
          # Ray's drivers reach their node through the sockets in /tmp/ray.
          - name: coordinator
            image: freshet:0.1.0
            envFrom:
              - secretRef: {name: freshet}
            ports:
              - {name: freshet, containerPort: 7480}
            livenessProbe:
              httpGet: {path: /healthz, port: 7480}
            resources:
              limits: {cpu: "2", memory: 2Gi}
            volumeMounts:
              - {name: ray, mountPath: /tmp/ray}
              - {name: project, mountPath: /project}
              - {name: definition, mountPath: /project/freshet.yaml, subPath: freshet.yaml}
        volumes:
          - {name: ray, emptyDir: {}}
          - {name: project, emptyDir: {}}
          - {name: definition, configMap: {name: freshet}}
  workerGroupSpecs:
    - groupName: units
      replicas: 1
      minReplicas: 1
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          serviceAccountName: freshet
          containers:
            - name: ray-worker
              image: freshet:0.1.0
              resources:
                limits: {cpu: "8", memory: 24Gi}  # Eight units, and room for Ray.
