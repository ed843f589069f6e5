"""What Confluent's and AWS's serializers and registries do, and Apicurio does not."""

import base64
import json
import re
import subprocess
import uuid
import zipfile
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from tests.support.feeds import Topic
from tests.support.proxy import answering
from tests.support.sign_in import form_of, is_current, oauth_server
from tests.support.writers import avro_datum, compile_protos, record_schema, with_schema_id
from tools.jars import JAVA, jars

pytestmark = pytest.mark.xdist_group("kafka")

EVENT = record_schema(id="long")


@pytest.fixture
def topic(broker):
    return Topic(broker)


def glue_jars():
    return jars("software.amazon.glue:schema-registry-serde:1.1.24")


def configure(project, topic, registry, source=None, connections=None, **options):
    connections = topic.connections | {"schemas": {"type": "schema_registry", **registry}} | (connections or {})
    project.configure(topic.source | {"registry": "schemas"} | (source or {}), connections=connections, **options)


def confluent(find, admits=lambda request: True):
    """`find(path, query)` gives a schema's answer, or None."""

    def answer(request):
        if not admits(request):
            return 401, b"{}"
        url = urlsplit(request.path)
        found = find(unquote(url.path), dict(parse_qsl(url.query)))
        return (404, b'{"error_code": 40403}') if found is None else (200, json.dumps(found).encode())

    return answering(answer)


# As ProtobufSchema prints the descriptor of a generated class.
AS_JAVA_REGISTERS = """syntax = "proto3";
package shop;

import "google/type/money.proto";

message Order {
  int64 id = 1;
  repeated .shop.Order.NotesEntry notes = 2;
  .google.type.Money total = 3;

  message NotesEntry {
    option map_entry = true;

    string key = 1;
    int32 value = 2;
  }
}
"""


def test_protobuf_with_a_map_entry_and_an_import_that_is_no_reference(project, topic):
    source = """syntax = "proto3"; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }
        message Order { int64 id = 1; map<string, int32> notes = 2; Money total = 3; }"""
    order = compile_protos(project.folder, {"order.proto": source})["Order"]
    total = {"currency_code": "EUR", "units": 5, "nanos": 1}
    topic.send([with_schema_id(1, b"\0" + order(id=1, notes={"a": 2}, total=total).SerializeToString())])
    with confluent(lambda path, query: {"schemaType": "PROTOBUF", "schema": AS_JAVA_REGISTERS}) as registry:
        configure(project, topic, {"url": registry.url})
        project.sync()
    assert project.rows() == [{"id": 1, "notes": [("a", 2)], "total": total}]


def test_googles_common_types_read_as_googles_own_files_have_them(project, topic):
    with zipfile.ZipFile(next(glue_jars().glob("proto-google-common-protos-*.jar"))) as jar:
        names = [name for name in jar.namelist() if re.fullmatch(r"google/type/(?!localized)\w+\.proto", name)]
        jar.extractall(project.folder, names)
    kinds = [re.search(r"^(?:message|enum) (\w+)", (project.folder / name).read_text(), re.M)[1] for name in names]
    source = 'syntax = "proto3";' + "".join(f'import "{name}";' for name in names)
    fields = "".join(f"google.type.{kind} of_{kind.lower()} = {number};" for number, kind in enumerate(kinds, 1))
    source += f"message All {{ {fields} }}"

    def filled(message):
        for field in message.DESCRIPTOR.fields:
            value = "text" if field.type == field.TYPE_STRING else field.number
            if field.message_type:
                filled(getattr(message, field.name))
            elif field.is_repeated:
                getattr(message, field.name).append(value)
            else:
                setattr(message, field.name, field.enum_type.values[-1].number if field.enum_type else value)
        return message

    message = filled(compile_protos(project.folder, {"all.proto": source})["All"]())
    topic.send([with_schema_id(1, b"\0" + message.SerializeToString())])
    own = {"from": topic.source | {"format": "protobuf", "descriptor": "types.desc"}, "to": {"table": "shop.own"}}
    with confluent(lambda path, query: {"schemaType": "PROTOBUF", "schema": source}) as registry:
        configure(project, topic, {"url": registry.url}, others={"own": own})
        assert "lacks" not in project.sync()
    assert len(project.rows()[0]) == 16 and project.rows() == project.rows(name="shop.own")


