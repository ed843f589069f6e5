"""Runs a Freshet cluster's workers on Ray. The coordinator starts it; it is not for use by hand.

Standard input is a packet socket, on which the driver first says `ready`, or why it is not. Each packet from the
coordinator then asks for one unit, and carries two sockets: the worker's stream, and one on which to say how the worker
ended. So the open streams are the units that the scaling policy wants. The driver ends when its input closes.
"""

import argparse
import asyncio
import contextlib
import logging
import socket
import sys

import ray
from ray import cloudpickle
from ray.autoscaler.sdk import request_resources

from freshet_ray import unit
from freshet_ray.relay import relay

CONNECT_SECONDS = 10


class Driver:
    def __init__(self, program: str) -> None:
        cloudpickle.register_pickle_by_value(unit)
        self.program = program
        # No memory is asked for: the autoscaler would then start no machine of a type that does not declare its own.
        self.actors = ray.remote(num_cpus=1, enable_task_events=False)(unit.FreshetUnit)
        self.units = 0
        self.changed = asyncio.Event()

    async def serve(self, control: socket.socket) -> None:
        telling = asyncio.create_task(self.tell_autoscaler())
        async with asyncio.TaskGroup() as group:
            while sockets := (await asyncio.to_thread(socket.recv_fds, control, 1, 2))[1]:
                group.create_task(self.keep_unit(*(socket.socket(fileno=number) for number in sockets)))
        telling.cancel()

    async def keep_unit(self, stream: socket.socket, fate: socket.socket) -> None:
        self.units += 1
        self.changed.set()
        actor = self.actors.remote()
        ending = await relay(actor, self.program, stream)
        ray.kill(actor)
        with fate, contextlib.suppress(ConnectionError):
            fate.send(ending.encode())
        self.units -= 1
        self.changed.set()

    async def tell_autoscaler(self) -> None:
        while await self.changed.wait():
            await asyncio.sleep(0.2)  # Units come and go in bursts.
            self.changed.clear()
            request_resources(num_cpus=self.units)


def join(address: str) -> None:
    # Ray itself would keep trying for minutes, and say nothing.
    host, _, port = address.rpartition(":")
    socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    ray.init(address, log_to_driver=False, logging_level=logging.ERROR)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", required=True)
    parser.add_argument("--program", required=True)
    arguments = parser.parse_args()
    control = socket.socket(fileno=sys.stdin.fileno())
    try:
        join(arguments.address)
    except Exception as error:
        control.send(str(error).encode())
        return 1
    control.send(b"ready")
    try:
        asyncio.run(Driver(arguments.program).serve(control))
    finally:
        request_resources(num_cpus=0)  # A request outlives the job that made it.
    return 0
