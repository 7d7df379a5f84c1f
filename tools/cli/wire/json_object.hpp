// A JSON object that knows its path, so that each mistake in it can be named.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/json/values.hpp>

#include "common/long_strings.hpp"
#include "wire/line_failure.hpp"

namespace kwire::cli {

/// It borrows the object. A member that is null counts as absent. Mistakes throw `line_failure`.
class json_object {
 public:
  json_object(const nlohmann::json& value, std::string path)
      : value_(value), path_(std::move(path)) {
    if (!value.is_object()) throw line_failure(path_, "must be an object");
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path_of(const char* key) const { return path_ + '.' + key; }

  void allow_only(std::initializer_list<std::string_view> known) const {
    for (const auto& [key, value] : value_.get_ref<const nlohmann::json::object_t&>()) {
      if (std::find(known.begin(), known.end(), key) != known.end()) continue;
      throw line_failure(path_, "has no key \"" + printable(key.substr(0, 80)) + '"');
    }
  }

  [[nodiscard]] const nlohmann::json* find(std::string_view key) const {
    const auto found = value_.find(key);
    return found == value_.end() || found->is_null() ? nullptr : &*found;
  }

  template <class Integer>
  [[nodiscard]] std::optional<Integer> integer(const char* key) const {
    return read(key, read_json_integer<Integer>);
  }
  [[nodiscard]] std::optional<byte_buffer> bytes(const char* key) const {
    return read(key, read_json_bytes);
  }
  [[nodiscard]] std::optional<byte_buffer> text(const char* key) const {
    return read(key, read_json_text);
  }

  /// False if it is absent.
  [[nodiscard]] bool flag(const char* key) const {
    const nlohmann::json* value = find(key);
    if (value == nullptr) return false;
    if (!value->is_boolean()) throw line_failure(path_of(key), "must be true or false");
    return value->get<bool>();
  }

  /// The length of a member that is an array, or zero if it is absent.
  [[nodiscard]] std::size_t count(const char* key) const {
    const nlohmann::json* value = find(key);
    if (value == nullptr) return 0;
    if (!value->is_array()) throw line_failure(path_of(key), "must be an array");
    return value->size();
  }

  /// `index` must be below `count(key)`.
  [[nodiscard]] json_object element(const char* key, std::size_t index) const {
    return {value_.at(key).at(index), path_of(key) + '[' + std::to_string(index) + ']'};
  }

 private:
  template <class Value>
  std::optional<Value> read(const char* key,
                            json_result<Value> (*reader)(const nlohmann::json&)) const {
    const nlohmann::json* value = find(key);
    if (value == nullptr) return std::nullopt;
    json_result<Value> outcome = reader(*value);
    if (!outcome) throw line_failure(path_of(key), outcome.error().message());
    return *std::move(outcome);
  }

  const nlohmann::json& value_;
  std::string path_;
};

}  // namespace kwire::cli
