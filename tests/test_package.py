"""The archive works away from the checkout, the toolchain and the environment."""

import re
import socket
import subprocess
import tarfile

import pytest
import yaml

from tests.support.project import ROOT, Project
from tests.support.proxy import answering
from tests.support.tls import self_signed
from tools.package import toolchain, write_archive

pytestmark = [pytest.mark.xdist_group("package"), pytest.mark.plain_build]
GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|resolv)\.so\.\d")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moved é")
    packed = write_archive(folder, compression=0)
    with tarfile.open(packed) as archive:
        archive.extractall(folder, filter="data")
    packed.unlink()
    return folder / packed.name.removesuffix(".tar.gz")


def run(program, *arguments, **environment):
    done = subprocess.run([program, *arguments], cwd="/", env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_manuals_links_lead_into_the_archive(home):
    manual = home / "share/doc/freshet/docs"
    targets = {
        link for page in manual.glob("*.md") for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    }
    assert targets and [target for target in targets if not (manual / target).exists()] == []


def test_the_demo_runs_through_a_link_with_no_environment(home, tmp_path):
    (tmp_path / "freshet").symlink_to(home / "bin/freshet")
    assert re.search(r"country +events +revenue\n+BR ", run(tmp_path / "freshet", "demo", "--for", "1s"))
    assert home.name == run(tmp_path / "freshet", "--version").strip().replace(" ", "-") + "-linux-x86_64"


def test_it_borrows_only_glibc_and_names_no_folder_of_the_build(home):
    listing = run(home / "bin/freshet", LD_TRACE_LOADED_OBJECTS="1")
    outside = [name for name, path in re.findall(r"(\S+) => (.*)", listing) if not path.startswith(str(home))]
    assert "libc.so.6" in outside and all(GLIBC.fullmatch(name) for name in outside)
    for path in [home / "bin/freshet", *home.glob("lib/**/*.so*")]:
        assert bytes(toolchain()) not in path.read_bytes(), path


def test_licences_come_with_it(home):
    for name, words in {"libarrow": "Apache License", "libduckdb": "Stichting", "console/react": "MIT"}.items():
        assert any(words in path.read_text() for path in (home / "share/licenses" / name).iterdir())
    assert re.search(r"^libiconv .*LGPL", (home / "share/licenses/INDEX").read_text(), re.M)


def test_mysql_finds_its_login_plugin(home, mysql):
    command = [home / "bin/freshet", "-C", mysql.project.folder, "check", "--connect"]
    loaded = subprocess.run(command, env={"LD_DEBUG": "libs"}, capture_output=True, text=True, check=True).stderr
    assert f"calling init: {home}/lib/mariadb/plugin/caching_sha2_password.so" in loaded


def test_kafka_finds_the_kerberos_plugin(home, project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        broker = {"type": "kafka", "servers": f"127.0.0.1:{silent.getsockname()[1]}"}
        project.configure({"kafka": "events"}, connections={"broker": broker})
        command = [home / "bin/freshet", "-C", project.folder, "check", "--connect"]
        with subprocess.Popen(command, env={"LD_DEBUG": "libs"}, stderr=subprocess.PIPE, text=True) as process:
            started = any(f"calling init: {home}/lib/sasl2/libgssapiv2.so" in line for line in process.stderr)
            process.kill()
    assert started


@pytest.mark.parametrize("scheme", ["s3", "gs", "abfs"])
def test_every_clouds_client_trusts_the_machines_certificates(home, tmp_path, scheme):
    certificate, key = self_signed(tmp_path)
    with answering(lambda request: (403, b""), (certificate, key)) as store:
        connection = {
            "s3": {"type": "aws", "region": "us-east-1", "access_key": "a", "secret_key": "b"},
            "gs": {"type": "gcs", "anonymous": True},
            "abfs": {"type": "azure", "account": "a", "account_key": "a2V5"},
        }[scheme]
        project = Project(tmp_path / "project")
        connection["endpoint"] = store.url
        project.configure({"files": f"{scheme}://bucket/inbox"}, connections={"cloud": connection})
        command = [home / "bin/freshet", "-C", project.folder, "run", "--once"]
        environment = {"SSL_CERT_FILE": certificate, "AWS_EC2_METADATA_DISABLED": "true"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert any("bucket" in request.path for request in store.requests), done.stderr


def test_the_recipe_has_the_projects_version_and_the_toolchains_pins(project):
    recipe = yaml.safe_load((ROOT / "packaging/recipe.yaml").read_text())
    assert project.run("--version") == f"freshet {recipe['package']['version']}\n"
    needs = recipe["requirements"]["build"] + recipe["requirements"]["host"]
    pins = set(yaml.safe_load((ROOT / "tools/toolchain.yml").read_text())["dependencies"])
    missing = pins - {each.replace(" ", "=").removesuffix(".*") for each in needs}
    assert {each.partition("=")[0] for each in missing} == {"pkg-config"}  # It is not linked.
