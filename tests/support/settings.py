"""Parts of freshet.yaml that many tests use."""

from tools.servers.shared import fresh_name

MIRRORED = {"formats": ["iceberg", "delta", "hudi"]}  # For `to`.
EXPIRES_AT_ONCE = {"keep_snapshots": 1, "reader_grace": "0s"}  # For `maintenance`.
VERSIONED = {"key": "id", "order_by": "v", "delete_when": "gone"}  # For `to`.


def versioned(ids, v, gone=False):
    """Records for a `VERSIONED` table."""
    return [{"id": number, "v": v, "gone": gone} for number in ids]


def lake_in(bucket):
    return {"path": f"s3://{bucket}/lake", "catalog": "embedded"}


def kafka_connections(broker):
    return {"broker": {"type": "kafka", "servers": broker.servers}}


def postgres_url(port, database="postgres"):
    return f"postgresql://postgres@127.0.0.1:{port}/{database}"


def sql_name(kind):
    """A new name that needs no quotes in SQL."""
    return fresh_name(kind).replace("-", "_")
