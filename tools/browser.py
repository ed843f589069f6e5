"""Finds or installs Chromium, and starts it for Playwright."""

import contextlib
import os
import platform
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from tools.servers.shared import install_once, run_installer

# Without these, Chromium contacts Google's servers at every start.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# Starts the unpacked Chromium with the libraries and fonts that were unpacked beside it.
LAUNCHER = """#!/bin/sh
here=$(dirname "$0")
libraries=$here/usr/lib/x86_64-linux-gnu
export LD_LIBRARY_PATH="$libraries:$libraries/pulseaudio:$here/lib/x86_64-linux-gnu"
export FONTCONFIG_FILE="$here/fonts.conf"
exec "$here/usr/lib/chromium/chromium" "$@"
"""
FONTS = """<fontconfig>
<include ignore_missing="yes">/etc/fonts/fonts.conf</include>
<dir prefix="relative">usr/share/fonts</dir>
<cachedir prefix="relative">font-cache</cachedir>
</fontconfig>
"""


def unpack_debian_chromium(folder: Path) -> None:
    """Downloads the package and the dependencies that the machine lacks, and unpacks them. It needs no root."""
    apt_folder = folder / "apt"
    for name in ("lists/partial", "archives/partial"):
        (apt_folder / name).mkdir(parents=True)
    # With lists and archives of its own, apt need not take the machine's locks.
    settings = [f"Dir::State::Lists={apt_folder}/lists", f"Dir::Cache={apt_folder}", "Debug::NoLocking=true"]
    apt = ["apt-get", "--yes", *(f"--option={setting}" for setting in settings)]
    run_installer([*apt, "update"])
    run_installer([*apt, "install", "--download-only", "--no-install-recommends", "chromium"])
    for package in apt_folder.glob("archives/*.deb"):
        run_installer(["dpkg-deb", "--extract", package, folder])
    shutil.rmtree(apt_folder)
    (folder / "fonts.conf").write_text(FONTS)
    (folder / "chromium").write_text(LAUNCHER)
    (folder / "chromium").chmod(0o755)


def chromium() -> str:
    """The machine's own; else Debian's, installed by root or unpacked by another user; else Playwright's download."""
    if not shutil.which("chromium") and platform.freedesktop_os_release()["ID"] == "debian":
        if os.geteuid() != 0:
            return str(install_once("debian-chromium", (LAUNCHER, FONTS), unpack_debian_chromium) / "chromium")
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
