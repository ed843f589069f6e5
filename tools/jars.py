"""Fetches Java libraries from Maven Central into the user's cache folder."""

import fcntl
from pathlib import Path

from tools.servers.shared import CACHE, install_once, run_installer

# For servers that tests start: small, and quick to start.
JAVA = ["java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>freshet</groupId><artifactId>jars</artifactId><version>1</version>
<dependencies>{}</dependencies></project>"""
PARTS = ("groupId", "artifactId", "version", "classifier")

# Some POMs name further repositories. An empty folder stands in for them, so that only Central is asked.
SETTINGS = """<settings><mirrors>
<mirror><id>nowhere</id><mirrorOf>*,!central</mirrorOf><url>{}</url></mirror>
</mirrors></settings>"""


def maven(folder: Path, *arguments: str) -> None:
    settings = folder / "settings.xml"
    settings.write_text(SETTINGS.format((folder / "nowhere").as_uri()))
    options = ["-q", "-B", "-gs", str(settings), f"-Dmaven.repo.local={CACHE / 'maven'}"]
    # Maven does not guard its local repository against other processes.
    with open(CACHE / "maven.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run_installer(["mvn", *options, *arguments], folder)


def jars_of(dependencies: str, transitive: bool = True) -> Path:
    """Returns a folder with the jars of a POM's `dependency` elements."""

    def install(folder: Path) -> None:
        (folder / "pom.xml").write_text(POM.format(dependencies))
        options = ["-DoutputDirectory=.", "-DincludeScope=runtime"]
        options.append(f"-DexcludeTransitive={str(not transitive).lower()}")
        maven(folder, *options, "dependency:copy-dependencies")

    return install_once("jars", (dependencies, transitive), install)


def jars(*coordinates: str, transitive: bool = True) -> Path:
    """The same for each GROUP:ARTIFACT:VERSION, which may end in :CLASSIFIER."""

    def element(coordinate: str) -> str:
        parts = "".join(f"<{tag}>{part}</{tag}>" for tag, part in zip(PARTS, coordinate.split(":"), strict=False))
        return f"<dependency>{parts}</dependency>"

    return jars_of("".join(map(element, coordinates)), transitive)
