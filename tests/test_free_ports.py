"""The ports that the tests give to their servers. Many are chosen long before they are used."""

import socket
import subprocess
import sys

from tools.servers.shared import ROOT, automatic_ports, free_ports


def test_nothing_else_is_given_a_port_that_waits_for_its_server():
    ours = free_ports(3) + free_ports(3)
    script = "from tools.servers.shared import free_ports; print(*free_ports(3))"
    theirs = [int(port) for port in subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).split()]
    assert len({*ours, *theirs}) == 9
    for port in ours:
        assert port not in automatic_ports()
        socket.create_server(("127.0.0.1", port)).close()
