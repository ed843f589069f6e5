"""Clusters as their users see them, and flows that put them under strain."""

import json

import yaml

from tools.servers.shared import http


def set_clusters(project, **clusters):
    config = yaml.safe_load((project.folder / "freshet.yaml").read_text())
    project.write_config(yaml.safe_dump(config | {"clusters": clusters}, sort_keys=False))


def api(server, path):
    return json.loads(http("GET", f"{server.address}/api/v1/{path}"))


def cluster(server, name="default"):
    return next(each for each in api(server, "clusters")["clusters"] if each["name"] == name)


def history(server, kind, name="default"):
    """Oldest first."""
    return [event for event in reversed(api(server, f"clusters/{name}/events")["events"]) if event["type"] == kind]


def hashing(size="1000"):
    """A step that keeps every row, and takes CPU and memory as `size`, an SQL expression, says."""
    return {"filter": f"len(sha256(repeat(id::varchar, {size}))) > 0"}
