"""Prints a run as the Markdown tables of docs/performance.md, and draws it."""

import math
from itertools import pairwise

from . import build_cost, growth
from .model import (
    COMPARED_WORK,
    CRC_WORK,
    DUMP_WORK,
    FORMAT_WORK,
    LOG_WORK,
    SECOND,
    Sample,
    Times,
)

FORMS = ("kwire-scan", "kwire-view", "kwire-reused", "kwire-arena", "kwire-fresh")


def duration(ns: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if ns >= size * 0.9995:  # What rounds to 1000 belongs to the next unit.
            return f"{ns / size:.3g} {unit}"
    return f"{ns:.3g} ns"


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines) if rows else ""


def peers_of(row: dict[str, float]) -> list[str]:
    return [who for who in row if not who.startswith("kwire") and who != "floor"]


def fastest_peer(row: dict[str, float]) -> str:
    return min(peers_of(row), key=row.__getitem__)


def ratio(row: dict[str, float], who: str = "kwire") -> float:
    """How many times as fast as the fastest peer."""
    return row[fastest_peer(row)] / row[who]


def times_as_fast(factor: float) -> str:
    return f"{factor:.2f}x" if factor < 10 else f"{factor:.1f}x"


def verdict(factor: float) -> str:
    return times_as_fast(factor) + (", a loss" if round(factor, 2) < 1 else "")


def peer_table(times: Times, works: list[str], second_compiler: str | None) -> str:
    """A column for each peer. One that would be empty is left out."""
    rows = {work: times[work] for work in works if work in times}
    lines = []
    for work, row in rows.items():
        cells = {"Work": work, "kwire": duration(row["kwire"])}
        cells["Against the fastest"] = f"**{verdict(ratio(row))}**"
        cells |= {who: times_as_fast(row[who] / row["kwire"]) for who in peers_of(row)}
        if f"kwire{SECOND}" in row:
            cells[f"With {second_compiler}"] = verdict(ratio(row, f"kwire{SECOND}"))
        if "floor" in row:
            cells["Time over floor"] = f"{row['kwire'] / row['floor']:.2f}x"
        lines.append(cells)
    heading = list(dict.fromkeys(name for cells in lines for name in cells))
    heading.sort(key=lambda name: name.startswith(("With ", "Time ")))
    return table(heading, [[cells.get(name, "") for name in heading] for cells in lines])


def form_table(times: Times) -> str:
    def cell(row: dict[str, float], form: str) -> str:
        return f"{duration(row[form])}, {times_as_fast(ratio(row, form))}"

    rows = [
        [work, *(cell(times[work], form) for form in FORMS)]
        for work in FORMAT_WORK
        if FORMS[0] in times.get(work, {})
    ]
    return table(["Work", "Scan", "View", "Reused", "Arena", "Fresh"], rows)


def variant_table(times: Times) -> str:
    """kwire's other ways to do a piece of work, such as another adapter."""
    rows = [
        [work, who, duration(ns), verdict(ratio(times[work], who))]
        for work in FORMAT_WORK
        for who, ns in times.get(work, {}).items()
        if who.startswith("kwire-") and who not in FORMS and not who.endswith(SECOND)
    ]
    return table(["Work", "Way", "Time", "Against the fastest"], rows)


def growth_table(times: Times, whole_jobs: bool) -> str:
    rows = []
    for step in growth.STEPS:
        sizes = step.part.sizes
        if step.is_whole_job != whole_jobs or step.work(sizes[0]) not in times:
            continue
        spent = {size: times[step.work(size)]["kwire"] for size in sizes}
        factors = [
            (spent[large] / spent[small]) ** (1 / math.log10(large / small))
            for small, large in pairwise(sizes)
        ]
        rows.append(
            [
                step.description,
                "; ".join(f"{size:,}" for size in sizes) + f" {step.part.unit}",
                "; ".join(map(duration, spent.values())),
                "; ".join(f"{factor:.1f}x" for factor in factors),
            ]
        )
    return table(["Job" if whole_jobs else "Step", "Size", "Time", "Growth per tenfold size"], rows)


