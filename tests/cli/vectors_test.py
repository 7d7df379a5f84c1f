"""For every API and version, decode | encode gives back the bytes that Kafka wrote."""

import json
import unittest

from command import objects
from vectors import VectorTest, read_cases


class RoundTrip(VectorTest):
    def test_every_api_and_version(self):
        covered = set()
        for release in ("newest", "legacy"):
            cases = read_cases(release)
            lines = self.decode_cases(cases)
            for case, line in zip(cases, map(json.loads, lines), strict=True):
                self.assertEqual((line["api"], line["version"]), (case.api, case.version))
                self.assertIsInstance(line[case.side], dict)
                self.assertNotIn("spareBytes", line)
                covered.add((case.api, case.version, case.side))
            expected = b"".join(case.frame(number) for number, case in enumerate(cases))
            self.assertTrue(self.kwire("encode", stdin=b"\n".join(lines)) == expected)

        known = {
            (api["api"], version, side)
            for api in objects(self.kwire("describe", "--json"))
            for version in range(api["minVersion"], api["maxVersion"] + 1)
            for side in ("request", "response")
        }
        self.assertEqual(covered, known)


if __name__ == "__main__":
    unittest.main()
