"""A local lake through a power cut, and on a full disk."""

import contextlib
import errno
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.api import Api
from tests.support.project import FRESHET, numbered, wait_until
from tools.servers.shared import search_path


def run_within(project, *wrapper):
    def start(*arguments, **options):
        command = [*wrapper, FRESHET, *arguments]
        return subprocess.Popen(command, cwd=project.folder, env=project.environment, text=True, **options)

    project.start = start


def calls_in(trace):
    """Each call's name, and the paths that it was given or that its descriptor had."""
    for name, arguments in re.findall(r"^\d+ +(\w+)\((.*)\) += ", trace.read_text(), re.MULTILINE):
        pattern = r"^\d+<([^>]*)>" if "write" in name or "sync" in name else r'"([^"]*)"'
        yield re.sub(r"at2?$", "", name), [Path(path) for path in re.findall(pattern, arguments)]


def test_all_is_synced_before_the_pointer_moves_and_the_pointer_before_all_that_follows(project, tmp_path):
    """A power cut may take any write that was not synced, and any name whose folder was not."""
    upkeep = {"min_files": 2, "keep_snapshots": 1}
    project.configure(to={"formats": ["iceberg", "delta", "hudi"], "key": "id"}, maintenance=upkeep, shards=1)
    lake, state, trace = project.folder / "lake", project.folder / ".freshet", tmp_path / "trace"
    lake.mkdir()
    project.environment["PATH"] = search_path("strace", "strace")
    project.environment["LSAN_OPTIONS"] = "detect_leaks=0"  # It cannot work in a process that is traced.
    traced = "trace=/^(p?writev?(64)?|f(data)?sync|(rename|link|unlink|mkdir)(at2?)?)$"
    run_within(project, "strace", "-f", "-y", "-z", "-s0", "-e", traced, "-A", "-o", trace)
    for first in (0, 2, 4):
        project.feed([*numbered(first, first + 3), "bad"])

    unsynced, unlisted, named, moves = set(), set(), set(), 0
    catalog, journal = state / "catalog.db", state / "catalog.db-journal"
    for call, paths in calls_in(trace):
        path = paths[-1]
        if "sync" in call:
            unsynced.discard(path)
            unlisted = {each for each in unlisted if each.parent != path}
        elif path == journal and call == "unlink":  # SQLite's commit.
            assert not unlisted and catalog not in unsynced
            unlisted.add(journal)
            moves += 1
        elif "write" in call:
            unsynced.add(path)
        elif lake in path.parents or path == state:
            assert journal not in unlisted, f"{call} {path} could outlast the commit before it"
            assert paths[0] not in unsynced or call == "unlink", f"{path} got its name before its content"
            if call != "unlink":
                unlisted.add(path)
                named.add(path)
    assert moves >= 6 and not unlisted
    assert set(lake.rglob("*")) <= named
    assert project.ids() == list(range(7))


@contextlib.contextmanager
def small_disk(project):
    """The lake and the catalog share a tmpfs, which only the project's commands see. Yields a way into it."""
    script = """mkdir disk lake .freshet && mount -t tmpfs -o size=2m tmpfs disk && mkdir disk/lake disk/state &&
        mount --bind disk/lake lake && mount --bind disk/state .freshet && echo ready && cat"""
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, cwd=project.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n", "this test needs user namespaces"
        run_within(project, "nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials", "--wd")
        yield Path(f"/proc/{holder.pid}/cwd/disk")


def fill(ballast, but_for=0):
    with ballast.open("ab", buffering=0) as file:
        with pytest.raises(OSError) as full:
            while True:
                file.write(bytes(4096))
        assert full.value.errno == errno.ENOSPC
        file.truncate(file.tell() - but_for)


def test_a_running_flow_names_the_full_disk_and_goes_on_once_there_is_room(project):
    project.configure(every="100ms")
    project.put("a.jsonl", numbered(0, 3))
    with small_disk(project) as disk, project.serving() as server:
        api = Api(server)
        wait_until(lambda: api.get("flows/events")["written"] == 3)
        fill(disk / "ballast")
        project.put("b.jsonl", numbered(3, 6))
        told = r"error +events: .*cannot write \S+/lake/\S+: No space left on device"
        wait_until(lambda: re.search(told, server.log.read_text()))
        assert "No space left on device" in api.get("flows/events")["last_error"]
        assert project.queried_ids() == list(range(3))
        (disk / "ballast").unlink()
        wait_until(lambda: api.get("flows/events")["written"] == 6)
        assert project.queried_ids() == list(range(6))
        assert project.audit()["read"] == 6


def test_a_disk_that_fills_at_any_point_of_a_commit_loses_and_repeats_nothing(project):
    """Each round leaves a little more room, until a whole commit fits."""
    project.configure(every="100ms", to={"formats": ["iceberg", "delta"]})
    with small_disk(project) as disk:
        project.feed([{"id": 0}, "bad"])
        for rounds in range(1, 30):
            with project.serving() as server:
                fill(disk / "ballast", but_for=rounds * 12288)
                project.put(f"round{rounds}.jsonl", [{"id": rounds}, "bad"])
                told = wait_until(lambda: re.search(r"(error|info) +events: (.*)", server.log.read_text()))
            (disk / "ballast").unlink()
            project.sync()
            if told[1] == "info":
                break
            assert re.search("No space left on device|disk is full", told[2])
        assert 3 < rounds < 29
        assert project.queried_ids() == list(range(rounds + 1))
        assert project.audit()["quarantined"] == rounds + 1
