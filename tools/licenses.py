"""The licences of what a package holds besides Freshet."""

import json
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tools.servers.shared import CACHE, ROOT

CONSOLE = ROOT / "console"
HEADER_ONLY = ("cli11", "cpp-httplib", "libboost-headers", "nlohmann_json")

Files = dict[str, bytes]
Record = dict[str, Any]


def read_tree(folder: Path, under: str) -> Files:
    return {f"{under}/{path.relative_to(folder)}": path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unpacked(record: Record) -> Path:
    """A conda package's own folder, which is downloaded again if the installer's cache was emptied."""
    cached = Path(record.get("extracted_package_dir", "/nonexistent"))
    if (cached / "info").is_dir():
        return cached
    folder = CACHE / "licenses" / str(record["fn"])
    if not (folder / "info").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as draft:
            subprocess.run(["curl", "-fsSL", "-o", "package", record["url"]], cwd=draft, check=True)
            subprocess.run(["cmake", "-E", "tar", "xf", "package"], cwd=draft, check=True)
            for inner in Path(draft).glob("info-*.tar.zst"):
                subprocess.run(["cmake", "-E", "tar", "xf", inner], cwd=draft, check=True)
            Path(draft, "info").rename(folder / "info")
    return folder


def licenses(prefix: Path, shipped: Iterable[Path]) -> Files:
    """For the packages that own the `shipped` files of a conda environment, and for those compiled into the program."""
    unowned = {str(path.resolve().relative_to(prefix.resolve())) for path in shipped}
    files: Files = {}
    index = []
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text())
        name = record["name"]
        if name in HEADER_ONLY or unowned.intersection(record["files"]):
            unowned.difference_update(record["files"])
            index.append(f"{name} {record['version']} {record['build']}: {record['license']}")
            files |= read_tree(unpacked(record) / "info/licenses", name)
            for own in (prefix / each for each in record["files"] if each.startswith("share/licenses/")):
                files[f"{name}/{own.name}"] = own.read_bytes()
    if unowned:
        raise SystemExit(f"no package in {prefix} owns {min(unowned)}, so its licence is unknown")

    for place, package in json.loads((CONSOLE / "package-lock.json").read_text())["packages"].items():
        if place and not package.get("dev") and (CONSOLE / place).exists():
            name = "console/" + place.removeprefix("node_modules/")
            index.append(f"{name} {package['version']}: {package['license']}")
            files |= {f"{name}/{each.name}": each.read_bytes() for each in (CONSOLE / place).glob("[Ll][Ii][Cc]*")}
    return files | {"INDEX": "".join(f"{line}\n" for line in index).encode()}
