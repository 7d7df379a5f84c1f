"""A user's project, in a temporary folder outside the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]

CONFIG = (ROOT / "include/kwire/core/config.hpp").read_text()
VERSION = ".".join(
    re.search(rf"KWIRE_VERSION_{part} (\d+)", CONFIG)[1] for part in ("MAJOR", "MINOR", "PATCH")
)


def printed(*components):
    """What the consumer prints when it is built with these components."""
    codecs = [0]
    codecs += [1, 2, 3, 4] if "codecs" in components else []
    codecs += [1] if "libdeflate" in components else []
    codecs += [4] if "zstd" in components else []
    lines = [f"kwire {VERSION}", "message of 15 bytes: billing"]
    lines += [f"batch with codec {codec}: two coffees" for codec in codecs]
    lines += ["json: ads"] if "json" in components else []
    lines += ["sasl: n,,n=alice"] if "sasl" in components else []
    lines += ["asio: threads and TLS"] if "asio" in components else []
    return "\n".join(lines) + "\n"


class OutsideProject(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.source = shutil.copytree(
            HERE / "consumer", self.folder / "consumer", ignore=shutil.ignore_patterns("build")
        )
        self.build = self.folder / "build"
        self.environment = dict(os.environ)

    def call(self, *command, succeeds=True):
        """All that the command prints."""
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode == 0, succeeds, f"{command}\n{done.stdout}")
        return done.stdout

    def configure(self, *options, components=(), succeeds=True):
        """What CMake prints, on one line, since it wraps its errors."""
        wanted = f"-DCOMPONENTS={';'.join(components)}"
        command = ["cmake", "-S", self.source, "-B", self.build, wanted, *options]
        return " ".join(self.call(*command, succeeds=succeeds).split())

    def build_and_run(self, *options, components=()):
        self.configure(*options, components=components)
        self.call("cmake", "--build", self.build)
        self.assertEqual(self.call(self.build / "consumer"), printed(*components))
