"""The work, and what a run of it gives."""

from dataclasses import dataclass

CODECS = ("gzip", "snappy", "lz4", "zstd")
FORMAT_WORK = [
    "metadata-decode",
    "metadata-encode",
    "metadata-decode-uneven",
    "metadata-encode-uneven",
    "fetch-decode",
    "fetch-encode",
    "produce-decode",
    "batch-read",
    "batch-build",
    "batch-read-uneven",
    "batch-build-uneven",
    "fetch-response-read",
    "produce-request-build",
    *(f"batch-{action}-{codec}" for action in ("read", "build") for codec in CODECS),
]
CRC32_WORK = ["crc32-16k"]
CRC_WORK = [*(f"crc32c-{size}" for size in ("64", "1k", "16k", "1m")), *CRC32_WORK]
LOG_WORK = ["index-lookup", "segment-recover"]
DUMP_WORK = ["segment-dump"]

# All that kwire does beside peers, in the order of the report.
COMPARED_WORK = FORMAT_WORK + CRC_WORK + LOG_WORK + DUMP_WORK

# Nanoseconds, by work and by who.
Times = dict[str, dict[str, float]]

# Ends the `who` of what the second compiler built.
SECOND = "-second-compiler"


class BenchError(Exception):
    pass


@dataclass(frozen=True)
class Sample:
    work: str
    who: str
    ns: float
    answer: str = ""  # Equal for everyone who does the same work.


def check_answers(samples: list[Sample]) -> None:
    first: dict[str, Sample] = {}
    for sample in samples:
        other = first.setdefault(sample.work, sample)
        if other.answer != sample.answer:
            raise BenchError(
                f"{sample.work}: {other.who} answers {other.answer}, "
                f"but {sample.who} answers {sample.answer}"
            )


def best_times(samples: list[Sample]) -> Times:
    """Noise only ever adds time, so the least of each is kept."""
    times: Times = {}
    for sample in samples:
        row = times.setdefault(sample.work, {})
        row[sample.who] = min(row.get(sample.who, sample.ns), sample.ns)
    for row in times.values():
        for built_by in ("", SECOND):
            if f"kwire-view{built_by}" in row:
                forms = (row[f"kwire-{form}{built_by}"] for form in ("scan", "view", "reused"))
                row[f"kwire{built_by}"] = min(forms)
    return times
