"""S3, GCS and Azure alike. The keys of `CLOUDS` are the names of their servers' fixtures."""

import random

from tests.support import feeds

CLOUDS = {"s3": feeds.s3_files, "gcs": feeds.gcs_files, "azure": feeds.azure_files}


def pyiceberg_properties(name, server):
    if name == "s3":
        return server.pyiceberg_properties
    if name == "gcs":
        expiry = {"gcs.oauth2.token-expires-at": "4000000000000"}
        return {"gcs.service.host": server.endpoint, "gcs.oauth2.token": "none", **expiry}
    account = f"AccountName={server.account};AccountKey={server.key}"
    return {"adls.connection-string": f"DefaultEndpointsProtocol=http;{account};BlobEndpoint={server.endpoint}"}


def configure_in_cloud(project, files, endpoint=None, **options):
    """The flow reads `files`, and the lake is in the same bucket. `endpoint` is that of a proxy to the store."""
    connections = files.connections | {
        "cloud": files.connections["cloud"] | ({"endpoint": endpoint} if endpoint else {})
    }
    lake = {"path": files.path.removesuffix("/in") + "/lake", "catalog": "embedded"}
    project.configure(files.source, connections=connections, lake=lake, **options)


def noise(count):
    """Records of 10 KB each, which compress badly."""
    chance = random.Random(1)
    return [{"id": number, "noise": chance.randbytes(5000).hex()} for number in range(count)]
