"""`kwire dump` and `verify` on the directory of a broker with tiered storage."""

import os
import struct
import unittest
from pathlib import Path

from command import CommandTest, objects
from tiered_broker import HERE, TOPICS, java

FILLED = Path(os.environ["KWIRE_TIERED"])
DATA = FILLED / "data"
CACHE = DATA / "remote-log-index-cache"


def as_serde_prints(record):
    segment = record["remoteLogSegmentId"]
    words = [segment["topicIdPartition"]["name"], record["eventTimestampMs"], segment["id"]]
    words.append(record["remoteLogSegmentState"])
    if "startOffset" in record:
        words += [record["startOffset"], record["endOffset"], record["segmentSizeInBytes"]]
        epochs = (
            f"{each['leaderEpoch']}={each['offset']}" for each in record["segmentLeaderEpochs"]
        )
        words.append("{" + ", ".join(epochs) + "}")
    return " ".join(map(str, words))


class Tiered(CommandTest):
    def dump(self, path):
        return objects(self.kwire("dump", "--json", path))

    def test_the_saved_samples_are_what_kafkas_serde_writes(self):
        self.assertEqual(
            java("samples"), (HERE.parents[1] / "state/remote_log_metadata.txt").read_text().split()
        )

    def test_metadata_is_read_as_kafkas_serde_reads_it(self):
        lines = self.dump(DATA / "__remote_log_metadata-0")
        records = [line for line in lines if line["type"] == "record"]
        self.assertGreaterEqual(len(records), 8 * len(TOPICS))
        self.assertEqual(
            [as_serde_prints(record["decodedValue"]) for record in records],
            java("fields", stdin="".join(record["value"] + "\n" for record in records)),
        )
        self.assertEqual(records[-1]["decodedValue"]["customMetadata"], "//6A")

    def test_cached_indexes_are_those_of_the_remote_segments(self):
        segments = sorted((FILLED / "remote" / "untouched").iterdir())
        self.assertEqual(len(segments), 4)
        for segment in segments:
            first, identity = segment.name.split("_", 1)
            heading, *entries = self.dump(CACHE / f"{segment.name}.index")
            self.assertEqual(heading["segmentId"], identity)
            stored = list(struct.iter_unpack(">ii", (segment / "OFFSET").read_bytes()))
            self.assertGreater(len(stored), 0)
            self.assertEqual(
                [(entry["offset"] - int(first), entry["position"]) for entry in entries], stored
            )
            last = self.dump(CACHE / f"{segment.name}.timeindex")[-1]
            self.assertEqual(last["offset"], int(first) + 9)

    def test_the_cache_is_read_once_with_its_log_directory(self):
        for path in (DATA, CACHE):
            cached = [Path(line["path"]) for line in self.dump(path) if "segmentId" in line]
            self.assertCountEqual(cached, CACHE.iterdir())

    def test_the_directory_is_sound(self):
        self.assertIn(b"faults=0", self.kwire("verify", "--strict", DATA))


if __name__ == "__main__":
    unittest.main()
