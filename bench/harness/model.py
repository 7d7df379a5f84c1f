"""The work, its targets, and what a run of it gives."""

from dataclasses import dataclass

CODECS = ("gzip", "snappy", "lz4", "zstd")
MESSAGE_WORK = {
    "metadata-decode": 8.0,
    "metadata-encode": 2.5,
    "fetch-decode": 3.0,
    "fetch-encode": 2.5,
    "produce-decode": 3.0,
}
BATCH_WORK = {"batch-read": 3.5, "batch-build": 5.0}
BATCH_WORK |= {f"batch-{action}-{codec}": 1.0 for action in ("read", "build") for codec in CODECS}
CRC_WORK = {f"crc32c-{size}": 0.95 for size in ("64", "1k", "16k", "1m")}
LOG_WORK = {"index-lookup": 2.0, "segment-recover": 3.0}
DUMP_WORK = {"segment-dump": 10.0}

# How many times as fast as the fastest peer kwire is meant to be.
TARGETS = MESSAGE_WORK | BATCH_WORK | CRC_WORK | LOG_WORK | DUMP_WORK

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


def best_times(samples: list[Sample]) -> dict[str, dict[str, float]]:
    """By work and by who. Noise only ever adds time, so the least of each is kept."""
    times: dict[str, dict[str, float]] = {}
    for sample in samples:
        row = times.setdefault(sample.work, {})
        row[sample.who] = min(row.get(sample.who, sample.ns), sample.ns)
    for row in times.values():
        for built_by in ("", SECOND):
            if f"kwire-view{built_by}" in row:
                forms = (row[f"kwire-{form}{built_by}"] for form in ("scan", "view", "reused"))
                row[f"kwire{built_by}"] = min(forms)
    return times
