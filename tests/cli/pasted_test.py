"""decode --hex, on bytes as people paste them."""

import base64
import subprocess
import textwrap
import unittest

from command import CommandTest, b64, list_groups, request

# With rows that repeat, and text that looks like hex or like a dump's own marks.
BYTES = list_groups(1)[0] + request(999, 0, 2, bytes(80) + b"ab cd |{#/* " * 3 + b"\x80\xff\xfb ab")


def printed_by(*tool):
    return subprocess.check_output(tool, input=BYTES).decode()


def wireshark_dump():
    rows = {at: BYTES[at : at + 16] for at in range(0, len(BYTES), 16)}
    return "".join(f"{at:04x}   {row.hex(' '):47}   ab cd\n" for at, row in rows.items())


def followed_stream(data, gap, margin=""):
    """Wireshark's Follow TCP Stream, as a hex dump. Its releases differ in the gap."""
    lines = []
    for at in range(0, len(data), 16):
        halves = data[at : at + 8], data[at + 8 : at + 16]
        digits = "  ".join(half.hex(" ") for half in halves)
        texts = ("".join(chr(b) if 32 <= b < 127 else "." for b in half) for half in halves)
        lines.append(f"{margin}{at:08X}  {digits:48}{gap}{' '.join(texts)}\n")
    return "".join(lines)


SIGNED = [byte - 256 * (byte > 127) for byte in BYTES]
FORMS = {
    "plain": BYTES.hex(),
    "upper case": BYTES.hex().upper(),
    "spaces": BYTES.hex(" "),
    "groups": BYTES.hex(" ", -4),
    "colons": BYTES.hex(":"),
    "dashes": BYTES.hex("-").upper(),
    "one prefix": "0x" + BYTES.hex(),
    "escapes": '"' + "".join(f"\\x{byte:02x}" for byte in BYTES) + '"',
    "comments": "# first\n" + BYTES[:4].hex() + " // its {size}\n" + BYTES[4:].hex(),
    "0x list": ", ".join(f"0x{byte:02X}" for byte in BYTES),
    "short 0x list": " ".join(map(hex, BYTES)),
    "Java list": str(SIGNED),
    "Java source": "byte[] b = {" + ", ".join(f"(byte) {byte:#x}" for byte in BYTES) + "};",
    "Go slice": "[" + " ".join(map(str, BYTES)) + "]",
    "base64": b64(BYTES),
    "wrapped base64": textwrap.fill(b64(BYTES), 30),
    "URL base64": base64.urlsafe_b64encode(BYTES).decode().rstrip("="),
    "base64 in parts": b64(BYTES[:4]) + b64(BYTES[4:]),
    "xxd": printed_by("xxd"),
    "xxd -a -g1 -u": printed_by("xxd", "-a", "-g1", "-u"),
    "xxd -p": printed_by("xxd", "-p"),
    "xxd -i": "unsigned char b[] = {\n" + printed_by("xxd", "-i") + "};\nunsigned int n = 9;\n",
    "hexdump -C": printed_by("hexdump", "-C"),
    "Wireshark": wireshark_dump(),
    **{f"followed stream {gap}": followed_stream(BYTES, " " * gap) for gap in (1, 2, 3)},
    "od -Ax -tx1z": printed_by("od", "-Ax", "-tx1z"),
    "od -Ax -tx1": printed_by("od", "-Ax", "-tx1"),
    "od -Ad -tx1 -v": printed_by("od", "-Ad", "-tx1", "-v"),
    "od -tx1z": printed_by("od", "-tx1z"),
    "od -An -tx1 -v": printed_by("od", "-An", "-tx1", "-v"),
}


class Pasted(CommandTest):
    def test_every_form_also_indented_and_saved_on_windows(self):
        expected = self.decode(stdin=BYTES)
        for name, text in FORMS.items():
            windows = ("\n" + textwrap.indent(text, "    ") + "\n\n").replace("\n", "\r\n")
            with self.subTest(name):
                self.assertEqual(self.decode("--hex", stdin=text.encode()), expected)
                self.assertEqual(self.decode("--hex", stdin=windows.encode("utf-16")), expected)

    def test_a_column_of_text_is_never_read_as_bytes(self):
        for text in (b"ab cd ef", b"12345678", b"|  >    ", b"co......"):
            for size in range(17):
                data = request(999, 0, 1, (text * 5)[: 14 + size])
                expected = b64(data[18:])
                for gap in (" ", "  "):
                    (line,) = self.decode("--hex", stdin=followed_stream(data, gap).encode())
                    self.assertEqual(line["request"], expected)

    def test_the_answers_in_a_followed_stream_are_not_taken_for_requests(self):
        for margin in ("    ", "\t"):
            answer = followed_stream(list_groups(1)[1], "  ", margin)
            first, *rest = followed_stream(BYTES, "  ").splitlines(keepends=True)
            both = "".join([first, answer, *rest])
            self.assertEqual(self.decode("--hex", stdin=both.encode()), self.decode(stdin=BYTES))
            self.decode("--hex", stdin=both.encode())
            self.assertIn("the indented lines are the other direction", self.errors)

    def test_a_dump_of_words_is_refused_by_name(self):
        for tool in (["hexdump"], ["od"], ["od", "-x"], ["od", "-Ax", "-tx4"]):
            self.assertEqual(self.decode("--hex", stdin=printed_by(*tool).encode(), status=1), [])
            self.assertIn("this dump shows words", self.errors)

    def test_one_long_word(self):
        data = request(999, 0, 1, bytes(range(256)) * 300)
        for text in (data.hex(), "0x" + data.hex(), b64(data)):
            self.assertTrue(self.decode("--hex", stdin=text.encode()) == self.decode(stdin=data))

    def test_base64_of_only_hex_digits_is_base64(self):
        self.decode("--hex", stdin=b"AAAACAAD", status=1)
        self.assertIn("a frame of 8 bytes is cut off after 2", self.errors)

    def test_a_mistake_has_its_line_and_follows_the_good_output(self):
        good = list_groups(1)[0]
        dump = FORMS["xxd"].splitlines(keepends=True)
        for text, cause in [
            (good.hex() + "\n00 0g", 'line 2: expected hex digits, but found "0g"'),
            (good.hex() + "\n000", 'line 2: "000" has an odd number of hex digits'),
            (str([*good, 256]), "line 1: expected a byte from -128 to 255"),
            (str([*good, -129]), "line 1: expected a byte from -128 to 255"),
            ("\n" + b64(good) + "AA*A", 'line 2: expected base64, but found "*A"'),
            (b64(good) + "A", "base64 ends inside a byte"),
            ("".join(dump[:2] + dump[3:]), 'line 3: offset "00000030" does not follow'),
        ]:
            with self.subTest(cause):
                self.assertEqual(len(self.decode("--hex", stdin=text.encode(), status=1)), 1)
                self.assertIn(cause, self.errors)


if __name__ == "__main__":
    unittest.main()
