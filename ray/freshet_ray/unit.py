"""The actor. It is sent to the nodes by value, so they need only Ray and the `freshet` program."""

import asyncio
import contextlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

CHUNK = 2**20
GRACE_SECONDS = 2


class FreshetUnit:
    """One `freshet worker`, and the bytes to and from its socket.

    Those hold secrets. They travel only as the arguments and results of calls, which Ray neither logs nor shows.
    """

    async def start(self, coordinators_program: str) -> None:
        program = shutil.which(coordinators_program) or shutil.which("freshet")
        if program is None:
            raise FileNotFoundError(f"{socket.gethostname()} has no {coordinators_program}, and no freshet on PATH")
        environment = {"FRESHET_WORKER_CACHE": str(Path.home() / ".cache" / "freshet-worker"), **os.environ}
        self.socket, theirs = socket.socketpair()
        self.socket.setblocking(False)
        with theirs:
            self.process = subprocess.Popen([program, "worker"], stdin=theirs.fileno(), env=environment)

    async def write(self, data: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # `read` tells of the worker's end, after its last words.
            await asyncio.get_running_loop().sock_sendall(self.socket, data)

    async def read(self) -> bytes:
        """Empty once the worker is gone."""
        try:
            return await asyncio.get_running_loop().sock_recv(self.socket, CHUNK)
        except ConnectionError:
            return b""

    async def end(self) -> int:
        """Returns the exit status, or a signal's number negated."""
        self.socket.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(self.process.wait, GRACE_SECONDS)
        self.process.kill()
        return await asyncio.to_thread(self.process.wait)
