"""kwire-proxy, for as long as a test lasts."""

import os
import subprocess
import tempfile

from clients import PATIENCE

PROXY = os.environ["KWIRE_PROXY"]


class Proxy:
    def __init__(self, test, broker, *flags):
        self.log = test.enterContext(tempfile.NamedTemporaryFile("w+"))  # noqa: SIM115
        command = [PROXY, "--broker", broker, *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self.log, text=True)
        test.addCleanup(self.stop)
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.complaints()

    def complaints(self):
        return os.pread(self.log.fileno(), 1 << 20, 0).decode()

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0, self.complaints()
