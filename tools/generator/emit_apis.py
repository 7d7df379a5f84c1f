"""Writes include/kwire/messages/: two headers for each API, and the lists of keys and errors."""

from . import constants, cpp, emit_structs
from .descriptions import API_DESCRIPTIONS
from .jars import ErrorCode
from .model import Api, GeneratorError
from .naming import snake_case


def name_of(api: Api) -> str:
    return snake_case(api.kafka_name)


def description_of(api: Api) -> str:
    if api.kafka_name not in API_DESCRIPTIONS:
        raise GeneratorError(f"{api.kafka_name} needs a line in descriptions.py")
    return API_DESCRIPTIONS[api.kafka_name]


def api_header(api: Api) -> str:
    includes = [f"kwire/messages/structs/{name_of(api)}.hpp", "kwire/schema/codec.hpp"]
    return cpp.header(f"{api.kafka_name}'s structs, with the codec.", includes, [])


def structs_header(api: Api) -> str:
    key = f"  static constexpr api_key key = api_key::{name_of(api)};"
    pairing = [
        "  template <class Form>",
        f"  using response = basic_{api.response.root.name}<Form>;",
    ]
    tables = emit_structs.tables(api.request, [key, *pairing])
    tables += emit_structs.tables(api.response, [key])
    body = emit_structs.definitions(api.request) + emit_structs.definitions(api.response)
    includes = [*emit_structs.INCLUDES, "kwire/messages/api_traits.hpp"]
    if any(field.has_constants for struct in api.structs() for field in struct.fields):
        includes.append(constants.HEADER)
    return cpp.header(
        f"{api.kafka_name}: {description_of(api)}",
        sorted(includes),
        body + emit_structs.in_detail(tables),
    )


def api_key_list(apis: list[Api]) -> str:
    body = ["/// Which API a request calls. A key that kwire does not know keeps its number."]
    body += ["enum class api_key : std::int16_t {"]
    body += [f"  {name_of(api)} = {api.key}," for api in apis]
    body += ["};", ""]
    body += [
        "/// An API's name and versions, as `find_api` gives them.",
        "struct api_info {",
        "  api_key key;",
        "  std::string_view name;  ///< Kafka's name, such as `ListOffsets`.",
        "  version_range versions;  ///< All that kwire can encode and decode.",
        "  version_range flexible_versions;",
        "  bool last_version_is_unstable = false;  ///< Brokers hide it unless told otherwise.",
        "};",
        "",
        "/// Every API that this release knows, indexed by key.",
        "inline constexpr api_info known_apis[] = {",
    ]
    for api in apis:
        request = api.request
        row = [f"api_key::{name_of(api)}", f'"{api.kafka_name}"']
        row += [cpp.version_range(request.versions)]
        row += [cpp.version_range(request.flexible, max(request.versions))]
        row += ["true"] if request.unstable else []
        body += cpp.wrapped("    {", row, "},", " " * 5)
    includes = ["cstdint", "string_view", "kwire/schema/api_version.hpp"]
    return cpp.header("Every API, with its key and versions.", includes, [*body, "};"])


def error_code_list(errors: list[ErrorCode]) -> str:
    body = ["/// The code in a Kafka response. One that kwire does not know keeps its number."]
    body += ["enum class error_code : std::int16_t {"]
    body += [f"  {error.name.lower()} = {error.code}," for error in errors]
    body += ["};", ""]
    body += [
        "/// What Kafka says of an error code, as `find_error_code` gives it.",
        "struct error_code_info {",
        "  error_code code;",
        "  std::string_view name;  ///< Kafka's name, such as `NOT_LEADER_OR_FOLLOWER`.",
        "  bool retriable;         ///< Whether Kafka's own clients try again.",
        "};",
        "",
        "/// Every error code that this release knows, in order from -1.",
        "inline constexpr error_code_info known_error_codes[] = {",
    ]
    for error in errors:
        row = [f"error_code::{error.name.lower()}", f'"{error.name}"', str(error.retriable).lower()]
        body += cpp.wrapped("    {", row, "},", " " * 5)
    includes = ["cstdint", "string_view", "kwire/core/config.hpp"]
    return cpp.header("Every error code that Kafka sends.", includes, [*body, "};"])


def all_apis(apis: list[Api]) -> str:
    body = ["/// Every request type, by key. `response_to` gives the responses."]
    body += ["template <template <class...> class List>"]
    requests = [api.request.root.name for api in apis]
    body += cpp.wrapped("using all_requests = List<", requests, ">;", "    ")
    body += [
        "",
        "/// An API's tables, for handling it at run time without compiling the codec for it.",
        "struct api_schema {",
        "  const struct_info& request;",
        "  const struct_info& response;",
        "  std::string_view description;",
        "};",
        "",
        "/// The tables of every API, indexed by key like `known_apis`.",
        "inline constexpr api_schema api_schemas[] = {",
    ]
    for api in apis:
        row = [f"detail::schema<basic_{m.root.name}>::info" for m in (api.request, api.response)]
        body += cpp.wrapped("    {", [*row, f'"{description_of(api)}"'], "},", " " * 5)
    structs = sorted(f"kwire/messages/structs/{name_of(api)}.hpp" for api in apis)
    includes = ["string_view", *structs, "kwire/schema/codec.hpp"]
    return cpp.header("Every request and response.", includes, [*body, "};"])


def headers(apis: list[Api], errors: list[ErrorCode]) -> dict[str, str]:
    """The text of each header, by its name. The tables are indexed, so they may have no gaps."""
    if [api.key for api in apis] != list(range(len(apis))):
        raise GeneratorError("the API keys have a gap")
    if [error.code for error in errors] != list(range(-1, len(errors) - 1)):
        raise GeneratorError("the error codes have a gap")
    return {
        "all.hpp": all_apis(apis),
        "api_key_list.hpp": api_key_list(apis),
        "error_code_list.hpp": error_code_list(errors),
        **{f"{name_of(api)}.hpp": api_header(api) for api in apis},
        **{f"structs/{name_of(api)}.hpp": structs_header(api) for api in apis},
    }
