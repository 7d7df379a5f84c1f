// Writes JSON as the walker goes, and closes what is open at the cut.
#include "wire/cut_body.hpp"

#include <string_view>
#include <utility>
#include <vector>

#include <kwire/schema/detail/fill.hpp>
#include <kwire/schema/to_json.hpp>

#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

class json_listener : public detail::wire_listener {
 public:
  json_listener(json_writer& json, const after_contents& annotate)
      : json_(json), annotate_(annotate) {}

  // A key waits for its value, which the cut may take.
  void begin_field(const field_info& field) { next_key_ = field.json_name; }

  void begin_struct(const struct_info& /*info*/) {
    keyed().begin_object();
    open_.emplace_back();
  }
  void end_struct(const struct_info& /*info*/) { close(); }

  void begin_array(const field_info& /*field*/, std::size_t /*count*/) {
    keyed().begin_array();
    open_.push_back({.is_array = true});
  }
  void end_array(const field_info& /*field*/) { close(); }

  void null_value(const field_info& /*field*/) { keyed().null(); }
  void unknown_tag(std::uint32_t tag, bytes_view data) { open_.back().tags.push_back({tag, data}); }

  void value(const field_info& field, bytes_view bytes) {
    if (detail::fixed_size(field.type) != 0) return write_fixed(keyed(), field.type, bytes);
    write_contents(field, {bytes});
  }

  void cut_value(const field_info& field, bytes_view start, std::size_t size) {
    if (field.type == field_type::bytes || field.type == field_type::records)
      write_contents(field, {start, size - start.size()});
  }

  void close_all() {
    while (!open_.empty()) close();
  }

 private:
  struct bracket {
    bool is_array = false;
    std::vector<detail::raw_tag> tags = {};
  };

  json_writer& keyed() {
    return next_key_.empty() ? json_ : json_.key(std::exchange(next_key_, {}));
  }

  void write_contents(const field_info& field, captured_bytes contents) {
    if (field.type == field_type::string) {
      keyed().text(contents.start);
    } else {
      keyed().bytes(contents.start);
    }
    if (!field.is_array) annotate_(field, contents);
  }

  static void write_fixed(json_writer& json, field_type type, bytes_view bytes) {
    switch (type) {
      case field_type::boolean:
        return json.boolean(bytes[0] != 0);
      case field_type::int8:
        return json.integer(big_endian_at<std::int8_t>(bytes, 0));
      case field_type::int16:
        return json.integer(big_endian_at<std::int16_t>(bytes, 0));
      case field_type::uint16:
        return json.integer(big_endian_at<std::uint16_t>(bytes, 0));
      case field_type::int32:
        return json.integer(big_endian_at<std::int32_t>(bytes, 0));
      case field_type::uint32:
        return json.integer(big_endian_at<std::uint32_t>(bytes, 0));
      case field_type::int64:
        return json.integer(big_endian_at<std::int64_t>(bytes, 0));
      case field_type::float64:
        return json.number(detail::load_fixed<double>(bytes.data()));
      default:
        return json.id(detail::load_fixed<uuid>(bytes.data()));
    }
  }

  void close() {
    const bracket closed = std::move(open_.back());
    open_.pop_back();
    if (closed.is_array) return json_.end_array();
    if (!closed.tags.empty()) {
      json_.key(detail::unknown_tags_json_key).begin_array();
      for (const detail::raw_tag& each : closed.tags) detail::write_unknown_tag(json_, each);
      json_.end_array();
    }
    json_.end_object();
  }

  json_writer& json_;
  const after_contents& annotate_;
  std::string_view next_key_;
  std::vector<bracket> open_;
};

template <class Listener>
bool walk_to_cut(const struct_info& info, api_version version, captured_bytes body,
                 Listener& listener) {
  const bool flexible = info.flexible_versions.contains(version);
  detail::wire_walker walker(body.start, version, flexible, listener);
  walker.expect_missing(body.missing);
  return walker.walk_struct(info) || walker.met_cut();
}

}  // namespace

void write_cut_body(json_writer& json, const struct_info& info, api_version version,
                    captured_bytes body, const after_contents& annotate) {
  json_listener listener(json, annotate);
  walk_to_cut(info, version, body, listener);
  listener.close_all();
}

bool is_sound_so_far(const struct_info& info, api_version version, captured_bytes body) {
  detail::wire_listener nobody;
  return walk_to_cut(info, version, body, nobody);
}

}  // namespace kwire::cli
