"""The reference workload: seeded shop events as JSON Lines, about 580 bytes each."""

import json
import random
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tools.servers.shared import CACHE

Maker = Callable[[random.Random, int], dict[str, object]]

FILES = 16
START = datetime(2026, 1, 1, tzinfo=UTC)
KINDS = {"view": 6, "search": 2, "add_to_cart": 1, "purchase": 1}
CITIES = {
    "US": "Austin",
    "DE": "Köln",
    "BR": "São Paulo",
    "JP": "東京",
    "IN": "Pune",
    "FR": "Orléans",
    "GB": "Leeds",
    "NG": "Lagos",
}
SYSTEMS = ["X11; Linux x86_64", "Windows NT 10.0; Win64; x64", "Linux; Android 14"]
LABELS = ["new", "sale", "mobile", "returning", "email", "organic", "paid", 'a/b "blue"']

# The events' columns, for the peers that do not infer them.
SPARK_SCHEMA = """seq long, event_id string, event_time timestamp, kind string, user_id long, url string,
    user_agent string, geo struct<country: string, city: string, lat: double, lon: double>, logged_in boolean,
    latency_ms long, tags array<string>,
    order struct<id: long, total: double, items: array<struct<sku: string, quantity: long, price: double>>>,
    campaign string"""


def record(name: str, **fields: object) -> dict[str, object]:
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


ITEMS = {"type": "array", "items": record("Item", sku="string", quantity="long", price="double")}
AVRO_SCHEMA = record(
    "Event",
    seq="long",
    event_id="string",
    event_time={"type": "long", "logicalType": "timestamp-millis"},
    kind="string",
    user_id="long",
    url="string",
    user_agent="string",
    geo=record("Geo", country="string", city="string", lat="double", lon="double"),
    logged_in="boolean",
    latency_ms="long",
    tags={"type": "array", "items": "string"},
    order=record("Order", id="long", total="double", items=ITEMS),
    campaign=["null", "string"],
)

# Equal for two results only if they hold the same rows: every value goes into a hash, and the hashes are added.
FINGERPRINT = """SELECT count(*), sum(hash(seq, event_id::VARCHAR, epoch_us(event_time), kind, user_id, url, user_agent,
    geo, logged_in, latency_ms, tags, "order", campaign)) FROM {}"""


class Shop:
    def __init__(self, chance: random.Random) -> None:
        self.random = chance

    def amount(self, low: float, high: float, places: int) -> float:
        return round(self.random.uniform(low, high), places)

    def item(self) -> dict[str, object]:
        pick = self.random.randrange
        return {"sku": f"SKU-{pick(50_000):05}", "quantity": pick(1, 5), "price": self.amount(1, 200, 2)}

    def event(self, number: int) -> dict[str, object]:
        chance, pick = self.random, self.random.randrange
        country = chance.choice(list(CITIES))
        browser = f"AppleWebKit/537.36 Chrome/{pick(118, 132)}.0.0.0 Safari/537.36"
        optional = {"campaign": f"campaign-{pick(40)}"} if chance.random() < 0.3 else {}
        return {
            "seq": number,
            "event_id": str(uuid.UUID(bytes=chance.randbytes(16), version=4)),
            "event_time": f"{START + number * timedelta(milliseconds=50):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z",
            "kind": chance.choices(list(KINDS), list(KINDS.values()))[0],
            "user_id": int(chance.paretovariate(0.3)) % 1_000_000,
            "url": f"https://shop.example/c/{pick(200)}/p/{pick(50_000)}",
            "user_agent": f"Mozilla/5.0 ({chance.choice(SYSTEMS)}) {browser}",
            "geo": {
                "country": country,
                "city": CITIES[country],
                "lat": self.amount(-60, 70, 4),
                "lon": self.amount(-180, 180, 4),
            },
            "logged_in": chance.random() < 0.6,
            "latency_ms": int(chance.expovariate(1 / 120)),
            "tags": chance.sample(LABELS, pick(4)),
            "order": {"id": number, "total": self.amount(1, 500, 2), "items": [self.item() for _ in range(pick(1, 5))]},
            **optional,
        }


def shop_event(chance: random.Random, number: int) -> dict[str, object]:
    return Shop(chance).event(number)


def write_file(make: Maker, path: Path, numbers: Sequence[int]) -> None:
    chance = random.Random(numbers[0])
    with path.open("w", encoding="utf-8") as file:
        for number in numbers:
            print(json.dumps(make(chance, number), ensure_ascii=False, separators=(",", ":")), file=file)


def generated(make: Maker, count: int) -> Path:
    """A folder with that many records, made once and kept in the cache."""
    folder = CACHE / f"{make.__name__}-{count}"
    if not (folder / ".ready").exists():
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"events-{index:02}.jsonl" for index in range(FILES)]
        shares = [range(count * index // FILES, count * (index + 1) // FILES) for index in range(FILES)]
        with ProcessPoolExecutor() as pool:
            list(pool.map(write_file, [make] * FILES, paths, shares))
        (folder / ".ready").touch()
    return folder


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


def count_of(folder: Path) -> int:
    """The number of records in a folder that `generated` made."""
    return int(folder.name.rpartition("-")[2])


def events(count: int) -> Path:
    return generated(shop_event, count)
