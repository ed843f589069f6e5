"""Joins one of the coordinator's sockets to one actor."""

import asyncio
import contextlib
import socket
from typing import Any

from ray.exceptions import RayError, RayTaskError

from freshet_ray.unit import CHUNK

END_SECONDS = 10


async def relay(actor: Any, program: str, stream: socket.socket) -> str:
    """Lasts until either side closes. Returns the worker's exit status, or else what became of it."""
    reader, writer = await asyncio.open_unix_connection(sock=stream, limit=CHUNK)
    # Read apart from the actor's calls, so that a unit can be given up while Ray has not yet placed it.
    inbox = asyncio.Queue[bytes]()
    started = asyncio.ensure_future(actor.start.remote(program))

    async def receive() -> None:
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(CHUNK):
                inbox.put_nowait(data)

    async def to_worker() -> None:
        await started
        while True:
            await actor.write.remote(await inbox.get())

    async def from_worker() -> None:
        await started
        while data := await actor.read.remote():
            writer.write(data)

    pumps = [asyncio.create_task(pump()) for pump in (receive, to_worker, from_worker)]
    try:
        await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
        if not started.done():
            return "Ray had not placed it"
        started.result()
        return str(await asyncio.wait_for(actor.end.remote(), END_SECONDS))
    except RayTaskError as error:
        return str(error.cause)
    except (RayError, TimeoutError) as error:
        return f"lost with its Ray node or actor: {type(error).__name__}"
    finally:
        writer.close()
        for pump in pumps:
            pump.cancel()
        await asyncio.gather(*pumps, return_exceptions=True)
