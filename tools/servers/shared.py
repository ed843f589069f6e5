"""Installing a server once, and running it for the length of a `with` block."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import socket
import subprocess
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("FRESHET_CACHE") or Path.home() / ".cache" / "freshet")

# Copied on import, because tests go on to cut the process off from the network, which installers need.
INSTALLER_ENVIRONMENT = dict(os.environ)

START_SECONDS = 180
FIRST_PORT = 20_000  # Above the ports that Ray gives to its workers.

Command = Sequence[str | Path]


def run_installer(command: Command, folder: Path = ROOT, **variables: str) -> str:
    """Returns its standard output."""
    environment = INSTALLER_ENVIRONMENT | variables
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def install_once(name: str, definition: object, install: Callable[[Path], object]) -> Path:
    """Returns a folder that `install` has filled. A changed definition gets a new folder."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(definition).encode()).hexdigest()[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            (folder / ".ready").touch()
    return folder


def conda_programs(name: str, cache: Path = CACHE) -> Path:
    """Installs tools/NAME.yml, and returns its `bin` folder."""
    script = 'source tools/setup.sh; environment "$0"; echo "$prefix/bin"'
    command = ["bash", "-euo", "pipefail", "-c", script, name]
    return Path(run_installer(command, root=str(ROOT), FRESHET_CACHE=str(cache)).strip())


def search_path(name: str, *programs: str) -> str:
    """A PATH that has `programs`: the machine's own, which trust its certificates, or else those of tools/NAME.yml."""
    path = os.environ["PATH"]
    return path if all(map(shutil.which, programs)) else f"{conda_programs(name)}{os.pathsep}{path}"


def fresh_name(kind: str) -> str:
    return f"{kind}-{uuid.uuid4().hex[:8]}"


def automatic_ports() -> range:
    """The ports that the kernel gives to outgoing connections, and to servers that ask for port 0."""
    first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    return range(first, last + 1)


def claim_port(port: int) -> bool:
    """A claim is the UDP port of the same number, which only one process can hold, and which leaves TCP free."""
    claim = socket.socket(type=socket.SOCK_DGRAM)
    try:
        claim.bind(("127.0.0.1", port))
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        claim.close()
        return False
    claim.detach()  # It stays open until this process ends.
    return True


def free_ports(count: int) -> list[int]:
    """Ports that stay free until they are used: neither the kernel nor another test gives them to anything else."""
    automatic = automatic_ports()
    claimed = (port for port in range(FIRST_PORT, 2**16) if port not in automatic and claim_port(port))
    return [next(claimed) for _ in range(count)]


def try_port(port: int) -> None:
    """Raises an OSError unless a server listens there on loopback."""
    socket.create_connection(("127.0.0.1", port)).close()


def http(method: str, url: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
    """Raises an OSError unless the request succeeds."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, body, headers or {}, method=method), timeout=60) as response:
        return bytes(response.read())


@contextlib.contextmanager
def serving(
    command: Command, log: Path, probe: Callable[[], object], not_yet: type[Exception] = OSError, **variables: str
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs `command` in the log's folder. The block starts once `probe` no longer raises `not_yet`."""
    environment = os.environ | variables
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=log.parent, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while True:
                try:
                    probe()
                    break
                except not_yet as error:
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"{log.stem} did not start:\n{log.read_text()}") from error
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


class Restartable:
    """A server that a test may stop with a signal, and start again on the same data."""

    def __init__(self, start: Callable[[], contextlib.AbstractContextManager[subprocess.Popen[bytes]]]):
        self.start = start
        self.stack = contextlib.ExitStack()

    def __enter__(self) -> "Restartable":
        self.process = self.stack.enter_context(self.start())
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    @contextlib.contextmanager
    def stopped(self, signal: int) -> Iterator[None]:
        self.process.send_signal(signal)
        self.process.wait(START_SECONDS)
        self.stack.close()
        try:
            yield
        finally:
            self.__enter__()
