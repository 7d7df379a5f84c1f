"""For every API and version, kwire's JSON is that of Kafka's converters, and they read it."""

import base64
import dataclasses
import json
import subprocess
import unittest

from command import ROOT, as_lines, b64, objects
from vectors import VectorTest, read_cases

RECORDS = {"records", "unalignedRecords"}


def without(value, blank=()):
    """Drops the unknown tags, as Kafka's converters do, and empties the named strings."""
    if isinstance(value, list):
        return [without(element, blank) for element in value]
    if not isinstance(value, dict):
        return value
    return {
        key: "" if key in blank and isinstance(inner, str) else without(inner, blank)
        for key, inner in value.items()
        if key != "_unknownTaggedFields"
    }


class Converters(VectorTest):
    def compare(self, release, cases):
        lines = [json.loads(line) for line in self.decode_cases(cases)]
        questions = as_lines(
            {
                "name": case.api + case.side.title(),
                "version": case.version,
                "bytes": b64(case.body),
                "json": line[case.side],
            }
            for case, line in zip(cases, lines, strict=True)
        )
        java = [ROOT / "tools/kafka/java", release, ROOT / "tests/cli/Converters.java"]
        verdicts = objects(subprocess.check_output(java, input=questions))

        ours = memoryview(self.encode(without(lines)))
        unreadable = 0
        for number, (case, line, verdict) in enumerate(zip(cases, lines, verdicts, strict=True)):
            size = 4 + int.from_bytes(ours[:4])
            our_frame, ours = ours[:size].tobytes(), ours[size:]
            with self.subTest(api=case.api, side=case.side, version=case.version):
                # As text, so that the order of keys counts, and 1.0 is not 1.
                text = json.dumps(without(line[case.side], RECORDS))
                self.assertEqual(text, json.dumps(verdict["json"]))
                if "refusal" in verdict:
                    # Kafka writes these numbers as strings, and cannot read them back.
                    self.assertRegex(text, '"(NaN|-?Infinity)"', verdict["refusal"])
                    unreadable += 1
                    continue
                theirs = dataclasses.replace(case, body=base64.b64decode(verdict["bytes"]))
                self.assertEqual(our_frame, theirs.frame(number))
        print(f"{release}: {len(cases)} cases, of which Kafka cannot read its own {unreadable}")

    def test_newest_release(self):
        self.compare("newest", read_cases("newest"))

    def test_versions_that_only_the_legacy_release_has(self):
        newest = {(case.key, case.version) for case in read_cases("newest")}
        legacy = read_cases("legacy")
        self.compare("legacy", [case for case in legacy if (case.key, case.version) not in newest])


if __name__ == "__main__":
    unittest.main()
