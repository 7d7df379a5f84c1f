// Valid message bodies out of any bytes, by the run-time tables.
#include "bodies.hpp"

#include <algorithm>

#include <kwire/json/from_json.hpp>
#include <kwire/messages/all.hpp>
#include <kwire/schema/to_json.hpp>
#include <kwire/state/internal_topics.hpp>

namespace kwire::fuzz {
namespace {

/// Follows the input field by field. Where that has ended, everything is zero or empty.
class body_repairer {
 public:
  body_repairer(const struct_info& info, api_version version, std::string_view input,
                std::uint32_t longest)
      : input_(input),
        version_(version),
        flexible_(info.flexible_versions.contains(version)),
        longest_(longest) {}

  std::string structure(const struct_info& info) {
    std::string out;
    for (const field_info& each : info.fields) {
      if (!each.is_tagged() && each.versions.contains(version_)) out += field(each);
    }
    return flexible_ ? out + tags(info) : out;
  }

 private:
  std::string field(const field_info& described) {
    const bool may_be_null = described.nullable_versions.contains(version_);
    if (!described.is_array) return value(described, may_be_null);
    std::string out;
    for (int left = length(out, 4, may_be_null); left > 0; --left) out += value(described, false);
    return out;
  }

  std::string value(const field_info& described, bool may_be_null) {
    if (described.type == field_type::structure) {
      if (!may_be_null) return structure(*described.nested);
      const auto mark = detail::load<std::int8_t>(take(1).data());
      if (described.is_tagged() && mark % 2 == 0) return choice(0);
      if (!described.is_tagged() && mark < 0) return choice(0xff);
      return choice(1) + structure(*described.nested);
    }
    if (const std::size_t size = detail::fixed_size(described.type)) return take(size);
    std::string out;
    const int size = length(out, described.type == field_type::string ? 2 : 4, may_be_null);
    return out + take(static_cast<std::size_t>(std::max(size, 0)));
  }

  std::string tags(const struct_info& info) {
    std::vector<std::uint32_t> seen;
    std::string out;
    for (std::uint32_t left = varint() % longest_; left > 0 && !input_.empty(); --left) {
      const std::uint32_t tag = varint() % longest_;
      const std::uint32_t size = varint() % longest_;
      const auto known = std::find_if(
          info.fields.begin(), info.fields.end(),
          [&](const auto& each) { return each.tag == static_cast<std::int32_t>(tag); });
      const bool is_known = known != info.fields.end();
      if (is_known && !known->versions.contains(version_)) continue;
      if (std::find(seen.begin(), seen.end(), tag) != seen.end()) continue;
      seen.push_back(tag);
      const std::string contents = is_known ? field(*known) : take(size);
      out += as_varint(tag) + as_varint(contents.size()) + contents;
    }
    return as_varint(seen.size()) + out;
  }

  /// Appends a length or a count, and returns it. It is -1 for null.
  int length(std::string& out, std::size_t classic_size, bool may_be_null) {
    const std::uint32_t stated =
        flexible_ ? varint() : detail::load<std::uint8_t>(&take(classic_size).back()) + 1U;
    const std::size_t most = std::min<std::size_t>(longest_, input_.size() + 2);
    const int count = std::max(static_cast<int>(stated % 256 % most) - 1, may_be_null ? -1 : 0);
    char classic[4];
    detail::store(classic, count);
    out += flexible_ ? as_varint(static_cast<std::uint32_t>(count) + 1U)
                     : std::string(std::end(classic) - classic_size, classic_size);
    return count;
  }

  std::string take(std::size_t size) {
    std::string bytes(input_.substr(0, size));
    input_.remove_prefix(bytes.size());
    bytes.resize(size);
    return bytes;
  }

  std::uint32_t varint() {
    detail::reader in(input_);
    const auto number = in.varint<std::uint32_t>(nullptr);
    take(in.failed() ? 1 : in.position());
    return number;
  }

  static std::string as_varint(std::size_t number) {
    char bytes[detail::max_varint_size<std::uint32_t>];
    return {bytes, detail::store_varint(bytes, static_cast<std::uint32_t>(number))};
  }

  std::string_view input_;
  api_version version_;
  bool flexible_;
  std::uint32_t longest_;
};

std::size_t version_count(const struct_info& info) {
  return static_cast<std::size_t>(info.versions.max - info.versions.min) + 1;
}

api_version nth_version(const struct_info& info, std::size_t number) {
  const auto step = static_cast<int>(number % version_count(info));
  return api_version{static_cast<std::int16_t>(info.versions.min + step)};
}

}  // namespace

std::string repaired_body(const struct_info& info, api_version version, std::string_view bytes) {
  return body_repairer(info, version, bytes, 64).structure(info);
}

std::string sample_body(const struct_info& info, api_version version, std::uint32_t seed) {
  const std::string bytes = noise(400, seed);
  return body_repairer(info, version, bytes, 5).structure(info);
}

std::span<const struct_info* const> every_table() {
  static const auto tables = [] {
    std::vector<const struct_info*> found;
    for (const api_schema& api : api_schemas)
      found.insert(found.end(), {&api.request, &api.response});
    for (const internal_topic& topic : internal_topics) {
      for (const internal_record_schema& record : topic.records) {
        if (record.key != nullptr) found.push_back(record.key);
        found.push_back(record.value);
      }
    }
    return found;
  }();
  return tables;
}

table_input::table_input(std::span<const struct_info* const> tables, bytes_view input) {
  const std::size_t high = take_choice(input);
  index = (high * 256 + take_choice(input)) % tables.size();
  info = tables[index];
  version = nth_version(*info, take_choice(input));
  rest = input;
}

seed_list table_seeds(std::span<const struct_info* const> tables, std::uint32_t per_version) {
  seed_list seeds;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const struct_info& info = *tables[index];
    for (std::size_t number = 0; number < version_count(info) * per_version; ++number) {
      const auto seed = static_cast<std::uint32_t>(seeds.size());
      seeds.push_back(choice(index / 256) + choice(index) + choice(number % version_count(info)) +
                      sample_body(info, nth_version(info, number), seed));
    }
  }
  return seeds;
}

void repair_table_input(std::span<const struct_info* const> tables, std::string& input) {
  if (input.size() < table_input::prefix_size) return;
  const table_input chosen(tables, input);
  input = input.substr(0, table_input::prefix_size) +
          repaired_body(*chosen.info, chosen.version, chosen.rest);
}

std::string json_of(const struct_info& info, api_version version, std::string_view body) {
  byte_buffer text;
  json_writer json(text);
  must(write_json(json, info, body, version), "a valid body can be written as JSON");
  return std::string(text.view());
}

std::string through_json(const struct_info& info, api_version version, std::string_view body) {
  const std::string text = json_of(info, version, body);
  require(is_utf8(text), "JSON is UTF-8");
  byte_buffer bytes;
  must(encode_json(bytes, info, must(parse_json(text), "our JSON parses"), version),
       "our JSON can be encoded");
  return std::string(bytes.view());
}

}  // namespace kwire::fuzz