@pytest.mark.parametrize("options", [{}, {"context": "sales"}])
def test_an_id_is_looked_up_in_its_context_with_a_reference_that_was_deleted(project, topic, options):
    subject = f"{topic.source['kafka']}-value"
    place = record_schema("Place", city="string")

    def find(path, query):
        if path == "/subjects/:.sales:place/versions/1":
            return {"schema": json.dumps(place)} if query == {"deleted": "true"} else None
        if query.get("subject") != (":.sales:" if options else subject):
            return {"schema": json.dumps(record_schema(of_the_default_context="string"))}
        references = [{"name": "Place", "subject": "place", "version": 1}]
        return {
            "subject": f":.sales:{subject}",
            "schema": json.dumps(record_schema(at="Place")),
            "references": references,
        }

    topic.send([with_schema_id(1, avro_datum(record_schema(at=place), {"at": {"city": "Oslo"}}))])
    with confluent(find) as registry:
        configure(project, topic, {"url": registry.url, **options})
        project.sync()
    assert project.rows() == [{"at": {"city": "Oslo"}}]


def test_a_schemas_id_in_a_header_stays_with_the_record_in_quarantine(project, topic):
    guid = uuid.uuid4()
    known = (f"/schemas/guids/{guid}", "/schemas/ids/7")
    for number, header in enumerate(
        [b"\1" + guid.bytes, with_schema_id(7, b""), b"\1" + guid.bytes, b"\1" + bytes(16)]
    ):
        topic.producer.produce(
            topic.source["kafka"], avro_datum(EVENT, {"id": number}), headers={"__value_schema_id": header}
        )
    topic.send([with_schema_id(7, avro_datum(EVENT, {"id": 4}))])
    with confluent(lambda path, query: {"schema": json.dumps(EVENT)} if path in known else None) as registry:
        configure(project, topic, {"url": registry.url}, validate={"not_two": "id <> 2"})
        project.sync()
        assert project.ids() == [0, 1, 4]
        configure(project, topic, {"url": registry.url})
        project.run("quarantine", "retry", "events")
    assert project.ids() == [0, 1, 2, 4]
    assert f"schema {uuid.UUID(int=0)}: the registry does not have it" in project.quarantined()[0]["error"]


def test_oauth_with_a_token_that_is_revoked(project, topic):
    def admits(request):
        has_pool = request.headers["confluent-identity-pool-id"] == "pool"
        return has_pool and is_current(request.headers["authorization"]) and len(tokens.requests) > 1

    secret = f"Basic {base64.b64encode(b'freshet:hush').decode()}"
    topic.send([with_schema_id(1, avro_datum(EVENT, {"id": 1}))])
    with (
        oauth_server(3600, lambda request: request.headers["authorization"] == secret) as tokens,
        confluent(lambda path, query: {"schema": json.dumps(EVENT)}, admits) as registry,
    ):
        options = {"url": registry.url, "token_url": tokens.url, "client_id": "freshet", "scope": "read all"}
        options["headers"] = {"Confluent-Identity-Pool-Id": "pool"}
        configure(project, topic, options | {"client_secret": "hush"})
        project.sync()
        assert project.ids() == [1]
        assert form_of(tokens.requests[0]) == {"grant_type": "client_credentials", "scope": "read all"}
        configure(project, topic, options | {"client_secret": "wrong-secret"})
        output = project.run("check", "--connect", status=1)
    assert "401 invalid_client" in output and "wrong-secret" not in output


def test_messages_of_glues_own_serializer(project, topic, moto):
    # By name, Order.Line comes second. By its place in the file it does not.
    source = """syntax = "proto3"; package shop; message Zone { string name = 1; }
        message Order { message Part { bool is = 1; } message Line { int64 id = 1; string sku = 2; } Line line = 1; }"""
    compile_protos(project.folder, {"order.proto": source})
    command = [*JAVA, "-cp", f"{glue_jars()}/*", Path(__file__).parent / "support/GlueMessages.java"]
    printed = subprocess.check_output([*command, moto.endpoint, project.folder / "types.desc"], text=True)
    messages = [bytes.fromhex(line) for line in printed.split()]
    assert [message[:2] for message in messages] == [b"\3\0"] * 3 + [b"\3\5"] * 3
    topic.send([*messages, b"\3\0" + uuid.uuid4().bytes + b"\2", messages[3][:-6]])
    configure(project, topic, {"service": "glue", "connection": "aws"}, connections={"aws": moto.connection})
    project.run("check", "--connect")
    project.sync()
    assert project.rows() == [{"id": number, "sku": sku} for number, sku in enumerate(["AVRO", "JSON", "PROTOBUF"] * 2)]
    unknown, cut_short = project.quarantined()
    assert "the registry does not have it" in unknown["error"] and cut_short["rule"] == "packing"
