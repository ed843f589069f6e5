"""Runs the tests on a build with sanitizers. Any report fails the run, even of a process whose test passed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tools.servers.shared import ROOT

SLOWDOWN = 5


def environment(build: Path, reports: Path) -> dict[str, str]:
    common = f"log_path={reports}/report:print_stacktrace=1"
    return os.environ | {
        "FRESHET_PROGRAM": str(build / "bin/freshet"),
        "FRESHET_SLOWDOWN": str(SLOWDOWN),
        # Arrow's own allocator would hide its buffers from the sanitizers.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        # Freed memory that is held back counts against a worker's budget.
        "ASAN_OPTIONS": f"{common}:quarantine_size_mb=16",
        "UBSAN_OPTIONS": common,
        # By default each process would sleep for a second before it ends.
        "TSAN_OPTIONS": f"{common}:atexit_sleep_ms=0:suppressions={ROOT}/tools/races.txt",
    }


def main(build: Path, arguments: list[str]) -> int:
    reports = build / "reports"
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir()
    commands = [] if arguments else [[str(build / "bin/unit_tests"), "--gtest_brief=1"]]
    commands.append(
        [sys.executable, "-m", "pytest", "-m", "not plain_build", f"--timeout={600 * SLOWDOWN}", *arguments]
    )
    failures = [
        subprocess.run(command, env=environment(build, reports), check=False).returncode for command in commands
    ]
    found = sorted(reports.iterdir())
    for report in found[:3]:
        print(report.read_text())
    print(f"{len(found)} reports in {reports}")
    return 1 if found or any(failures) else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
