"""Azure Blob Storage, as Azurite serves it."""

import base64
import contextlib
import email.utils
import hmac
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit
from xml.etree import ElementTree

from tools.servers.npm import node_path, npm_package
from tools.servers.shared import free_ports, fresh_name, http, serving, try_port

ACCOUNT = "freshet"
KEY = base64.b64encode(b"secret-not-for-logs").decode()
CONTENT_TYPE = "application/octet-stream"


@dataclass
class Azure:
    endpoint: str  # Ends with the account.
    account: str = ACCOUNT
    key: str = KEY

    def create_container(self) -> str:
        name = fresh_name("container")
        self.request("PUT", name, restype="container")
        return name

    def put(self, container: str, name: str, content: bytes) -> None:
        self.request("PUT", f"{container}/{name}", content)

    def get(self, container: str, name: str) -> bytes:
        return self.request("GET", f"{container}/{name}")

    def sas_token(self, container: str, permissions: str) -> str:
        """A service SAS for the container. `permissions` are letters of `racwdl`, in that order."""
        fields = {"sv": "2021-08-06", "sr": "c", "sp": permissions, "se": "2999-01-01T00:00:00Z"}
        signed = (
            f"{permissions}\n\n{fields['se']}\n/blob/{self.account}/{container}\n\n\n\n{fields['sv']}\nc" + "\n" * 7
        )
        signature = base64.b64encode(hmac.digest(base64.b64decode(self.key), signed.encode(), "sha256"))
        return urlencode(fields | {"sig": signature.decode()})

    def names(self, container: str, prefix: str = "") -> list[str]:
        names: list[str] = []
        query = {"restype": "container", "comp": "list", "prefix": prefix}
        while True:
            page = ElementTree.fromstring(self.request("GET", container, None, **query))
            names += [name.text or "" for name in page.iterfind("Blobs/Blob/Name")]
            if not (marker := page.findtext("NextMarker")):
                return names
            query["marker"] = marker

    def request(self, method: str, path: str, body: bytes | None = None, **query: str) -> bytes:
        """Signs with Shared Key. A body makes a block blob."""
        url = f"{self.endpoint}/{quote(path)}"
        query = {name: value for name, value in query.items() if value}
        headers = {"x-ms-date": email.utils.formatdate(usegmt=True), "x-ms-version": "2021-08-06"}
        if body is not None:
            headers["x-ms-blob-type"] = "BlockBlob"
        # The empty lines stand for the standard headers that are not sent.
        signed = [method, "", "", str(len(body)) if body else "", "", CONTENT_TYPE, *[""] * 6]
        signed += [f"{name}:{value}" for name, value in sorted(headers.items())]
        signed += [f"/{self.account}{urlsplit(url).path}"]
        signed += [f"{name}:{value}" for name, value in sorted(query.items())]
        signature = base64.b64encode(hmac.digest(base64.b64decode(self.key), "\n".join(signed).encode(), "sha256"))
        headers |= {"Authorization": f"SharedKey {self.account}:{signature.decode()}", "Content-Type": CONTENT_TYPE}
        return http(method, f"{url}?{urlencode(query, quote_via=quote)}" if query else url, body, headers)


@contextlib.contextmanager
def running_azurite(folder: Path) -> Iterator[Azure]:
    program = npm_package("azurite", "3.37.0") / "dist/src/blob/main.js"
    (port,) = free_ports(1)
    options = ["--inMemoryPersistence", "--skipApiVersionCheck", "--disableTelemetry"]
    with serving(
        ["node", program, "--blobHost", "127.0.0.1", "--blobPort", str(port), *options],
        folder / "azurite.log",
        lambda: try_port(port),
        PATH=node_path(),
        AZURITE_ACCOUNTS=f"{ACCOUNT}:{KEY}",
    ):
        yield Azure(f"http://127.0.0.1:{port}/{ACCOUNT}")
