"""The steps from Kafka's schemas to messages that are ready to be written."""

from collections.abc import Sequence
from functools import reduce

from . import jars
from .annotate import annotate
from .lock import Lock
from .merge import apply_renames, merge
from .model import Api, GeneratorError, Message
from .naming import assign_names
from .parse import parse_message
from .validate import validate


def prepare(schemas: Sequence[jars.Json], lock: Lock) -> Message:
    """One message, from its schema in each release that has it, oldest first."""
    releases = [parse_message(schema) for schema in schemas]
    for release in releases:
        apply_renames(release)
    message = reduce(merge, releases)
    annotate(message)
    assign_names(message)
    for struct in message.root.inner_first():
        lock.apply(struct)
    validate(message)
    return message


def load_apis(lock: Lock) -> list[Api]:
    """Matched across releases by key, since Kafka renames whole APIs too."""
    history: dict[tuple[int, str], list[jars.Json]] = {}
    for release in jars.RELEASES:
        for schema in jars.read_schemas(release, "kafka-clients"):
            if schema["type"] in ("request", "response"):
                history.setdefault((schema["apiKey"], schema["type"]), []).append(schema)

    apis = []
    for key in sorted({key for key, _ in history}):
        request = prepare(history[key, "request"], lock)
        response = prepare(history[key, "response"], lock)
        if (request.versions, request.flexible) != (response.versions, response.flexible):
            raise GeneratorError(f"{request.kafka_name} and its response differ in their versions")
        apis.append(Api(key, request, response))
    return apis
