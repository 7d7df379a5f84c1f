// Every message and internal record, from bytes to JSON and from JSON to bytes.
#include <kwire/json/from_json.hpp>
#include <kwire/schema/to_json.hpp>

#include "bodies.hpp"

namespace kwire::fuzz {
namespace {

/// For a body that came from JSON, and so has its tags in order and its varints short.
void require_unchanged_by_json(const table_input& chosen, std::string_view body) {
  const result<std::size_t> used = check_encoded(*chosen.info, body, chosen.version);
  require(must(used, "JSON gives a valid body") == body.size(), "JSON gives no spare bytes");
  require(through_json(*chosen.info, chosen.version, body) == body, "JSON loses nothing");
}

void check_to_json(bytes_view input) {
  const table_input chosen(every_table(), input);
  byte_buffer text;
  json_writer json(text);
  if (!accepted(write_json(json, *chosen.info, chosen.rest, chosen.version), chosen.rest)) {
    return require(text.empty(), "a failure writes nothing");
  }
  require_unchanged_by_json(chosen, through_json(*chosen.info, chosen.version, chosen.rest));
}

void check_from_json(bytes_view input) {
  const table_input chosen(every_table(), input);
  const auto object = parse_json(chosen.rest);
  if (!accepted(object, chosen.rest)) return;
  byte_buffer body;
  if (!accepted(encode_json(body, *chosen.info, *object, chosen.version), chosen.rest)) {
    return require(body.empty(), "a failure writes nothing");
  }
  require_unchanged_by_json(chosen, body.view());
}

seed_list json_text_seeds() {
  seed_list seeds = table_seeds(every_table(), 1);
  for (std::string& seed : seeds) {
    const table_input chosen(every_table(), seed);
    seed = seed.substr(0, table_input::prefix_size) +
           json_of(*chosen.info, chosen.version, chosen.rest);
  }
  return seeds;
}

const registration to_json_target(
    {"to_json", check_to_json, [] { return table_seeds(every_table(), 1); },
     [](std::string& input) { repair_table_input(every_table(), input); }});
const registration from_json_target({"from_json", check_from_json, json_text_seeds});

}  // namespace
}  // namespace kwire::fuzz
