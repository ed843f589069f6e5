"""Test input, written by other programs' libraries."""

import io
import subprocess
import sys

import fastavro
import pyarrow
import pyarrow.orc
import pyarrow.parquet
from google.protobuf import descriptor_pb2, message_factory


def record_schema(name="Event", /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def avro_file(schema, records, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, records, **options)
    return out.getvalue()


def avro_datum(schema, record):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, record)
    return out.getvalue()


def parquet_file(columns, **options):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), out, **options)
    return out.getvalue()


def orc_file(columns, **options):
    out = io.BytesIO()
    pyarrow.orc.write_table(pyarrow.table(columns), out, **options)
    return out.getvalue()


def with_schema_id(number, body):
    """A message in the framing of Confluent's schema registry."""
    return b"\0" + number.to_bytes(4, "big") + body


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def compile_protos(folder, sources):
    """Leaves `types.desc` in the folder, and returns the message classes by their full names."""
    for name, source in sources.items():
        (folder / name).write_text(source)
    command = ["-m", "grpc_tools.protoc", "-I.", "--include_imports", "--descriptor_set_out=types.desc", *sources]
    subprocess.run([sys.executable, *command], cwd=folder, check=True)
    files = descriptor_pb2.FileDescriptorSet.FromString((folder / "types.desc").read_bytes())
    return message_factory.GetMessages(files.file)


def logical(kind, name, **more):
    """The schema of one of Avro's logical types."""
    return {"type": kind, "logicalType": name, **more}
