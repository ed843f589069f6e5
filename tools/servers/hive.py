"""A Hive Metastore, over Derby."""

import contextlib
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

from tools.jars import JAVA, jars, maven
from tools.servers.shared import free_ports, install_once, run_installer, serving, try_port

LIBRARIES = (
    "org.apache.hive:hive-standalone-metastore-server:4.0.0",
    "org.apache.derby:derby:10.14.2.0",
    "org.apache.derby:derbytools:10.14.2.0",
    "org.apache.hadoop:hadoop-common:3.3.6",
    "org.apache.hadoop:hadoop-hdfs:3.3.6",
    "org.apache.hadoop:hadoop-mapreduce-client-core:3.3.6",
)
SCRIPTS = "org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin"
PACKAGE = "org.apache.hadoop.hive.metastore"


def make_database(folder: Path) -> None:
    maven(folder, "dependency:copy", f"-Dartifact={SCRIPTS}", "-DoutputDirectory=.")
    (package,) = folder.glob("*.tar.gz")
    with tarfile.open(package) as archive:
        script = archive.extractfile(next(each for each in archive if each.name.endswith("schema-4.0.0.derby.sql")))
        assert script is not None
        (folder / "schema.sql").write_bytes(script.read())
    package.unlink()
    tool = [
        "-Dij.database=jdbc:derby:database;create=true",
        "-Dderby.system.durability=test",
        "org.apache.derby.tools.ij",
    ]
    run_installer([*JAVA, "-cp", f"{jars(*LIBRARIES)}/*", *tool, "schema.sql"], folder)


@contextlib.contextmanager
def running_hive(folder: Path) -> Iterator[int]:
    """Gives its port."""
    shutil.copytree(install_once("hive", (LIBRARIES, SCRIPTS), make_database) / "database", folder / "database")
    settings = {
        "javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/database",
        "metastore.warehouse.dir": folder / "warehouse",
        "metastore.thrift.bind.host": "127.0.0.1",
        "metastore.expression.proxy": f"{PACKAGE}.DefaultPartitionExpressionProxy",
        "metastore.task.threads.always": f"{PACKAGE}.events.EventCleanerTask",
    }
    entries = "".join(
        f"<property><name>{key}</name><value>{value}</value></property>" for key, value in settings.items()
    )
    (folder / "metastore-site.xml").write_text(f"<configuration>{entries}</configuration>")
    (port,) = free_ports(1)
    with serving(
        [*JAVA, "-cp", f"{folder}:{jars(*LIBRARIES)}/*", f"{PACKAGE}.HiveMetaStore", "-p", str(port)],
        folder / "hive.log",
        lambda: try_port(port),
    ):
        yield port
