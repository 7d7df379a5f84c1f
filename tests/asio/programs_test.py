"""The programs that use the Asio client, on a secured broker. Run it under with-listeners."""

import base64
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BIN = Path(os.environ["KWIRE_BIN"])
KEYS = Path(os.environ["KWIRE_KEYS"])
PASSWORD = (KEYS / "password").read_text()
PROPERTIES = f"""\
bootstrap.servers={os.environ["KAFKA_SASL_SSL"]}
security.protocol=SASL_SSL
sasl.mechanism=SCRAM-SHA-256
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\
    username="ann" password="{PASSWORD}";
ssl.truststore.location={KEYS}/ca.pem
auto.offset.reset=earliest
"""


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


class Programs(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "client.properties").write_text(PROPERTIES)
        self.config = f"--config={self.folder}/client.properties"

    def run_program(self, name: str, *flags: str, text: str = "", status: int = 0) -> str:
        """Returns what it printed, or its complaints if it is meant to fail."""
        done = subprocess.run(
            [str(BIN / name), *flags],
            input=text,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn(PASSWORD, done.stderr)
        return done.stderr if status else done.stdout

    def produce(self, topic: str, *flags: str, text: str, status: int = 0) -> str:
        command = ["produce", self.config, "--topic", topic, *flags]
        return self.run_program("kwire-client", *command, text=text, status=status)

    def dump(self, topic: str) -> str:
        """Of a backup, which is taken over the secured listener."""
        self.run_program("kwire-backup", self.config, "--topic", topic, f"--dir={self.folder}")
        return self.run_program("kwire", "dump", "--json", f"{self.folder}/{topic}-0")

    def test_the_readme_program(self) -> None:
        for offset in range(2):  # The second run goes on from the first one's commit.
            printed = self.run_program("kwire-hello", text=PROPERTIES + "group.id=hello\n")
            self.assertEqual(printed, f"stored at offset {offset}\nhi\n")

    def test_a_flag_overrides_a_pair_and_a_pair_the_file(self) -> None:
        small = ["-X", "max.request.size=10"]
        self.assertIn("max_request_size", self.produce("flags", *small, text="a\n", status=1))
        self.produce("flags", "--max-request-size=1000", *small, text="b\n")
        reading = ["consume", "--topic=flags", "--count=1", "-Xgroup.id=flags", self.config]
        self.assertEqual(self.run_program("kwire-client", *reading), "b\n")
        self.assertIn("linger.ms?", self.produce("flags", "-X", "linger.sm=1", text="", status=2))
        missing = ["-X", f"ssl.truststore.location={self.folder}/none.pem"]
        self.assertIn("none.pem", self.produce("flags", *missing, text="", status=2))

    def test_a_transactional_id_commits_all_of_the_input_or_none(self) -> None:
        flags = ["-Xtransactional.id=lines", "--partition=0", "--max-request-size=200"]
        said = self.produce("whole", *flags, text="lost\n" + "x" * 190 + "\n", status=1)
        self.assertIn("nothing is committed", said)
        self.produce("whole", *flags, text="a\nb\n")
        reading = ["consume", self.config, "--topic=whole", "-Xisolation.level=read_committed"]
        self.assertEqual(self.run_program("kwire-client", *reading, "--count=2"), "a\nb\n")

    def test_each_command_names_a_refusal(self) -> None:
        login = ["-Xsecurity.protocol=SASL_SSL", "-Xsasl.mechanism=PLAIN", "-Xsasl.username=ann"]
        login += [f"-Xsasl.password={PASSWORD}x", f"-Xssl.ca.location={KEYS}/ca.pem"]
        refusals = {
            "SASL_AUTHENTICATION_FAILED": [*login, "--broker", os.environ["KAFKA_SASL_SSL"]],
            "not trusted": [self.config, f"-Xssl.truststore.location={KEYS}/other-ca.pem"],
            "not for the host": [self.config, "--broker", os.environ["KAFKA_MISNAMED"]],
        }
        commands = [
            ["kwire-client", "produce"],
            ["kwire-client", "consume"],
            ["kwire-client", "consume", "--group=g"],
            ["kwire-backup", f"--dir={self.folder}"],
        ]
        for reason, flags in refusals.items():
            for command in commands:
                with self.subTest(reason=reason, command=command):
                    said = self.run_program(*command, "--topic=t", *flags, text="a\n", status=1)
                    self.assertIn(reason, said)

    def test_dumped_records_go_back_as_they_were(self) -> None:
        everything = encoded(bytes(range(256)))
        headers = [
            {"key": "zo\u00eb\n", "value": everything},
            {"key": "", "value": None},
            {"key": "", "value": ""},
            {"key": "\ufffd", "keyBytes": encoded(b"\xff"), "value": everything},
        ]
        records = [
            {"timestamp": 1_900_000 * time, "key": key, "value": value, "headers": headers[:time]}
            for time, (key, value) in enumerate(
                [(None, None), ("", ""), (everything, None), (None, everything), ("AA==", "Cg==")]
            )
        ]
        text = "".join(json.dumps(record) + "\r\n" for record in records)
        self.produce("first", "--json", "--partition=0", text=text)
        dumped = self.dump("first")
        self.produce("second", "--json", "--partition=0", "--compression=zstd", text=dumped)
        expected = [{"type": "record", "offset": at, **each} for at, each in enumerate(records)]
        for lines in [dumped, self.dump("second")]:
            parsed = [json.loads(line) for line in lines.split("\n")[:-1]]
            self.assertEqual([each for each in parsed if each["type"] == "record"], expected)

    def test_a_bad_json_line_is_named_and_those_before_it_are_stored(self) -> None:
        faults = {
            '{"valeu":null}': "value: is missing",
            '{"value":"*"}': "value: is not base64",
            '{"value":"","headers":[{"value":null}]}': "headers[0].key: is missing",
            '{"value":"","timestamp":"1"}': "timestamp: must be an integer",
            '{"value":': "not JSON",
        }
        for line, reason in faults.items():
            said = self.produce("faults", "--json", text=f'{{"value":"YQ=="}}\n\n{line}', status=1)
            self.assertIn(f"stopped at line 3: {reason}", said)
        reading = ["consume", self.config, "--topic=faults", f"--count={len(faults)}"]
        self.assertEqual(self.run_program("kwire-client", *reading), "a\n" * len(faults))


if __name__ == "__main__":
    unittest.main()
