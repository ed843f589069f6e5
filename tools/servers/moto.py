"""AWS as moto serves it: S3 with its event notifications to SQS, Glue and CloudWatch."""

import contextlib
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from tools.servers.aws import S3
from tools.servers.shared import free_ports, fresh_name, http, serving


class Moto(S3):
    @cached_property
    def sqs(self) -> Any:
        return self.client_for("sqs")

    def create_queue(self, bucket: str) -> str:
        """Returns the URL of a queue that hears of the bucket's new objects. Its first message is `s3:TestEvent`."""
        url: str = self.sqs.create_queue(QueueName=fresh_name("queue"))["QueueUrl"]
        arn = self.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
        notifications = {"QueueConfigurations": [{"QueueArn": arn, "Events": ["s3:ObjectCreated:*"]}]}
        self.client.put_bucket_notification_configuration(Bucket=bucket, NotificationConfiguration=notifications)
        return url


@contextlib.contextmanager
def running_moto(folder: Path) -> Iterator[Moto]:
    (port,) = free_ports(1)
    server = Moto(f"http://127.0.0.1:{port}")
    with serving(
        [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)],
        folder / "moto.log",
        lambda: http("GET", f"{server.endpoint}/moto-api/"),
    ):
        yield server
