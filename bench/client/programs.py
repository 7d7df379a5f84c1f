"""Builds the programs of both benchmarks, and starts their broker."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kwire" / "bench"
BUILD = ROOT / "build" / "client-bench"
BIN = BUILD / "bin"
LIBRDKAFKA = "2.14"
FRANZ_GO_PEER = CACHE / "franz-go-client-peer"
CERTIFICATE = BUILD / "certificate.pem"
# With the optimising compiler, which the tests' brokers go without. TLS is very slow otherwise.
BROKER_JVM_FLAGS = "-XX:+UseParallelGC -Xms2g -Xmx2g"


def run(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, cwd=cwd, stdout=sys.stderr, check=True)


def build(*targets: str) -> None:
    """librdkafka comes from conda-forge, since Debian's is years old."""
    prefix = CACHE / f"librdkafka-{LIBRDKAFKA}"
    if not (prefix / "conda-meta").exists():
        package = f"librdkafka={LIBRDKAFKA}"
        run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", package)
    options = [
        "-DKWIRE_BUILD_EXAMPLES=ON",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG",
        f"-DRDKAFKA_LIBRARY={prefix}/lib/librdkafka.so",
        f"-DRDKAFKA_INCLUDE_DIR={prefix}/include",
    ]
    run(ROOT / "tools/cmake/configure", "bench", BUILD, *options)
    run("cmake", "--build", BUILD, "--target", *targets)


def build_franz_go_peer() -> None:
    run("go", "build", "-buildvcs=false", "-o", FRANZ_GO_PEER, ".", cwd=HERE / "go")


def tls_options() -> list[str]:
    """For a broker with a TLS listener. It makes a new `CERTIFICATE`, which signs itself."""
    key, store = BUILD / "key.pem", BUILD / "store.pem"
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=broker"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request, "-keyout", key, "-out", CERTIFICATE], capture_output=True, check=True)
    store.write_text(key.read_text() + CERTIFICATE.read_text())
    return [
        "--listener=SSL",
        "--set=ssl.keystore.type=PEM",
        f"--set=ssl.keystore.location={store}",
        "--set=ssl.enabled.protocols=TLSv1.3",
        "--set=ssl.cipher.suites=TLS_AES_256_GCM_SHA384",
    ]


def run_again_with_broker(*options: str) -> int:
    """Runs this script with `--has-broker` added, while a broker with these options is up."""
    broker = [str(ROOT / "tools/kafka/broker"), "run", *options, "--"]
    again = [sys.executable, "-B", *sys.argv, "--has-broker"]
    environment = os.environ | {"KAFKA_JVM_FLAGS": BROKER_JVM_FLAGS}
    return subprocess.call([*broker, *again], env=environment)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
