// Parses JSON with nlohmann-json, under limits and without throwing. Link kwire::json.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <kwire/core/bytes.hpp>
#include <kwire/json/error.hpp>
#include <kwire/json/limits.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// Takes the events of nlohmann's parser. Its own builder has no limits, and lets the last of two
/// equal keys win in silence.
class json_builder {
  using json = nlohmann::json;

 public:
  json_builder(json& root, const json_limits& bounds) noexcept
      : slot_(&root), bounds_(bounds), memory_left_(bounds.max_memory) {}

  [[nodiscard]] const json_error& failure() const noexcept { return *failure_; }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*spelling*/) { return add(value); }
  bool string(std::string& value) { return spend(value.size() + block_cost) && add(value); }
  static bool binary(json::binary_t& /*value*/) { return false; }  // Text has none.

  bool start_object(std::size_t /*size*/) { return open(json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    if (!spend(name.size() + block_cost)) return false;
    const auto [member, is_new] = open_.back()->get_ptr<json::object_t*>()->try_emplace(name);
    slot_ = &member->second;
    return is_new || fail({error(errc::bad_syntax, "a key is repeated"), quoted_key(name)});
  }

  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const json::exception& cause) {
    // Leave out nlohmann's own numbering, and its echo of the input, which has no bound.
    std::string_view reason = cause.what();
    reason = reason.substr(0, (std::min)(reason.find("; last read"), reason.find(" parsing '")));
    for (const std::string_view lead_in : {"] ", " - "}) {
      if (const auto found = reason.find(lead_in); found != std::string_view::npos)
        reason.remove_prefix(found + lead_in.size());
    }
    return fail({error(errc::bad_syntax, "not JSON").at(bytes_read - 1), std::string(reason)});
  }

 private:
  /// About what a string, a container or a key costs besides its contents.
  static constexpr std::size_t block_cost = 80;

  bool add(json value) {
    if (!spend(2 * sizeof(json))) return false;  // An array may be half empty.
    if (!open_.empty() && open_.back()->is_array())
      slot_ = &open_.back()->get_ptr<json::array_t*>()->emplace_back();
    *slot_ = std::move(value);
    return true;
  }

  bool open(json::value_t kind) {
    if (open_.size() == bounds_.max_depth) {
      return fail(error(errc::limit_exceeded, "nests deeper than the {} of json_limits::max_depth",
                        bounds_.max_depth));
    }
    if (!spend(block_cost) || !add(kind)) return false;
    open_.push_back(slot_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  bool spend(std::size_t bytes) {
    if (bytes > memory_left_) {
      return fail(error(errc::limit_exceeded,
                        "needs more than the {} bytes of json_limits::max_memory",
                        bounds_.max_memory));
    }
    memory_left_ -= bytes;
    return true;
  }

  bool fail(json_error cause) {
    failure_ = std::move(cause);
    return false;
  }

  json* slot_;  // Where the next value goes, unless an array is open.
  std::vector<json*> open_;
  json_limits bounds_;
  std::size_t memory_left_;
  std::optional<json_error> failure_;
};

}  // namespace detail

/// Parses one JSON text into a value that owns its contents. Text that is not JSON, or an object
/// that has a key twice, gives errc::bad_syntax, and passing `bounds` errc::limit_exceeded. Offsets
/// in errors count from the start of `text`.
inline json_result<nlohmann::json> parse_json(any_bytes text, const json_limits& bounds = {}) {
  if (text.size() > bounds.max_size) {
    return json_error(error(errc::limit_exceeded,
                            "{} bytes of JSON are over the {} of json_limits::max_size",
                            text.size(), bounds.max_size));
  }
  // nlohmann would take it for the end, and ignore what follows.
  if (const auto zero = text.find('\0'); zero != std::string_view::npos)
    return json_error(error(errc::bad_syntax, "not JSON").at(zero), "a zero byte");

  json_result<nlohmann::json> root(std::in_place);
  detail::json_builder builder(*root, bounds);
  if (!nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &builder))
    return builder.failure();
  return root;
}

}  // namespace KWIRE_NAMESPACE
