"""Asks two brokers the same, and compares their answers but for ids, times, hosts and texts."""

import base64
import json
import struct
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))

from known_differences import without_known_differences
from record_batches import sealed
from wire import PATIENCE_SECONDS, Codec, Connection, Json, api_names, fields_of, pruned

ZERO_ID = "A" * 22
CONTROL, LOG_APPEND_TIME = 0x20, 0x08
CLOSED = {"connection": "closed"}

# What each broker chooses for itself, by the keys that hold it.
KINDS_OF_ID = {"topicId": "topic", "producerId": "producer", "sessionId": "session"}
KINDS_OF_ID |= {"memberId": "member", "leader": "member"}
UNCOMPARED = {"errorMessage", "batchIndexErrorMessage", "host", "clientHost", "clusterId"}
ONLY_SET_OR_NOT = {"port", "logAppendTimeMs", "transactionStartTimeMs"}


@dataclass
class Batches:
    """Records to produce. The producer's id is an alias."""

    contents: bytes
    timestamp: int
    count: int
    attributes: int = 0
    producer: tuple[Json, int, int] = (-1, -1, -1)
    damage: Callable[[bytes], bytes] = bytes


class Difference(AssertionError):
    """The two brokers have answered differently."""


class Side:
    """One broker. A script knows its ids by aliases, such as `topic#3`, in order of appearance."""

    def __init__(self, codec: Codec, address: str) -> None:
        self.codec = codec
        self.connection = Connection(address)
        self.aliases: dict[tuple[str, Json], str] = {}
        self.ids: dict[str, Json] = {}
        self.prefix = ""

    def offered_versions(self) -> dict[str, range]:
        return {
            api_names().get(each["apiKey"]): range(each["minVersion"], each["maxVersion"] + 1)
            for each in self.ask("ApiVersions", 0, {})["apiKeys"]
        }

    def alias(self, kind: str, value: Json) -> Json:
        if value in (-1, "", ZERO_ID) or (kind, value) == ("session", 0):
            return value
        alias = self.aliases.setdefault((kind, value), f"{kind}#{len(self.aliases)}")
        self.ids[alias] = value
        return alias

    def concrete(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self.concrete(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self.concrete(each) for each in value]
        if isinstance(value, Batches):
            producer = self.concrete(list(value.producer))
            shape = {"count": value.count, "codec": value.attributes, "producer": producer}
            data = value.damage(sealed(value.contents, value.timestamp, **shape))
            return base64.b64encode(data).decode()
        return self.ids.get(value, value)

    def whole_batches(self, data: bytes) -> Iterator[Json]:
        """Kafka may end with a part of a batch."""
        header = struct.Struct(">qiibIhiqqqhii")
        while len(data) >= header.size:
            offset, size, epoch, _, _, attributes, delta, *rest = header.unpack_from(data)
            first_time, last_time, producer, *numbers = rest
            if len(data) < size + 12:
                return
            times = [] if attributes & (CONTROL | LOG_APPEND_TIME) else [first_time, last_time]
            contents = data[header.size : size + 12].hex()
            producer = self.alias("producer", producer)
            yield str([offset, epoch, attributes, delta, times, producer, numbers, contents])
            data = data[size + 12 :]

    def abstract(self, key: str, value: Json) -> Json:
        if isinstance(value, dict):
            kept = (name for name in value if name not in UNCOMPARED)
            return {name: self.abstract(name, value[name]) for name in kept}
        if isinstance(value, list):
            return [self.abstract(key, each) for each in sorted(value, key=self.rank)]
        if key in KINDS_OF_ID:
            return self.alias(KINDS_OF_ID[key], value)
        if key in ONLY_SET_OR_NOT:
            return value != -1
        if key == "records":
            return list(self.whole_batches(base64.b64decode(value or "")))
        return value

    def rank(self, value: Json) -> str:
        """Most of Kafka's lists come out of hash tables, so their order says nothing."""
        if not isinstance(value, dict):
            return str(value)
        names = [value.get(key) for key in ("name", "topic", "groupId", "transactionalId")]
        ids = [self.aliases.get((kind, value.get(key))) for key, kind in KINDS_OF_ID.items()]
        places = ("key", "index", "partition", "partitionIndex", "firstOffset", "errorCode")
        return str([names, ids, [value.get(key) for key in places]])

    def ask(self, api: str, version: int, body: Json) -> Json:
        request = self.codec.encode(api, version, self.concrete(body))
        if body.get("acks") == 0:
            # Only the answer to a further request shows that the connection has stayed open.
            probe = self.codec.encode("ApiVersions", 0, {})
            return {} if self.connection.exchange(request + probe) else CLOSED
        response = self.connection.exchange(request)
        if response is None:
            return CLOSED
        decoded = self.codec.decode(request, response)
        if api == "ListGroups":
            groups = decoded["groups"]
            decoded["groups"] = [each for each in groups if each["groupId"].startswith(self.prefix)]
        return self.abstract("", without_known_differences(api, body, decoded))


def differences(kafkas: Json, ours: Json, path: str = "") -> Iterator[str]:
    if isinstance(kafkas, dict) and isinstance(ours, dict) and kafkas.keys() == ours.keys():
        for key in kafkas:
            yield from differences(kafkas[key], ours[key], f"{path}.{key}")
    elif isinstance(kafkas, list) and isinstance(ours, list) and len(kafkas) == len(ours):
        for index, both in enumerate(zip(kafkas, ours, strict=True)):
            yield from differences(*both, f"{path}[{index}]")
    elif kafkas != ours:
        yield f"{path}: Kafka has {json.dumps(kafkas)[:400]}, kwire {json.dumps(ours)[:400]}"


class Pair:
    def __init__(self, codec: Codec, kafka: str, ours: str) -> None:
        self.sides = [Side(codec, kafka), Side(codec, ours)]
        self.compared: list[tuple[str, int]] = []

    def close(self) -> None:
        for side in self.sides:
            side.connection.close()

    def begin(self, prefix: str) -> None:
        """For a script whose names all start so."""
        for side in self.sides:
            side.prefix, side.aliases, side.ids = prefix, {}, {}

    def ask(self, api: str, version: int, body: Json) -> Json:
        """The answer that both give. Raises a Difference if there is none."""
        body = pruned(body, fields_of(api), version)
        kafkas, ours = (side.ask(api, version, body) for side in self.sides)
        self.compared.append((api, version))
        if found := list(differences(kafkas, ours)):
            raise Difference("\n".join([f"{api} v{version} {body}", *found[:5]]))
        return kafkas

    def wait_for(self, api: str, version: int, body: Json, holds: Callable[[Json], bool]) -> None:
        """For what a broker finishes after it has answered."""
        body = pruned(body, fields_of(api), version)
        deadline = time.monotonic() + PATIENCE_SECONDS
        for side in self.sides:
            while not holds(answer := side.ask(api, version, body)):
                assert time.monotonic() < deadline, f"{api} {body} still gets {answer}"
                time.sleep(0.02)
