"""From 100 MiB to 1 GiB of input, memory stays flat. Times are printed, and not judged."""

import os
import pty
import random
import subprocess
import time
import unittest
from pathlib import Path

from captures import Connection, pcap
from command import KWIRE, CommandTest, list_groups
from frames_test import produce

MIB = 1 << 20
FRAMES = b"".join(
    produce(number, random.Random(number).randbytes(16_000), acks=0) + list_groups(number)[0] * 10
    for number in range(64)
)


def capture_of(size):
    link = Connection()
    yield pcap(link.open())
    for _ in range(size // len(FRAMES)):
        yield pcap(link.ask(FRAMES))[24:]


def measure(arguments, pieces):
    """CPU seconds, and the peak of memory in MiB once all but the end of the input is read."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    process = subprocess.Popen([KWIRE, *arguments], **pipes)
    with process.stdin:
        process.stdin.writelines(pieces)
        with Path(f"/proc/{process.pid}/status").open() as status:
            peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return usage.ru_utime + usage.ru_stime, peak / 1024


class Scale(CommandTest):
    def check(self, name, arguments, pieces_of):
        small, large = (measure(arguments, pieces_of(size * MIB)) for size in (100, 1024))
        print(f"{name}: 100 MiB {small[0]:.2f} s {small[1]:.1f} MiB;", end=" ")
        print(f"1 GiB {large[0]:.2f} s {large[1]:.1f} MiB")
        self.assertLess(large[1], small[1] + 8)

    def check_repeated(self, arguments, piece):
        self.check(" ".join(arguments), arguments, lambda size: [piece] * (size // len(piece)))

    def test_decode(self):
        self.check_repeated(["decode"], FRAMES)

    def test_decode_pasted(self):
        self.check_repeated(["decode", "--hex"], FRAMES.hex().encode())

    def test_decode_capture(self):
        self.check("decode a capture", ["decode"], capture_of)

    def test_summarise_capture(self):
        self.check("sum up a capture", ["decode", "--summary"], capture_of)

    def test_encode(self):
        self.check_repeated(["encode"], self.kwire("decode", stdin=FRAMES))

    def test_long_work_shows_a_bar_and_erases_it(self):
        screen, terminal = pty.openpty()
        command = [KWIRE, "decode", self.file("frames", FRAMES)]
        streams = {"stdout": subprocess.PIPE, "stderr": terminal}
        with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **streams) as process:
            process.stdout.read(1)
            time.sleep(1.2)  # The full pipe holds the command up.
            process.stdout.read()
        self.assertRegex(os.read(screen, 4096), rb"(?s)^\r\[#*\.*\] +\d+% of 1 MiB.*\r\x1b\[K$")
        os.close(terminal)
        os.close(screen)


if __name__ == "__main__":
    unittest.main()
