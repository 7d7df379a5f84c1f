"""How kwire's steps grow with the partitions, members or segments that exist."""

from dataclasses import dataclass
from pathlib import Path

from .model import Sample
from .sides import Plan, Side, build_target, run

# Where the system has it, the log's files stay in memory, so that no disk is timed.
MEMORY = Path("/dev/shm")


@dataclass(frozen=True)
class Part:
    """One run of kwire_growth."""

    name: str
    unit: str
    sizes: tuple[int, ...]


@dataclass(frozen=True)
class Step:
    name: str
    part: Part
    description: str
    is_whole_job: bool = False  # It touches all that there is.

    def work(self, size: int) -> str:
        return f"{self.name}-{size}"


PRODUCER = Part("producer", "partitions", (1_000, 10_000, 100_000))
CONSUMER = Part("consumer", "partitions", (1_000, 10_000, 100_000))
GROUP = Part("group", "members", (1_000, 10_000))
SEGMENTS = Part("segments", "segments", (300, 1_000, 3_000))
DIRECTORY = Part("directory", "partitions", (500, 5_000))

STEPS = [
    Step("producer-idle-turn", PRODUCER, "An idle turn of the producer"),
    Step("producer-lone-record", PRODUCER, "One lone record, from `send` to its result"),
    Step("producer-keyless-record", PRODUCER, "One keyless record among many"),
    Step("consumer-idle-turn", CONSUMER, "An idle turn of the consumer"),
    Step("consumer-one-record", CONSUMER, "One fetched record, and the next Fetch"),
    Step("group-heartbeat", GROUP, "A heartbeat at the coordinator"),
    Step("consumer-take-errors", CONSUMER, "`take_errors` after an outage", is_whole_job=True),
    Step("group-joins", GROUP, "All the joins of a group", is_whole_job=True),
    Step("log-compact", SEGMENTS, "Compacting a partition", is_whole_job=True),
    Step("log-read-committed", SEGMENTS, "A read_committed pass", is_whole_job=True),
    Step("log-open", DIRECTORY, "Opening partitions beside their checkpoints", is_whole_job=True),
]


def chosen_steps(plan: Plan) -> list[Step]:
    return [step for step in STEPS if plan.chosen([step.name])]


def measure(plan: Plan, part: Part) -> list[Sample]:
    """A run that times nothing takes only the least size."""
    sizes = part.sizes if plan.seconds else part.sizes[:1]
    folder = MEMORY if MEMORY.is_dir() else plan.inputs
    program = plan.build / "bin" / "kwire_growth"
    lines = run("env", f"TMPDIR={folder}", program, part.name, *map(str, sizes)).splitlines()
    steps = {step.name: step for step in chosen_steps(plan)}
    return [
        Sample(steps[name].work(int(size)), "kwire", float(ns))
        for name, size, ns in map(str.split, lines)
        if name in steps
    ]


def side(plan: Plan) -> Side:
    build_target(plan, "kwire_growth")
    parts = dict.fromkeys(step.part for step in chosen_steps(plan))
    return lambda: [sample for part in parts for sample in measure(plan, part)]
