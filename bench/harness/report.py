"""Prints a run as Markdown tables, and draws it."""

import math

from .model import CRC_WORK, SECOND, TARGETS

Times = dict[str, dict[str, float]]
FORMS = ("kwire-scan", "kwire-view", "kwire-reused", "kwire-arena", "kwire-fresh")


def duration(ns: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if ns >= size:
            return f"{ns / size:.3g} {unit}"
    return f"{ns:.3g} ns"


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines) if rows else ""


def fastest_peer(row: dict[str, float]) -> str:
    peers = [who for who in row if not who.startswith("kwire") and who != "floor"]
    return min(peers, key=row.__getitem__)


def ratios(times: Times) -> dict[str, float]:
    rows = {work: times[work] for work in TARGETS if work in times}
    return {work: row[fastest_peer(row)] / row["kwire"] for work, row in rows.items()}


def peer_table(times: Times, second_compiler: str | None) -> str:
    heading = ["Work", "kwire", "Fastest peer", "Ratio", "Target", "Time over floor"]
    rows = []
    for work, ratio in ratios(times).items():
        row = times[work]
        peer = fastest_peer(row)
        cells = [work, duration(row["kwire"]), f"{peer}, {duration(row[peer])}", f"{ratio:.2f}x"]
        cells.append(f"{TARGETS[work]:g}x" + ("" if ratio >= TARGETS[work] else ", missed"))
        cells.append(f"{row['kwire'] / row['floor']:.2f}x" if "floor" in row else "")
        if second_compiler:
            second = row.get(f"kwire{SECOND}")
            cells.append(f"{row[peer] / second:.2f}x" if second else "")
        rows.append(cells)
    if second_compiler:
        heading.append(f"Ratio with {second_compiler}")
    return table(heading, rows)


def form_table(times: Times) -> str:
    rows = [
        [work, *(duration(row[form]) for form in FORMS)]
        for work, row in times.items()
        if FORMS[0] in row
    ]
    return table(["Work", "Scan", "View", "Reused", "Arena", "Fresh"], rows)


def build_table(times: Times, sizes: dict[str, int]) -> str:
    rows = []
    for work, size in sizes.items():
        row = times[work]
        rows.append(
            [
                work,
                duration(row["kwire"]),
                f"{row['kwire'] / row['floor']:.1f}x",
                f"{size / 1024:.0f} KiB",
            ]
        )
    return table(["Work", "CPU time", "Over four standard headers", "Code and tables"], rows)


def variant_table(times: Times) -> str:
    """kwire's other ways to do a piece of work, such as another adapter."""
    rows = [
        [work, who, duration(ns), f"{times[work][fastest_peer(times[work])] / ns:.2f}x"]
        for work in ratios(times)
        if work not in CRC_WORK  # Its other paths are for other processors.
        for who, ns in times[work].items()
        if who.startswith("kwire-") and who not in FORMS and not who.endswith(SECOND)
    ]
    return table(["Work", "Way", "Time", "Ratio"], rows)


def tables(times: Times, sizes: dict[str, int], second_compiler: str | None) -> str:
    parts = [
        peer_table(times, second_compiler),
        form_table(times),
        variant_table(times),
        build_table(times, sizes),
    ]
    return "\n".join(filter(None, parts))


def element(name: str, text: str = "", **attributes: object) -> str:
    pairs = "".join(f' {key.replace("_", "-")}="{value}"' for key, value in attributes.items())
    return f"<{name}{pairs}>{text}</{name}>\n"


def chart(times: Times) -> str:
    """An SVG of the ratios, on a logarithmic scale on which a tie is a bar of no length."""
    tie, doubling, y = 260, 70, 34
    parts = element("rect", width="100%", height="100%", fill="white")
    parts += element("text", "Times as fast as the fastest peer (log scale)", x=8, y=20)
    for work, ratio in ratios(times).items():
        end = round(tie + doubling * math.log2(ratio))
        colour = "#2a7d4f" if ratio >= 1 else "#b3442e"
        parts += element("text", work, x=8, y=y + 12)
        parts += element("rect", x=min(tie, end), y=y, width=abs(end - tie), height=15, fill=colour)
        parts += element("text", f"{ratio:.2f}x", x=max(tie, end) + 6, y=y + 12)
        y += 20
    parts += element("line", x1=tie, x2=tie, y1=30, y2=y, stroke="#888")
    font = {"font_family": "sans-serif", "font_size": 13}
    return element(
        "svg", parts, xmlns="http://www.w3.org/2000/svg", width=720, height=y + 8, **font
    )
