"""Each kind of catalog behind a relay that can stand between Freshet and its commits."""

import contextlib
import json
import select
import socket
import socketserver
import threading
from dataclasses import dataclass

from pyiceberg.catalog import load_catalog

from tests.support.proxy import proxy_to


@dataclass
class Subject:
    """The catalog under test."""

    connections: dict
    properties: dict  # For pyiceberg, which goes straight to the server.
    relay: object = None
    failure_status: int = 503  # The HTTP status that Freshet gets in place of an answer that is lost.

    def on_commit(self, send):
        """A test replaces this. `send` passes the commit on, and the answer is lost unless this returns True."""
        send()
        return True

    def open(self):
        return load_catalog("freshet", **self.properties)


@contextlib.contextmanager
def http_subject(url, is_commit, guard=lambda request, forward: forward()):
    def interfere(request, forward):
        if not is_commit(request):
            return forward()
        answers = []
        is_answered = subject.on_commit(lambda: answers.append(guard(request, forward)))
        return answers[0] if is_answered else (subject.failure_status, b"{}")

    with proxy_to(url) as proxy:
        subject = Subject({}, {}, proxy)
        proxy.interfere = interfere
        yield subject


@contextlib.contextmanager
def tcp_subject(port, commit_marks):
    """For protocols in which each request is answered before the next."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            server = socket.create_connection(("127.0.0.1", port))
            held, answered, passed = threading.Event(), threading.Event(), threading.Event()

            def answer():
                with contextlib.suppress(OSError), server:
                    while data := server.recv(65536):
                        if held.is_set():
                            answered.set()
                            passed.wait(1)
                        self.request.sendall(data)

            def send(data):
                server.sendall(data)
                assert answered.wait(30)

            threading.Thread(target=answer, daemon=True).start()
            with contextlib.suppress(OSError):
                while data := self.request.recv(1 << 20):
                    if not any(mark in data for mark in commit_marks):
                        server.sendall(data)
                        continue
                    while select.select([self.request], [], [], 0.05)[0] and (more := self.request.recv(1 << 20)):
                        data += more
                    held.set()
                    if not subject.on_commit(lambda data=data: send(data)):
                        return
                    passed.set()
                server.shutdown(socket.SHUT_RDWR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        relay.daemon_threads = True
        subject = Subject({}, {}, relay)
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield subject
        finally:
            relay.shutdown()


@contextlib.contextmanager
def postgres(server):
    with tcp_subject(server.port, [b"UPDATE iceberg_tables", b"INSERT INTO iceberg_tables"]) as subject:
        url = f"postgresql://postgres@127.0.0.1:{subject.relay.server_address[1]}/postgres?sslmode=disable"
        subject.connections = {"catalog": {"type": "postgres", "url": url}}
        subject.properties = {"type": "sql", "uri": f"postgresql+psycopg2://postgres@127.0.0.1:{server.port}/postgres"}
        yield subject


@contextlib.contextmanager
def hive(port):
    with tcp_subject(port, [b"alter_table", b"create_table"]) as subject:
        uri = f"thrift://127.0.0.1:{subject.relay.server_address[1]}"
        subject.connections = {"catalog": {"type": "hive", "uri": uri}}
        subject.properties = {"type": "hive", "uri": f"thrift://127.0.0.1:{port}"}
        yield subject


@contextlib.contextmanager
def rest(url):
    def is_commit(request):
        return request.method == "POST" and ("/tables/" in request.path or request.path.endswith("/register"))

    with http_subject(url, is_commit) as subject:
        subject.connections = {"catalog": {"type": "iceberg_rest", "url": subject.relay.url}}
        subject.properties = {"type": "rest", "uri": url}
        yield subject


@contextlib.contextmanager
def rest_proxy(url):
    """A proxy to the shared REST server. The tables that are made through it are dropped afterwards, because their
    stores may be gone by the time that another test's query lists them."""
    with proxy_to(url) as proxy:
        proxy.catalog = load_catalog("direct", type="rest", uri=url)
        before = set(proxy.catalog.list_namespaces())
        yield proxy
        for space in set(proxy.catalog.list_namespaces()) - before:
            for table in proxy.catalog.list_tables(space):
                proxy.catalog.drop_table(table)


@contextlib.contextmanager
def glue(moto):
    client = moto.client_for("glue")

    def check_version(request, forward):
        """Glue refuses a stale version, and moto does not."""
        body = json.loads(request.body)
        if request.action == "UpdateTable":
            stored = client.get_table(DatabaseName=body["DatabaseName"], Name=body["TableInput"]["Name"])["Table"]
            if stored["VersionId"] != body["VersionId"]:
                return 400, b'{"__type": "ConcurrentModificationException", "Message": "stale"}'
        return forward()

    with http_subject(
        moto.endpoint, lambda request: request.action in ("CreateTable", "UpdateTable"), check_version
    ) as subject:
        aws = moto.connection | {"endpoint": subject.relay.url}
        subject.connections = {"catalog": {"type": "glue", "connection": "aws"}, "aws": aws}
        subject.properties = {"type": "glue", "glue.endpoint": moto.endpoint}
        yield subject
