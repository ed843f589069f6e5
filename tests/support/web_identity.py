"""Checks a project that signs in as a pod on EKS does, and prints what its proxy was asked for.

It is for an empty network, whose loopback interface it brings up.
"""

import fcntl
import socket
import struct
import sys
from pathlib import Path

from tests.support.project import Project
from tests.support.proxy import answering

SET_INTERFACE_FLAGS, UP = 0x8914, 1

with socket.socket() as any_socket:
    fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
project = Project(Path(sys.argv[1]) / "pod")
token = project.put("token", "of-the-pod")
with answering(lambda request: (403, b"")) as proxy, answering(lambda request: (403, b"")) as store:
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"):
        del project.environment[name]
    project.environment |= {
        "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/pod",
        "AWS_WEB_IDENTITY_TOKEN_FILE": str(token),
    }
    project.environment |= {"https_proxy": proxy.url, "HTTPS_PROXY": proxy.url}
    connection = {"type": "aws", "region": "eu-north-1", "endpoint": store.url}
    project.configure({"files": "s3://logs/in"}, connections={"cloud": connection})
    project.run("check", "--connect", status=1)
print(*(request.path for request in proxy.requests))
