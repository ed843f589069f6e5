"""A receiver of what Freshet posts: notifications and reports."""

import contextlib
import json

from tests.support.proxy import answering


@contextlib.contextmanager
def receiving():
    """Has `.url`, and `.taken`: the requests that it accepted. Set `.status` to refuse them.

    `.told()` gives their bodies as JSON, and `.events()` the `event` of each.
    """

    def answer(request):
        status = server.status
        if status == 200:
            server.taken.append(request)
        return status, b"{}"

    with answering(answer) as server:
        server.status, server.taken = 200, []
        server.told = lambda: [json.loads(request.body) for request in server.taken]
        server.events = lambda: [each["event"] for each in server.told()]
        yield server
