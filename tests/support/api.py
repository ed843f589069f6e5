"""A client of the HTTP API that holds every answer to the OpenAPI description."""

import contextlib
import functools
import http.client
import json
import re
from urllib.parse import urlsplit

import jsonschema
import yaml

from tests.support.project import ROOT


@functools.cache
def description():
    return yaml.load((ROOT / "src/server/openapi.yaml").read_text(), yaml.CSafeLoader)


def conform(value, schema):
    """A field that the description does not name is an error too."""
    schemas = description()["components"]["schemas"]
    closed = {name: {"additionalProperties": False, **each} for name, each in schemas.items()}
    jsonschema.Draft202012Validator({**schema, "components": {"schemas": closed}}).validate(value)


def named(schema):
    return {"$ref": f"#/components/schemas/{schema}"}


class Api:
    def __init__(self, server, token=None, context=None):
        self.address = server.address
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.context = context

    def send(self, method, path, body=None, **headers):
        """Returns the status and the text. A path without a leading slash is under /api/v1."""
        host = urlsplit(self.address).netloc
        secure = functools.partial(http.client.HTTPSConnection, context=self.context)
        with contextlib.closing((secure if self.context else http.client.HTTPConnection)(host)) as connection:
            path = path if path.startswith("/") else f"/api/v1/{path}"
            named_headers = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body, self.headers | named_headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def call(self, method, path, body=None, status=200, **headers):
        """Returns the answer's JSON, which must have that status and fit the description."""
        answered, text = self.send(method, path, None if body is None else json.dumps(body), **headers)
        assert answered == status, text
        bare = "/api/v1/" + path.partition("?")[0]
        paths = description()["paths"].items()
        routes = next(each for form, each in paths if re.fullmatch(re.sub(r"{\w+}", "[^/]+", form), bare))
        response = routes[method.lower()]["responses"].get(str(status))
        value = json.loads(text)
        conform(value, response["content"]["application/json"]["schema"] if response else named("Problem"))
        return value

    def get(self, path, status=200):
        return self.call("GET", path, status=status)

    def ask(self, method, path, body=None, status=200):
        """With the console's `Origin`, which a server without tokens needs for a change."""
        return self.call(method, path, body, status, Origin=self.address)

    def post(self, path, body=None, status=200):
        return self.ask("POST", path, body, status)

    def status(self, flow="events"):
        return self.get(f"flows/{flow}")["status"]
