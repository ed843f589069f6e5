"""Prometheus on loopback, scraping one server."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from tools.servers.shared import conda_programs, free_ports, http, serving


@dataclass
class Prometheus:
    url: str

    def values(self, query: str) -> list[float]:
        answer = json.loads(http("GET", f"{self.url}/api/v1/query?query={quote(query)}"))
        return [float(each["value"][1]) for each in answer["data"]["result"]]


@contextlib.contextmanager
def running_prometheus(folder: Path, target: str, rules: Path) -> Iterator[Prometheus]:
    (port,) = free_ports(1)
    server = Prometheus(f"http://127.0.0.1:{port}")
    job = {"job_name": "freshet", "scrape_interval": "2s", "static_configs": [{"targets": [urlsplit(target).netloc]}]}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job], "rule_files": [str(rules)]}))
    with serving(
        [conda_programs("prometheus") / "prometheus", f"--web.listen-address=127.0.0.1:{port}"],
        folder / "prometheus.log",
        lambda: http("GET", f"{server.url}/-/ready"),
    ):
        yield server
