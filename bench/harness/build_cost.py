"""What kwire costs a user's build: CPU time at -O2, and the size of the object file."""

import resource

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
    "build-include": "#include <kwire/kwire.hpp>\n",
    "build-include-producer": "#include <kwire/producer/producer.hpp>\n",
    "build-include-member": "#include <kwire/group/member.hpp>\n",
    "build-fetch": FETCH.format(form=""),
    "build-fetch-view": FETCH.format(form="_view"),
}
DESCRIPTIONS = {
    "build-include": "only includes `kwire.hpp`",
    "build-include-producer": "only includes `producer/producer.hpp`",
    "build-include-member": "only includes `group/member.hpp`",
    "build-fetch": "encodes and decodes Fetch both ways",
    "build-fetch-view": "encodes and decodes Fetch both ways, as views",
}


def children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def compile_time(plan: Plan, name: str, text: str) -> float:
    source = plan.inputs / f"{name}.cpp"
    source.write_text(text)
    before = children_cpu_ns()
    run(plan.compiler, "-std=c++20", "-O2", f"-I{ROOT}/include", "-c", source, cwd=plan.inputs)
    return children_cpu_ns() - before


def build_times(plan: Plan) -> list[Sample]:
    """All rows have the same floor, so each timing of it counts for all of them."""
    works = plan.chosen(SOURCES)
    samples = []
    for work in works:
        floor = compile_time(plan, "build-floor", STANDARD_HEADERS)
        samples += [Sample(each, "floor", floor) for each in works]
        samples.append(Sample(work, "kwire", compile_time(plan, work, SOURCES[work])))
    return samples


def code_sizes(plan: Plan) -> dict[str, int]:
    """In bytes, by work, once `build_times` has run."""
    sizes = {}
    for work in plan.chosen(SOURCES):
        text, data = run("size", plan.inputs / f"{work}.o").splitlines()[1].split()[:2]
        sizes[work] = int(text) + int(data)
    return sizes
