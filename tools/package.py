"""Packs the built program: as an archive that runs from anywhere, or into a conda package's prefix."""

import argparse
import io
import re
import subprocess
import tarfile
from pathlib import Path

from tools.licenses import Files, licenses, read_tree
from tools.servers.shared import ROOT

PROGRAM = ROOT / "build/bin/freshet"
COMPLETIONS = {
    "bash": "share/bash-completion/completions/freshet",
    "zsh": "share/zsh/site-functions/_freshet",
    "fish": "share/fish/vendor_completions.d/freshet.fish",
}
# Libraries load these at run time, so ldd does not list them. src/net/installation.cc tells the libraries where they
# are. Kafka's other SASL mechanisms need no plugin.
PLUGINS = (
    "lib/sasl2/libgssapiv2.so",
    "lib/mariadb/plugin/caching_sha2_password.so",
    "lib/mariadb/plugin/sha256_password.so",
)
DATA = ("ssl/cacert.pem", "share/zoneinfo/**/*")
# The libraries look for settings and plugins where they were installed. On another machine anyone might own that path.
NEUTRAL_PREFIX = b"/opt/freshet"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def toolchain() -> Path:
    return Path(re.findall(r"^CMAKE_PREFIX_PATH:\w+=(.*)", (ROOT / "build/CMakeCache.txt").read_text(), re.M)[0])


def completions() -> Files:
    return {path: output(PROGRAM, "completions", shell).encode() for shell, path in COMPLETIONS.items()}


def borrowed_from(prefix: Path) -> dict[str, Path]:
    """The libraries and data that come from the toolchain, by path in the archive. glibc must be the machine's own."""
    listing = output("env", "-u", "LD_LIBRARY_PATH", "ldd", PROGRAM, *(prefix / plugin for plugin in PLUGINS))
    libraries = {f"lib/{name}": Path(path) for name, path in re.findall(r"(\S+) => (.+) \(0x", listing)}
    others = [path for pattern in (*PLUGINS, *DATA) for path in prefix.glob(pattern) if path.is_file()]
    own = {name: path for name, path in libraries.items() if path.is_relative_to(prefix)}
    return own | {str(path.relative_to(prefix)): path for path in others}


def contents() -> Files:
    prefix = toolchain()
    old = bytes(prefix)

    def relocated(content: bytes) -> bytes:
        return content.replace(old, NEUTRAL_PREFIX.ljust(len(old), b"/"))  # Padded, so that no offset moves.

    search_path = b":".join(old + folder for folder in (b"/lib", b"/lib/mariadb", b"/lib")) + b"\0"
    program = PROGRAM.read_bytes()
    if program.count(search_path) != 1:
        raise SystemExit(f"{PROGRAM} should name {prefix}/lib once, as where its libraries are")
    program = program.replace(search_path, b"$ORIGIN/../lib".ljust(len(search_path), b"\0"))
    borrowed = borrowed_from(prefix)
    examples = [path for path in (ROOT / "examples").rglob("*") if path.is_file()]
    return {
        "README": (ROOT / "packaging/README").read_bytes(),
        "LICENSE": (ROOT / "LICENSE").read_bytes(),
        "bin/freshet": relocated(program),
        **{name: relocated(path.read_bytes()) for name, path in borrowed.items()},
        **{f"share/licenses/{name}": text for name, text in licenses(prefix, borrowed.values()).items()},
        **completions(),
        **read_tree(ROOT / "docs", "share/doc/freshet/docs"),
        **read_tree(ROOT / "deploy", "share/doc/freshet/deploy"),
        "share/doc/freshet/src/server/openapi.yaml": (ROOT / "src/server/openapi.yaml").read_bytes(),
        **{
            f"share/doc/freshet/{path.relative_to(ROOT)}": path.read_bytes()
            for path in examples
            if not {"lake", ".freshet"}.intersection(path.relative_to(ROOT).parts)  # Left by running one.
        },
    }


def write_archive(folder: Path, compression: int = 6) -> Path:
    name = f"freshet-{output(PROGRAM, '--version').split()[1]}-linux-x86_64"
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{name}"
    with tarfile.open(draft, "w:gz", compresslevel=compression) as archive:
        for path, content in sorted(contents().items()):
            entry = tarfile.TarInfo(f"{name}/{path}")
            entry.size, entry.mtime = len(content), int(PROGRAM.stat().st_mtime)
            entry.mode = 0o755 if path.startswith(("bin/", "lib/")) else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return draft.replace(folder / f"{name}.tar.gz")


def write_tree(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def install(prefix: Path) -> None:
    """Conda brings the libraries, and rattler-build makes the program's path to them relative."""
    write_tree(prefix, {"bin/freshet": PROGRAM.read_bytes(), **completions()})
    (prefix / "bin/freshet").chmod(0o755)
    write_tree(ROOT / "build/licenses", licenses(prefix, []))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("--conda-prefix", type=Path, help="for packaging/build.sh")
    if conda_prefix := parser.parse_args().conda_prefix:
        install(conda_prefix)
    else:
        print(write_archive(ROOT / "build/package"))
