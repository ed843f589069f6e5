"""Runs Ray nodes of one CPU each until its input closes, and answers each line with the units that are asked for.

It is run by the Python that has Ray.
"""

import json
import sys

from ray.cluster_utils import Cluster
from ray.experimental.internal_kv import _internal_kv_get


def requested_units() -> int:
    """As the autoscaler has been told."""
    return len(json.loads(_internal_kv_get(b"autoscaler_resource_request") or "[]"))


def main(count: int) -> None:
    shared = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "memory": 4 * 2**30, "object_store_memory": 80 * 2**20}
    cluster = Cluster(initialize_head=True, head_node_args={**shared, "include_dashboard": False})
    try:
        nodes = [cluster.head_node, *(cluster.add_node(**shared) for _ in range(count - 1))]
        raylets = [node.all_processes["raylet"][0].process.pid for node in nodes]
        print(json.dumps({"address": cluster.address, "raylets": raylets}), flush=True)
        for _ in sys.stdin:
            print(requested_units(), flush=True)
    finally:
        for node in reversed(cluster.list_all_nodes()):
            node.kill_all_processes(check_alive=False, allow_graceful=False, wait=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
