"""Keeps the tests, and all that they start, on this machine."""

import contextlib
import os
import socket

import pytest

from tools.servers import aws

CLOUD_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_", "GCE_", "CLOUD_STORAGE_", "IDENTITY_", "IMDS_", "MSI_")


@contextlib.contextmanager
def cut_off(nothing):
    """Hides the user's cloud accounts, and sends whatever would leave the machine to a port that refuses it.

    `nothing` is an empty folder.
    """
    with socket.socket() as refusing, pytest.MonkeyPatch.context() as patch:
        # Bound, so that no server gets the port, but never listening.
        refusing.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{refusing.getsockname()[1]}"
        proxies = {"http_proxy": f"http://{address}", "https_proxy": f"http://{address}"}
        proxies["no_proxy"] = "127.0.0.1,localhost,::1"
        variables = {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": aws.ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": aws.SECRET_KEY,
            "AWS_REGION": aws.REGION,
            "AWS_DEFAULT_REGION": aws.REGION,
            "AWS_CONFIG_FILE": nothing / "config",
            "AWS_SHARED_CREDENTIALS_FILE": nothing / "credentials",
            # The AWS SDK for C++ ignores the proxy variables.
            "AWS_ENDPOINT_URL": f"http://{address}",
            # Not CLOUD_STORAGE_EMULATOR_ENDPOINT, which would override the endpoint that a test configures.
            "GOOGLE_APPLICATION_CREDENTIALS": nothing / "google.json",
            "GCE_METADATA_ROOT": address,
            "GCE_METADATA_HOST": address,
            "AZURE_CONFIG_DIR": nothing,
            "AZURE_POD_IDENTITY_AUTHORITY_HOST": f"http://{address}",
            "SPARK_LOCAL_IP": "127.0.0.1",
        }
        for name in [name for name in os.environ if name.startswith(CLOUD_VARIABLES)]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, str(value))
        yield
