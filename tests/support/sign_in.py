"""Services that give out short-lived credentials, and the rights that the manual lists."""

import base64
import datetime
import json
import re
import time
from urllib.parse import parse_qsl

from tests.support.project import ROOT
from tests.support.proxy import answering

PERMISSIONS = (ROOT / "docs/permissions.md").read_text()


def documented_policy(heading, bucket):
    """The statements of the S3 policy under that heading of docs/permissions.md, changed to name `bucket`."""
    block = re.search(rf"### {heading}\n\n```json\n(.*?)```", PERMISSIONS, re.DOTALL)[1]
    return json.loads(re.sub(r"(?<=:::)\w+", bucket, block))["Statement"]


def documented_acls(use):
    """The Kafka ACLs for "a source" or "a target". Each has a resource, a name, a pattern and an operation."""
    return re.findall(rf"^\| {use} \| ([\w-]+) \| `(.*?)` \| (\w+) \| (\w+) \|", PERMISSIONS, re.MULTILINE)


def form_of(request):
    return dict(parse_qsl(request.body.decode()))


def base64_for_urls(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def is_current(token):
    """Whether a token from `oauth_server` has yet to expire."""
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"] > time.time()


def oauth_server(seconds, admits=lambda request: True):
    """Its tokens are unsigned JSON Web Tokens."""

    def answer(request):
        if not admits(request):
            return 401, b'{"error": "invalid_client"}'
        claims = {"sub": "freshet", "iat": int(time.time()), "exp": int(time.time()) + seconds + 1}
        token = f"{base64_for_urls({'alg': 'none'})}.{base64_for_urls(claims)}."
        request.answer_headers["content-type"] = "application/json"
        return 200, json.dumps({"access_token": token, "token_type": "Bearer", "expires_in": seconds}).encode()

    return answering(answer)


def sts_server(seconds, external_id=None):
    """A session token is "until-MILLIS"."""

    def answer(request):
        asked = form_of(request)
        if asked.get("ExternalId") != external_id:
            return 403, b"<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>"
        end = int(time.time()) + seconds
        expiry = datetime.datetime.fromtimestamp(end, datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        keys = {"AccessKeyId": "role", "SecretAccessKey": "x", "SessionToken": f"until-{end}000", "Expiration": expiry}
        inner = "".join(f"<{name}>{value}</{name}>" for name, value in keys.items())
        action = asked["Action"]
        result = f"<{action}Result><Credentials>{inner}</Credentials></{action}Result>"
        return 200, f"<{action}Response>{result}</{action}Response>".encode()

    return answering(answer)