def build_table(times: Times, sizes: dict[str, int]) -> str:
    rows = [
        [
            build_cost.DESCRIPTIONS[work],
            duration(times[work]["kwire"]),
            f"{times[work]['kwire'] / times[work]['floor']:.1f}x",
            f"{size / 1024:.0f} KiB",
        ]
        for work, size in sizes.items()
    ]
    heading = ["A file that", "CPU time", "Over four standard headers", "Code and tables"]
    return table(heading, rows)


def tables(times: Times, sizes: dict[str, int], second_compiler: str | None) -> str:
    """Each with its heading and the sentence that it needs."""
    sections = [
        (
            "## Messages and batches\n\n"
            "Times are for one operation. A ratio is the peer's time over kwire's, so one below 1 "
            "is a loss.\nThe floor is a loop written by hand for that one message and version, or "
            "the compression library\ncalled directly.",
            peer_table(times, FORMAT_WORK, second_compiler),
        ),
        (
            "For decoding, kwire's time is the least of a scan, a view and a reused message. Here "
            "is each form,\nwith its ratio against the fastest peer.",
            form_table(times),
        ),
        (
            "Records are read with `for_each_record`, and gzip is `libdeflate_codec`. The other "
            "ways are\n`records()` (range), `record_reader` (consumer) and `gzip_codec` (zlib).",
            variant_table(times),
        ),
        ("## Checksums", peer_table(times, CRC_WORK, second_compiler)),
        ("## Stored logs", peer_table(times, LOG_WORK + DUMP_WORK, second_compiler)),
        (
            "## Growth\n\n"
            "A step that does not grow with what it leaves untouched has a growth of 1x.",
            growth_table(times, whole_jobs=False),
        ),
        (
            "A job that touches everything once has a growth of 10x.",
            growth_table(times, whole_jobs=True),
        ),
        (
            "## Build time\n\n"
            "At `-O2`, beside a file that includes only `<optional>`, `<span>`, `<string>` and "
            "`<vector>`.",
            build_table(times, sizes),
        ),
    ]
    return "\n".join(f"{words}\n\n{rows}" for words, rows in sections if rows)


def agreement(samples: list[Sample]) -> str:
    """Who gave each answer, once `check_answers` has passed."""
    rows = []
    for work in COMPARED_WORK:
        own = [sample for sample in samples if sample.work == work]
        sides = {"kwire" if sample.who.startswith("kwire") else sample.who for sample in own}
        if own:
            rows.append([work, own[0].answer, ", ".join(sorted(sides))])
    return table(["Work", "Answer", "Given by"], rows)


def element(name: str, text: str = "", **attributes: object) -> str:
    pairs = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in attributes.items())
    return f"<{name}{pairs}>{text}</{name}>\n"


def chart(times: Times) -> str:
    """An SVG of the ratios, on a logarithmic scale on which a tie is a bar of no length."""
    tie, doubling, y = 260, 70, 34
    parts = element("rect", width="100%", height="100%", fill="white")
    parts += element("text", "Times as fast as the fastest peer (log scale)", x=8, y=20)
    for work in filter(times.__contains__, COMPARED_WORK):
        factor = ratio(times[work])
        end = round(tie + doubling * math.log2(factor))
        colour = "#2a7d4f" if factor >= 1 else "#b3442e"
        label = f"{times_as_fast(factor)} {fastest_peer(times[work])}"
        parts += element("text", work, x=8, y=y + 12)
        parts += element("rect", x=min(tie, end), y=y, width=abs(end - tie), height=15, fill=colour)
        parts += element("text", label, x=max(tie, end) + 6, y=y + 12)
        y += 20
    parts += element("line", x1=tie, x2=tie, y1=30, y2=y, stroke="#888")
    font = {"font_family": "sans-serif", "font_size": 13}
    return element(
        "svg", parts, xmlns="http://www.w3.org/2000/svg", width=760, height=y + 8, **font
    )
