"""Clusters as their users see them, and flows that put them under strain."""

import yaml

from tests.support.api import Api


def set_clusters(project, **clusters):
    config = yaml.safe_load(project.read_config())
    project.write_config(yaml.safe_dump(config | {"clusters": clusters}, sort_keys=False))


def cluster(server, name="default"):
    return next(each for each in Api(server).get("clusters")["clusters"] if each["name"] == name)


def history(server, kind, name="default"):
    """The cluster's events of one kind, oldest first."""
    return [event for event in reversed(Api(server).get(f"clusters/{name}/events")["events"]) if event["type"] == kind]


def hashing(size="1000"):
    """A step that keeps every row, and takes CPU and memory as `size`, an SQL expression, says."""
    return {"filter": f"len(sha256(repeat(id::varchar, {size}))) > 0"}
