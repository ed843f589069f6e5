"""Finds or installs Chromium, and starts it for Playwright."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from tools.servers.shared import install_once, run_installer

# Or it calls its maker at every start.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium() -> str:
    """The machine's own; else Debian's, as root; else Playwright's download."""
    is_root_on_debian = os.geteuid() == 0 and "ID=debian" in Path("/etc/os-release").read_text()
    if not shutil.which("chromium") and is_root_on_debian:
        apt = ["apt-get", "--yes", "--option=DPkg::Lock::Timeout=300"]
        run_installer([*apt, "update"])
        run_installer([*apt, "install", "--no-install-recommends", "chromium"], DEBIAN_FRONTEND="noninteractive")
    if found := shutil.which("chromium"):
        return found
    download = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    folder = install_once("chromium", download, lambda to: run_installer(download, PLAYWRIGHT_BROWSERS_PATH=str(to)))
    return str(next(folder.glob("chromium-*/*/chrome")))


@contextlib.contextmanager
def running_browser() -> Iterator[Browser]:
    program = chromium()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=[*OFFLINE, "--disable-gpu"]) as browser,
    ):
        yield browser
