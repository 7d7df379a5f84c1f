// Goes by what the schemas say a field names, so it needs no list of APIs.
#include "wire/frame_facts.hpp"

#include <utility>
#include <vector>

#include <kwire/schema/detail/wire_walker.hpp>

#include "wire/big_endian.hpp"

namespace kwire::cli {

namespace {

/// A topic's name may follow its error code, so a struct is judged at its end.
class fact_listener : public detail::wire_listener {
 public:
  explicit fact_listener(topic_names& names) : names_(names) {}

  void begin_struct(const struct_info& /*info*/) { open_.emplace_back(); }
  void end_struct(const struct_info& /*info*/) { close_struct(); }

  void value(const field_info& field, bytes_view bytes) {
    open_struct& current = open_.back();
    if (field.type == field_type::records) current.facts.record_bytes += bytes.size();
    if (field.entity == entity_type::error_code && field.type == field_type::int16) {
      const error_code code{big_endian_at<std::int16_t>(bytes, 0)};
      if (code != error_code::none) current.facts.errors.insert(code);
    } else if (field.entity == entity_type::topic_name) {
      if (field.is_array) return add_topic(bytes, {}, {});
      current.name = bytes;
    } else if (field.entity == entity_type::topic_id) {
      const uuid id{big_endian_at<std::int64_t>(bytes, 0), big_endian_at<std::int64_t>(bytes, 8)};
      if (field.is_array) return add_topic({}, id, {});
      current.id = id;
    }
  }

  void cut_value(const field_info& field, bytes_view /*start*/, std::size_t size) {
    if (field.type == field_type::records) open_.back().facts.record_bytes += size;
  }

  frame_facts finish() {
    while (!open_.empty()) close_struct();
    found_.whole.add(found_.outside_topics);
    return std::move(found_);
  }

 private:
  struct open_struct {
    std::string_view name;
    uuid id;
    part_facts facts;
  };

  void close_struct() {
    const open_struct closed = std::move(open_.back());
    open_.pop_back();
    if (!closed.name.empty() || !closed.id.is_zero())
      return add_topic(closed.name, closed.id, closed.facts);
    (open_.empty() ? found_.outside_topics : open_.back().facts).add(closed.facts);
  }

  void add_topic(std::string_view name, const uuid& id, const part_facts& facts) {
    std::string topic(name);
    if (!id.is_zero() && !name.empty()) {
      names_.learn(id, name);
    } else if (!id.is_zero()) {
      const std::string* known = names_.find(id);
      topic = known != nullptr ? *known : to_string(id);
      if (known != nullptr) found_.named_ids.emplace(id, topic);
    }
    if (!topic.empty()) found_.topics[topic].add(facts);
    found_.whole.add(facts);
  }

  topic_names& names_;
  std::vector<open_struct> open_;
  frame_facts found_;
};

}  // namespace

void topic_names::learn(const uuid& id, std::string_view name) {
  constexpr std::size_t longest_name = 249;
  constexpr std::size_t most_names = 1'000'000;
  if (name.size() <= longest_name && names_.size() < most_names) names_[id] = name;
}

const std::string* topic_names::find(const uuid& id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? nullptr : &found->second;
}

std::string topic_names::resolve(const std::string& topic) const {
  const result<uuid> id = parse_uuid(topic);
  const std::string* name = id ? find(*id) : nullptr;
  return name != nullptr ? *name : topic;
}

void part_facts::add(const part_facts& other) {
  errors.insert(other.errors.begin(), other.errors.end());
  record_bytes += other.record_bytes;
}

result<frame_facts> read_facts(const struct_info& info, api_version version, captured_bytes body,
                               topic_names& names) {
  fact_listener listener(names);
  const bool flexible = info.flexible_versions.contains(version);
  detail::wire_walker walker(body.start, version, flexible, listener);
  walker.expect_missing(body.missing);
  if (!walker.walk_struct(info) && !walker.met_cut()) return walker.failure();
  return listener.finish();
}

}  // namespace kwire::cli
