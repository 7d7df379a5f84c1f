"""The cases that Kafka wrote for tests/messages, as frames."""

import base64
import struct
from dataclasses import dataclass

from command import ROOT, CommandTest, frame


@dataclass
class Case:
    api: str
    side: str  # "request" or "response"
    key: int
    version: int
    header_version: int
    body: bytes

    def frame(self, correlation_id):
        header = struct.pack(">i", correlation_id)
        has_tags = self.header_version == 1
        if self.side == "request":
            client_id = b"\xff\xff" if self.header_version >= 1 else b""
            header = struct.pack(">hh", self.key, self.version) + header + client_id
            has_tags = self.header_version == 2
        return frame(header + bytes(has_tags) + self.body)


def read_cases(release):
    apis, cases = {}, []
    for line in (ROOT / "tests/messages/vectors" / f"{release}.txt").read_text().splitlines():
        kind, *words = line.split()
        if kind == "api":
            key, name, first, _, *headers = words
            for side, digits in zip(("request", "response"), headers, strict=True):
                apis[name + side.title()] = (name, side, int(key), int(first), digits)
        elif kind == "message":
            message = apis.get(words[0])
        elif kind == "case" and message:
            name, side, key, first, digits = message
            version, body = int(words[0]), base64.b64decode("".join(words[3:]))
            cases.append(Case(name, side, key, version, int(digits[version - first]), body))
    return cases


class VectorTest(CommandTest):
    def decode_cases(self, cases):
        """Returns the text of each case's line. Responses go in after a request that they fit."""
        asking = {
            (case.key, case.version): case
            for case in sorted(cases, key=lambda case: -len(case.body))
            if case.side == "request"
        }
        requests, responses = [], []
        for number, case in enumerate(cases):
            if case.side == "request":
                requests.append(case.frame(number))
                continue
            question = asking[case.key, case.version]
            if case.api == "Produce":
                question = next(other for other in cases if wants_acks(other, case.version))
            requests.append(question.frame(number))
            responses.append(case.frame(number))
        files = [self.file("in", b"".join(requests)), self.file("out", b"".join(responses))]
        lines = iter(self.kwire("decode", *files).splitlines())
        return [next(lines) if case.side == "request" else skip_one(lines) for case in cases]


def wants_acks(case, version):
    """A case whose acks is zero gets no response."""
    if (case.api, case.side, case.version) != ("Produce", "request", version):
        return False
    if version < 3:
        start = 0
    elif version < 9:
        start = 2 + max(0, struct.unpack_from(">h", case.body)[0])
    else:
        start = max(1, case.body[0])
    return case.body[start : start + 2] != bytes(2)


def skip_one(lines):
    next(lines)
    return next(lines)
