"""What kwire costs a user's build: CPU time at -O2, and the size of the object file."""

import resource
from pathlib import Path

from .model import Sample
from .sides import ROOT, Plan, run

STANDARD_HEADERS = "".join(
    f"#include <{name}>\n" for name in ("optional", "span", "string", "vector")
)

FETCH = """\
#include <kwire/messages/fetch.hpp>
using namespace kwire;
template <class M>
bool round_trip(std::string& bytes, M& message, api_version version) {{
  return encode(bytes, message, version) && decode_into(message, bytes, version);
}}
template bool round_trip(std::string&, fetch_request{form}&, api_version);
template bool round_trip(std::string&, fetch_response{form}&, api_version);
"""

SOURCES = {
    ("build-include", "floor"): STANDARD_HEADERS,
    ("build-include", "kwire"): "#include <kwire/kwire.hpp>\n",
    ("build-fetch", "floor"): STANDARD_HEADERS,
    ("build-fetch", "kwire"): FETCH.format(form=""),
    ("build-fetch-view", "floor"): STANDARD_HEADERS,
    ("build-fetch-view", "kwire"): FETCH.format(form="_view"),
}


def children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def object_of(plan: Plan, work: str, who: str) -> Path:
    return plan.inputs / f"{work}-{who}.o"


def build_times(plan: Plan) -> list[Sample]:
    samples = []
    for (work, who), text in SOURCES.items():
        if not plan.chosen([work]):
            continue
        output = object_of(plan, work, who)
        source = output.with_suffix(".cpp")
        source.write_text(text)
        before = children_cpu_ns()
        run(plan.compiler, "-std=c++20", "-O2", f"-I{ROOT}/include", "-c", source, "-o", output)
        samples.append(Sample(work, who, children_cpu_ns() - before))
    return samples


def code_sizes(plan: Plan) -> dict[str, int]:
    """In bytes, by work, once `build_times` has run."""
    sizes = {}
    for work in plan.chosen(work for work, who in SOURCES if who == "kwire"):
        text, data = run("size", object_of(plan, work, "kwire")).splitlines()[1].split()[:2]
        sizes[work] = int(text) + int(data)
    return sizes
