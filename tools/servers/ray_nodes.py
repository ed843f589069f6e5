"""Runs a head, and nodes of two CPUs each, until its input closes. It is run by the Python that has Ray.

It answers each line with the number of units that are asked for.
"""

import json
import sys

from ray.cluster_utils import Cluster
from ray.experimental.internal_kv import _internal_kv_get


def requested_units() -> int:
    """As the autoscaler has been told."""
    return len(json.loads(_internal_kv_get(b"autoscaler_resource_request") or "[]"))


def main(count: int) -> None:
    shared = {"node_ip_address": "127.0.0.1", "object_store_memory": 80 * 2**20}
    # A dead node is noticed in two seconds, not fifteen. A slow one still has ten for each answer.
    checks = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500, "health_check_failure_threshold": 3}
    head = {**shared, "num_cpus": 0, "include_dashboard": False, "_system_config": checks}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    try:
        nodes = [cluster.head_node, *(cluster.add_node(num_cpus=2, **shared) for _ in range(count - 1))]
        raylets = [node.all_processes["raylet"][0].process.pid for node in nodes]
        print(json.dumps({"address": cluster.address, "raylets": raylets}), flush=True)
        for _ in sys.stdin:
            print(requested_units(), flush=True)
    finally:
        for node in reversed(cluster.list_all_nodes()):
            node.kill_all_processes(check_alive=False, allow_graceful=False, wait=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
