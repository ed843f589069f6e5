"""Does what a message says, so that a test shows that the advice works."""

import re

import yaml

UNDER_FROM = ("csv", "format", "encoding", "order", "cdc", "path_columns")


def follow_advice(project, output, key):
    """Adds the first setting of that key that `output` has in backticks to the flow, and resets it if told to."""
    line = next(line for line in output.splitlines() if f"`{key}: " in line)
    value = yaml.safe_load(re.search(rf"`({key}: .*?)`", line)[1])[key]
    config = yaml.safe_load(project.read_config())
    flow = config["flows"]["events"]
    if key == "derive":
        flow.setdefault("transform", []).append({key: value})
    else:
        section = flow["from"] if key in UNDER_FROM else flow
        section[key] = section.get(key, {}) | value if isinstance(value, dict) else value
    project.write_config(yaml.safe_dump(config, sort_keys=False))
    return project.run("reset", "events", "--yes") if "`freshet reset" in line else project.sync()


def run_remedy(project, output):
    """Runs the first `freshet` command that `output` has in backticks."""
    project.run(*re.search(r"`freshet ([^`]+)`", output)[1].split())


def follow_remedy(project, output, path, says="is damaged"):
    """Checks that `output` names the file and its fault, runs the remedy, and syncs."""
    assert re.search(rf"{re.escape(path.name)}(: it|:)? {says}", output), output
    run_remedy(project, output)
    project.sync()
