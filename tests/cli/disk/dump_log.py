"""Reads what kafka-dump-log prints, and puts the lines of `kwire dump --json` in its terms."""

import base64
import json
import re

STATUSES = ("Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort")
REMARK = re.compile(r"Log starting offset|Snapshot end offset|KRaft bootstrap|.* is empty\.$")


def read_report(path):
    """The lines of each file that the report covers."""
    files = {}
    for line in path.read_text().splitlines():
        if line.startswith("Dumping "):
            lines = files[path.parent / line.removeprefix("Dumping ")] = []
        elif not REMARK.match(line):
            lines.append(line)
    return files


def labelled(values):
    return " ".join(f"{name}: {value}" for name, value in values.items())


def pick(line, names):
    return {name: line[name] for name in names.split()}


def optional(number):
    return "OptionalLong.empty" if number == -1 else f"OptionalLong[{number}]"


def sequence(batch, offset):
    return -1 if batch["baseSequence"] < 0 else batch["baseSequence"] + offset - batch["baseOffset"]


def batch_text(batch):
    return labelled(
        pick(batch, "baseOffset lastOffset count baseSequence")
        | {"lastSequence": sequence(batch, batch["lastOffset"])}
        | pick(batch, "producerId producerEpoch partitionLeaderEpoch")
        | {name: json.dumps(batch[name]) for name in ("isTransactional", "isControl")}
        | {"deleteHorizonMs": optional(batch.get("deleteHorizon", -1))}
        | {"position": batch["position"], batch["timestampType"]: batch["maxTimestamp"]}
        | pick(batch, "size magic")
        | {"compresscodec": batch["compression"], "crc": batch["crc"], "isvalid": "true"}
    )


def record_heading(record, batch):
    sizes = {
        f"{name}Size": -1 if record[name] is None else len(base64.b64decode(record[name]))
        for name in ("key", "value")
    }
    header_keys = ",".join(header["key"] for header in record["headers"])
    return "| " + labelled(
        {"offset": record["offset"], batch["timestampType"]: record["timestamp"], **sizes}
        | {"sequence": sequence(batch, record["offset"]), "headerKeys": f"[{header_keys}]"}
    )


def producer_text(line):
    return labelled(
        pick(line, "producerId producerEpoch coordinatorEpoch")
        | {"currentTxnFirstOffset": optional(line["currentTxnFirstOffset"])}
        | {"lastTimestamp": line["timestamp"]}
        | {"firstSequence": line["lastSequence"] - line["offsetDelta"]}
        | pick(line, "lastSequence lastOffset offsetDelta timestamp")
    )


def entry_text(line):
    if line["type"] == "batch":
        return batch_text(line)
    if line["type"] == "producer":
        return producer_text(line)
    values = {name: value for name, value in line.items() if name != "type"}
    return labelled({"version": 0} | values if line["type"] == "abortedTransaction" else values)


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def control_texts(record):
    """What each release would print."""
    kind = record["controlType"]
    if "coordinatorEpoch" in record:
        return [f" endTxnMarker: {kind.upper()} coordinatorEpoch: {record['coordinatorEpoch']}"]
    value = compact(record["decodedValue"])
    if kind == "leaderChange":
        return [f" LeaderChange: {value}", " controlType: LEADER_CHANGE(2)"]
    return [f" {kind[0].upper()}{kind[1:]} {value}".replace("Kraft", "KRaft", 1)]


def legacy_transaction_texts(record):
    value = record["decodedValue"]
    partitions = [
        f"{each['topic']}-{number}"
        for each in value["transactionPartitions"] or []
        for number in each["partitionIds"]
    ]
    return [
        f" key: transaction_metadata::transactionalId={record['decodedKey']['transactionalId']}"
        f" payload: producerId:{value['producerId']},producerEpoch:{value['producerEpoch']}"
        f",state={STATUSES[value['transactionStatus']]},partitions=[{','.join(order)}]"
        f",txnLastUpdateTimestamp={value['transactionLastUpdateTimestampMs']}"
        f",txnTimeoutMs={value['transactionTimeoutMs']}"
        for order in (partitions, partitions[::-1])  # They come from a hash set.
    ]


def coordinator_text(record):
    key_type = int.from_bytes(base64.b64decode(record["key"])[:2], "big")
    key = compact({"type": str(key_type), "data": record["decodedKey"]})
    if record["value"] is None:
        return f" key: {key} payload: <DELETE>"
    data = json.loads(compact(record["decodedValue"]))
    for member in data.get("members", []):
        for name in ("subscription", "assignment"):
            member[name] = member.pop(f"{name}Expanded")["value"]
    if "transactionStatus" in data:
        data["transactionStatus"] = STATUSES[data["transactionStatus"]]
    return f" key: {key} payload: {compact({'version': str(record['version']), 'data': data})}"


def content_texts(record):
    """What may follow the record's heading."""
    if record["type"] == "control":
        return control_texts(record)
    if "decodedKey" in record:
        is_transaction = record["recordType"] == "TransactionLog"
        return [
            coordinator_text(record),
            *(legacy_transaction_texts(record) if is_transaction else []),
        ]
    if "decodedValue" in record:
        name = re.sub("(?<=[a-z])(?=[A-Z])", "_", record["recordType"]).upper()
        value = {"type": name, "version": record["version"], "data": record["decodedValue"]}
        return [f" payload: {compact(value)}"]
    parts = {"key": record["key"], "payload": record["value"]}
    present = {name: data for name, data in parts.items() if data is not None}
    return [
        "".join(f" {name}: {base64.b64decode(data).decode()}" for name, data in present.items())
    ]


def as_kafka_prints(lines):
    """For each line after the first, which names the file, the texts that Kafka may print."""
    for line in lines[1:]:
        if line["type"] == "batch":
            batch = line
        if line["type"] in ("record", "control"):
            yield [record_heading(line, batch) + text for text in content_texts(line)]
        else:
            yield [entry_text(line)]
