"""The diagnosis itself: one real fault in a random pipeline must be found, with its origin."""

import contextlib
import random
import threading
import time

import pytest

from tests.support.api import Api
from tests.support.faults import COSTLY, costly, diagnosis, pipeline, wait_for_rows
from tests.support.project import SLOWDOWN, Project
from tests.support.troubles import TROUBLES, Pipeline

PROMISED_SECONDS = 15
# The troubles that test_why.py covers already. Only the slow test plays them here.
COVERED_ELSEWHERE = (
    "pause",
    "failing_check",
    "silence",
    "costly_records",
    "shards_that_do_not_divide",
    "source_refuses",
    "locked_catalog_file",
    "target_is_locked",
)
GROUPS = {"s3": "s3", "broker": "kafka"}


def seconds_to_find(name, seed, project, request):
    """Plays one trouble. Fails if its diagnosis never comes, or if the cause then goes back to `none`."""
    with contextlib.ExitStack() as stack:
        made = Pipeline(seed, project, request.getfixturevalue, stack)
        steps = TROUBLES[name][0](made)
        next(steps)
        made.write()
        made.send()
        made.server = stack.enter_context(project.serving())
        api = Api(made.server)
        stack.callback(steps.close)
        wait_for_rows(api, 3, made.last)
        cause, origin = next(steps)
        began = time.monotonic()
        diagnosis(api, cause, origin, made.last)
        took = time.monotonic() - began
        for _ in range(5):
            time.sleep(0.1)
            assert (why := api.get(f"flows/{made.last}/why"))["cause"] != "none", why
        return took


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.xdist_group(GROUPS[server]) for server in servers])
        for name, (_, servers) in TROUBLES.items()
        if name not in COVERED_ELSEWHERE
    ],
)
def test_each_fault_is_found_at_its_origin(name, project, request):
    seconds_to_find(name, name, project, request)


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_99_of_100_faults_are_found_within_15_seconds(tmp_path, request):
    missed = {}
    for seed in range(100):
        name = random.Random(seed).choice(list(TROUBLES))
        try:
            took = seconds_to_find(name, seed, Project(tmp_path / str(seed)), request)
            print(f"seed {seed}: {name} in {took:.1f} seconds")
            assert took <= PROMISED_SECONDS * SLOWDOWN, f"it took {took:.0f} seconds"
        except AssertionError as error:
            assert "'cause': 'none'" not in str(error), (seed, name, error)
            missed[seed, name] = str(error)
    assert len(missed) <= 1, "\n".join(map(str, missed.items()))


@pytest.mark.slow
def test_under_a_steady_load_the_time_to_catch_up_is_right_within_a_factor_of_two(project):
    pipeline(project, {"every": "1s", "transform": COSTLY, "shards": 1, "max_commit_size": "8KiB"})
    # The load is a quarter of what this machine can do, and the backlog about half a minute's work.
    for number in range(10):
        project.put(f"{number}.jsonl", costly(40))
    began = time.monotonic()
    project.run("sync", "events")
    seconds_a_file = (time.monotonic() - began) / 10
    for number in range(int(30 / seconds_a_file)):
        project.put(f"a{number:05}.jsonl", costly(40))
    done = threading.Event()

    def arrive():
        while not done.wait(4 * seconds_a_file):
            project.put(f"b{time.time_ns()}.jsonl", costly(40))

    feeder = threading.Thread(target=arrive)
    with project.serving() as server:
        api = Api(server)
        feeder.start()
        try:
            forecast = diagnosis(api, "volume", "events", having=lambda why: why["catch_up_seconds"])[
                "catch_up_seconds"
            ]
            began = time.monotonic()
            while api.get("flows/events")["cause"] == "volume":
                time.sleep(0.2)
            took = time.monotonic() - began
        finally:
            done.set()
            feeder.join()
    assert took / 2 <= forecast <= took * 2
