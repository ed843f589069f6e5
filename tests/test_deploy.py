"""What can be checked of deploy/ without a cloud."""

import json
import re

import jsonschema
import yaml

from tests.support.project import ROOT
from tools.servers.ray_cluster import RAY, ray_programs

DEPLOY = ROOT / "deploy"


def test_the_kubernetes_example_holds_a_valid_project_for_the_tested_ray(project):
    config_map, ray_cluster = yaml.safe_load_all((DEPLOY / "kuberay.yaml").read_text())
    project.write_config(config_map["data"]["freshet.yaml"])
    project.environment |= {"DATABASE_URL": "postgresql://127.0.0.1/unused", "ADMIN_TOKEN": "a-token-of-some-length"}
    assert "ok: " in project.run("check")
    version = RAY.partition("==")[2]
    assert ray_cluster["spec"]["rayVersion"] == version
    assert re.findall(r"ray\[default]==([\d.]+)", (DEPLOY / "Containerfile").read_text()) == [version]


def test_the_cloud_example_fits_rays_schema():
    (schema,) = ray_programs().parent.glob("lib/*/site-packages/ray/autoscaler/ray-schema.json")
    jsonschema.validate(yaml.safe_load((DEPLOY / "aws.yaml").read_text()), json.loads(schema.read_text()))
