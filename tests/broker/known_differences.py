"""Hides those differences from Kafka that docs/request-handler.md lists and that scripts meet."""

from wire import Json

BROKER_RESOURCE = 4


def drop(value: Json, *keys: str) -> None:
    """At any depth."""
    if isinstance(value, dict):
        for key in keys:
            value.pop(key, None)
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            drop(each, *keys)


def merged(topics: list[Json], key: str) -> list[Json]:
    """One entry for each topic that has partitions, which are under `key`."""
    by_topic = {}
    for topic in topics:
        name = str([value for field, value in topic.items() if field != key])
        by_topic.setdefault(name, topic | {key: []})[key] += topic[key]
    return [topic for topic in by_topic.values() if topic[key]]


def once_each(entries: list[Json], key: str) -> list[Json]:
    return list({each[key]: each for each in entries}.values())


def hide_sources(configs: list[Json], *, is_broker: bool) -> None:
    drop(configs, "synonyms")
    for config in configs:
        if is_broker or config["name"] == "min.insync.replicas":
            drop(config, "configSource", "readOnly")


def without_known_differences(api: str, request: Json, response: Json) -> Json:
    drop(
        response, "authorizedOperations", "topicAuthorizedOperations", "clusterAuthorizedOperations"
    )
    if api == "Produce":
        response["responses"] = merged(response["responses"], "partitionResponses")
        for topic in response["responses"]:
            refused = [each for each in topic["partitionResponses"] if each["errorCode"]]
            drop(refused, "logStartOffset")
    elif api == "Fetch":
        response["responses"] = merged(response["responses"], "partitions")
        for topic in response["responses"]:
            drop(
                [each for each in topic["partitions"] if not each["records"]], "abortedTransactions"
            )
    elif api in ("ListOffsets", "DeleteRecords", "OffsetCommit") and "topics" in response:
        response["topics"] = merged(response["topics"], "partitions")
    elif api in ("DescribeGroups", "ConsumerGroupDescribe"):
        response["groups"] = once_each(response["groups"], "groupId")
    elif api == "CreatePartitions":
        response["results"] = once_each(response["results"], "name")
    elif api == "DescribeConfigs":
        for result in response["results"]:
            hide_sources(result["configs"], is_broker=result["resourceType"] == BROKER_RESOURCE)
    elif api == "CreateTopics":
        response["topics"] = once_each(response["topics"], "name")
        for topic in response["topics"]:
            configs = topic.get("configs") or []
            hide_sources(configs, is_broker=False)
            for config in configs:
                config["value"] = config["value"].replace(" ", "").lower()
        if request["validateOnly"]:
            drop(response, "topicId")
    return response
