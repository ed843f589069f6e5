"""Runs clang-tidy on every C++ file, or on those named, and remembers by content which were clean."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from tools.servers.shared import CACHE

ROOT = Path(__file__).parent.parent.resolve()
CLEAN = CACHE / "tidy"
SETTINGS = [".clang-tidy", "tools/toolchain.yml", "tools/checks.yml", "tools/tidy.py"]
PRECOMPILED = ROOT / "build/standard.pch"
STANDARD_HEADERS = (
    "algorithm",
    "chrono",
    "expected",
    "format",
    "functional",
    "map",
    "memory",
    "mutex",
    "ranges",
    "set",
    "stop_token",
    "variant",
)


@cache
def own_includes(path: Path) -> frozenset[Path]:
    """The file, and all of ours that it includes at any depth."""
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    folders = (path.parent, ROOT / "src", ROOT / "tests")
    headers = (next(folder / name for folder in folders if (folder / name).is_file()) for name in names)
    return frozenset({path}).union(*map(own_includes, headers))


@cache
def system_includes(compiler: str) -> list[str]:
    """Clang must see the standard library that the build uses, but keeps its own built-in headers."""
    report = subprocess.run([compiler, "-xc++", "-E", "-v", os.devnull], capture_output=True, text=True, check=True)
    folders = report.stderr.split("<...> search starts here:")[1].split("End of search list")[0].split()
    return (
        ["-nostdlibinc"]
        + [f"-isystem{f}" for f in folders if "c++" in f]
        + [f"-idirafter{f}" for f in folders if "sysroot" in f]
    )


def files_of(unit: Path) -> list[Path]:
    """The build compiles a folder as one unit. Here each file stands alone, which also finds a missing include."""
    units = ROOT / "build/units"
    if units not in unit.parents:
        return [unit]
    top = ROOT / unit.relative_to(units).parts[0]
    return [top / name for name in re.findall(r'"(.+)"', unit.read_text())]


def flags_of(entry: dict[str, str]) -> list[str]:
    compiler, *words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
    return [word for word in words if word.startswith(("-D", "-I", "-isystem", "-std"))] + system_includes(compiler)


def precompile_standard_headers(entry: dict[str, str]) -> None:
    """Parsing them would take a third of each file's time."""
    source = "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS)
    flags = [flag for flag in flags_of(entry) if not flag.startswith("-D")]
    (header := PRECOMPILED.with_suffix(".h")).write_text(source)
    command = ["clang++-22", *flags, "-fpch-instantiate-templates", "-xc++-header", str(header)]
    subprocess.run([*command, "-o", str(PRECOMPILED)], check=True)


def marker_of(entry: dict[str, str]) -> Path:
    """The file that is there if this content has been found clean."""
    digest = hashlib.sha256(" ".join(flags_of(entry)).replace(str(ROOT), "").encode())
    for part in [*sorted(own_includes(Path(entry["file"]))), *(ROOT / name for name in SETTINGS)]:
        digest.update(part.read_bytes())
    return CLEAN / digest.hexdigest()


def check(entry: dict[str, str]) -> bool:
    marker = marker_of(entry)
    if marker.exists():
        return True
    command = ["clang-tidy", "--quiet", entry["file"], "--", *flags_of(entry), "-include-pch", str(PRECOMPILED)]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode == 0:
        marker.touch()
    else:
        print(run.stdout or run.stderr, flush=True)
    return run.returncode == 0


def main(names: list[str]) -> int:
    CLEAN.mkdir(parents=True, exist_ok=True)
    units = json.loads((ROOT / "build/compile_commands.json").read_text())
    entries = [{**unit, "file": str(path)} for unit in units for path in files_of(Path(unit["file"]))]
    chosen = [entry for entry in entries if not names or any(name in entry["file"] for name in names)]
    precompile_standard_headers(entries[0])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, chosen)).count(False)
    print(f"clang-tidy: {len(chosen) - failures} files clean, {failures} not")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
