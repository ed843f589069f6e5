"""A Kafka broker that enforces ACLs and takes tokens, as the managed ones do."""

import contextlib
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tools.servers.kafka import PASSWORD, Broker, kafka_jars, running_broker
from tools.servers.shared import free_ports

USERS = [f"user{number}" for number in range(20)]
SECURITY = "org.apache.kafka.common.security"

# What is in double braces is left for running_broker().
SETTINGS = """
listeners=PLAIN://127.0.0.1:{{plain}},CONTROLLER://127.0.0.1:{{controller}},{listeners},RELAYED://127.0.0.1:{relayed}
advertised.listeners=PLAIN://127.0.0.1:{{plain}},{listeners},RELAYED://127.0.0.1:{relay}
listener.security.protocol.map=PLAIN:PLAINTEXT,CONTROLLER:PLAINTEXT,RELAYED:PLAINTEXT,\\
  USERS:SASL_PLAINTEXT,OAUTH:SASL_PLAINTEXT,IAM:SASL_SSL
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:freshet
connections.max.reauth.ms=3600000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=5000
listener.name.users.plain.sasl.jaas.config={security}.plain.PlainLoginModule required {users};
listener.name.oauth.sasl.enabled.mechanisms=OAUTHBEARER
listener.name.oauth.oauthbearer.sasl.jaas.config={security}.oauthbearer.OAuthBearerLoginModule required \\
  unsecuredLoginStringClaim_sub="broker";
listener.name.iam.sasl.enabled.mechanisms=OAUTHBEARER
listener.name.iam.oauthbearer.sasl.jaas.config={security}.oauthbearer.OAuthBearerLoginModule required \\
  unsecuredLoginStringClaim_sub="broker";
listener.name.iam.oauthbearer.sasl.server.callback.handler.class=IamTokens
"""


@dataclass
class GuardedBroker:
    broker: Broker  # Its `servers` allow everything.
    folder: Path
    # By listener. `users` has SASL PLAIN, `oauth` takes unsigned JSON Web Tokens, and `iam` is described in
    # IamTokens.java. `relayed` tells its clients to connect to `relay`, where a test may listen.
    ports: dict[str, int]
    unused: list[str] = field(default_factory=USERS.copy)

    def connection(self, listener: str, properties: dict[str, str] | None = None) -> dict[str, object]:
        return {"type": "kafka", "servers": f"127.0.0.1:{self.ports[listener]}", "properties": properties or {}}

    def new_user(self) -> tuple[str, dict[str, object]]:
        """The name of a user who has no rights yet, and an entry for `connections` that signs in as that user."""
        name = self.unused.pop()
        sasl = {"sasl.mechanism": "PLAIN", "sasl.username": name, "sasl.password": PASSWORD}
        return name, self.connection("users", {"security.protocol": "SASL_PLAINTEXT", **sasl})

    def iam_tokens(self) -> list[str]:
        """The URL in each token that the listener `iam` was given."""
        path = self.folder / "iam-tokens"
        return path.read_text().split() if path.exists() else []


@contextlib.contextmanager
def running_guarded_broker(folder: Path) -> Iterator[GuardedBroker]:
    source = Path(__file__).with_name("IamTokens.java")
    subprocess.run(["javac", "-proc:none", "-cp", f"{kafka_jars()}/*", "-d", folder, source], check=True)
    ports = dict(zip(("users", "oauth", "iam", "relayed", "relay"), free_ports(5), strict=True))
    listeners = ",".join(f"{name.upper()}://127.0.0.1:{ports[name]}" for name in ("users", "oauth", "iam"))
    users = " ".join(f'user_{name}="{PASSWORD}"' for name in USERS)
    settings = SETTINGS.format(
        listeners=listeners, users=users, security=SECURITY, relayed=ports["relayed"], relay=ports["relay"]
    )
    with running_broker(folder, settings) as broker:
        yield GuardedBroker(broker, folder, ports)
