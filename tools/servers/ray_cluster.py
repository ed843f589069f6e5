"""A Ray cluster on loopback, with Freshet's driver installed as a user would."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from tools.servers.shared import ROOT, install_once, run_installer

RAY = "ray==2.60.0"


@dataclass
class RayCluster:
    address: str
    nodes: list[psutil.Process]  # Their raylets. The head's is first.
    environment: dict[str, str]  # What a coordinator needs.
    logs: Path
    requested_units: Callable[[], int]


def ray_programs() -> Path:
    """The `bin` folder of an environment of its own, so that Ray's pins do not hold back the tests' packages."""

    def install(folder: Path) -> None:
        run_installer(["uv", "venv", "--python", sys.executable, folder])
        options = ["--native-tls", "--refresh-package=freshet-ray"]
        run_installer(["uv", "pip", "install", *options, "--python", folder, RAY, ROOT / "ray"])

    sources = [ROOT / "ray/pyproject.toml", *sorted(ROOT.glob("ray/freshet_ray/*.py"))]
    return install_once("ray", [RAY, *(path.read_text() for path in sources)], install) / "bin"


def offline_environment(home: Path) -> dict[str, str]:
    """Without any one of these, Ray reports usage, asks the clouds' metadata servers, or leaves loopback."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "off",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "HOME": str(home),
        "RAY_TMPDIR": str(home),
        "PATH": f"{os.environ['PATH']}{os.pathsep}{ray_programs()}",
    }


@contextlib.contextmanager
def running_ray(nodes: int) -> Iterator[RayCluster]:
    """A head, which runs no worker, and further nodes of two CPUs. None is given cloud keys."""
    # Not the caller's folder: Ray's sockets go in it, and their paths must be short.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        switches = offline_environment(home)
        inherited = {name: value for name, value in os.environ.items() if "ACCESS_KEY" not in name}
        command: list[str | Path] = [ray_programs() / "python", Path(__file__).with_name("ray_nodes.py"), str(nodes)]
        log = home / "nodes.log"
        with (
            log.open("w") as errors,
            subprocess.Popen(
                command,
                cwd=home,
                env=inherited | switches,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            ) as process,
        ):

            def answer() -> str:
                assert process.stdout
                if not (line := process.stdout.readline()):
                    raise RuntimeError(f"Ray is not running:\n{log.read_text()}")
                return str(line)

            def requested_units() -> int:
                print(file=process.stdin, flush=True)
                return int(answer())

            started = json.loads(answer())
            raylets = [psutil.Process(pid) for pid in started["raylets"]]
            try:
                yield RayCluster(
                    started["address"], raylets, switches, home / "ray/session_latest/logs", requested_units
                )
            finally:
                for raylet in raylets:
                    kill_node(raylet)


def kill_node(raylet: psutil.Process) -> None:
    """As a machine that loses power: nothing on it gets to say goodbye."""
    with contextlib.suppress(psutil.NoSuchProcess):
        family = [raylet, *raylet.children(recursive=True)]
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    end(process)
