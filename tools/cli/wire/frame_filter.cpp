// By API, client, topic and error.
#include "wire/frame_filter.hpp"

#include <algorithm>

namespace kwire::cli {

namespace {

error_code parse_error_choice(const std::string& text) {
  if (const auto number = parse_int16(text)) return error_code{*number};
  for (const error_code_info& known : known_error_codes) {
    if (names_match(known.name, text)) return known.code;
  }
  throw usage_failure("no error is named \"" + text + "\"; kwire describe --error lists them");
}

bool is_empty_or_has(const auto& choices, const auto& matches) {
  return choices.empty() || std::ranges::any_of(choices, matches);
}

}  // namespace

frame_filter::frame_filter(const decode_options& options)
    : clients_(options.clients), topics_(options.topics), wants_any_error_(options.only_errors) {
  for (const std::string& api : options.apis) apis_.push_back(parse_api_choice(api));
  for (const std::string& name : options.errors) errors_.insert(parse_error_choice(name));
  if (errors_.contains(error_code::none)) throw usage_failure("--error: NONE is not an error");
}

bool frame_filter::is_set() const {
  return !apis_.empty() || !clients_.empty() || !topics_.empty() || !errors_.empty() ||
         wants_any_error_;
}

bool frame_filter::passes(const seen_frame& seen, const frame_context& context,
                          const topic_names& names) const {
  const auto is_its_api = [&](const api_choice& api) {
    return api.key == seen.key && api.version.value_or(seen.version) == seen.version;
  };
  const auto is_its_client = [&](const std::string& client) {
    return (seen.client_id && std::string_view(*seen.client_id) == client) ||
           client == context.client || client == context.client_host();
  };
  if (!is_empty_or_has(apis_, is_its_api) || !is_empty_or_has(clients_, is_its_client))
    return false;

  const auto has_wanted_errors = [&](const std::set<error_code>& found) {
    const auto is_found = [&](error_code code) { return found.contains(code); };
    return (!wants_any_error_ || !found.empty()) && is_empty_or_has(errors_, is_found);
  };
  // The error of one topic is not that of another in the same frame.
  const auto is_its_topic = [&](const std::string& topic) {
    const auto found = seen.facts.topics.find(names.resolve(topic));
    return found != seen.facts.topics.end() &&
           (has_wanted_errors(found->second.errors) ||
            has_wanted_errors(seen.facts.outside_topics.errors));
  };
  return has_wanted_errors(seen.facts.whole.errors) && is_empty_or_has(topics_, is_its_topic);
}

}  // namespace kwire::cli
