"""Kinesis, as kinesalite serves it."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from tools.servers.aws import Aws
from tools.servers.npm import node_path, npm_package
from tools.servers.shared import free_ports, fresh_name, serving, try_port

# Its own command line listens on every interface. The limit on shards counts those of all streams.
LAUNCHER = """
const [, library, port] = process.argv;
const options = {createStreamMs: 0, updateStreamMs: 0, deleteStreamMs: 0, shardLimit: 100000};
// It throws when a client dies in the middle of a request.
process.on('uncaughtException', error => { if (error.code !== 'ECONNRESET') throw error; });
require(library)(options).listen(Number(port), '127.0.0.1');
"""


class Kinesis(Aws):
    @cached_property
    def client(self) -> Any:
        return self.client_for("kinesis")

    def create_stream(self, shards: int) -> str:
        name = fresh_name("stream")
        self.client.create_stream(StreamName=name, ShardCount=shards)
        self.wait_until_active(name)
        return name

    def wait_until_active(self, stream: str) -> None:
        """A split or a merge takes effect after its call returns."""
        self.client.get_waiter("stream_exists").wait(
            StreamName=stream, WaiterConfig={"Delay": 0.02, "MaxAttempts": 500}
        )


@contextlib.contextmanager
def running_kinesalite(folder: Path) -> Iterator[Kinesis]:
    (port,) = free_ports(1)
    with serving(
        ["node", "--eval", LAUNCHER, npm_package("kinesalite", "3.3.3"), str(port)],
        folder / "kinesalite.log",
        lambda: try_port(port),
        PATH=node_path(),
    ):
        yield Kinesis(f"http://127.0.0.1:{port}")
