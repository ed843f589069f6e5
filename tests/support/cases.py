"""The text cases in tests/cases/. docs/development.md describes their keys."""

import pytest
import yaml

from tests.support.project import ROOT

CASES = [
    pytest.param(case, id=f"{path.stem}-{case['name'].replace(' ', '_')}")
    for path in sorted((ROOT / "tests/cases").glob("*.yaml"))
    for case in yaml.safe_load_all(path.read_text())
]


def set_up(project, case, **options):
    """Gives the project the case's variables, files and flow."""
    project.environment.update(case.get("environment", {}))
    for name, content in case.get("files", {}).items():
        (project.folder / name).write_text(content)
    project.configure(to=case.get("to"), **options, **case.get("flow", {}))
