"""An HTTP proxy in front of a real server, to watch requests and to inject faults."""

import contextlib
import http.client
import ssl
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes
    answer_headers: dict[str, str] = field(default_factory=dict)  # The server's, once it has answered.

    @property
    def action(self) -> str:
        """The call's name in AWS's JSON protocol, such as `GetRecords`."""
        return self.headers.get("x-amz-target", "").rpartition(".")[2]


Answer = tuple[int, bytes]


class Proxy(ThreadingHTTPServer):
    request_queue_size = 128
    target: str
    url: str
    requests: list[Request]
    interfere: Callable[[Request, Callable[[], Answer]], Answer]


class Handler(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        status, body = self.server.interfere(request, lambda: self.forward(request))
        self.send_response_only(status)
        length = {} if self.command == "HEAD" and request.answer_headers else {"content-length": str(len(body))}
        for name, value in (request.answer_headers | length).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def forward(self, request: Request) -> Answer:
        """The Host header stays the proxy's, so that signatures hold."""
        with contextlib.closing(http.client.HTTPConnection(self.server.target)) as connection:
            connection.request(request.method, request.path, request.body, request.headers)
            response = connection.getresponse()
            dropped = ("transfer-encoding", "connection", "x-amz-crc32")
            request.answer_headers = {
                n.lower(): value for n, value in response.getheaders() if n.lower() not in dropped
            }
            return response.status, response.read()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = do_CONNECT = relay


@contextlib.contextmanager
def proxy_to(url: str, tls: tuple[Path, Path] | None = None) -> Iterator[Proxy]:
    """Has `.url` and `.requests`. Set `.interfere(request, forward)`, which returns a status and a body.

    `tls` is a certificate and its key.
    """
    with Proxy(("127.0.0.1", 0), Handler) as server:
        server.target = urlsplit(url).netloc
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}{urlsplit(url).path}"
        server.requests = []
        server.interfere = lambda request, forward: forward()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def answering(answer: Callable[[Request], Answer], tls: tuple[Path, Path] | None = None) -> Iterator[Proxy]:
    """A server that has `.url` and `.requests`, with nothing behind it."""
    with proxy_to("", tls) as server:
        server.interfere = lambda request, forward: answer(request)
        yield server
