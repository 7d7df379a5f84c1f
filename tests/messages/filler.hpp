// Fills a message with seeded values through the public field visitor, for Kafka to read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include <kwire/schema/codec.hpp>

namespace kwire::test {

class filler {
 public:
  filler(const struct_info& message, api_version version, std::uint64_t seed);

  template <message_struct Struct>
  void fill_fields(Struct& value) {
    for_each_field(value, *this);
    fill_unknown_tags(value.unknown_tags);
  }

  template <class T>
  void operator()(const field_info& field, T& member) {
    if (!keeps_default(field)) fill(field, member);
  }

 private:
  template <class T>
  void fill(const field_info& field, T& value) {
    if constexpr (detail::optional_member<T>) {
      wants_null(field) ? value.reset() : fill(field, detail::engage(value));
    } else if constexpr (message_struct<T>) {
      fill_fields(value);
    } else if constexpr (std::is_enum_v<T> || (std::is_integral_v<T> && !std::is_same_v<T, bool>)) {
      value = static_cast<T>(integer(sizeof(T)));
    } else if constexpr (detail::array_member<T>) {
      value.resize(count(field));
      for (auto& element : value) fill(field, element);
    } else {
      fill_single(field, value);
    }
  }

  void fill_single(const field_info& field, bool& flag);
  void fill_single(const field_info& field, double& real);
  void fill_single(const field_info& field, uuid& id);
  void fill_single(const field_info& field, std::string& bytes);
  void fill_unknown_tags(std::vector<unknown_tag>& tags);

  bool keeps_default(const field_info& field);
  bool wants_null(const field_info& field);
  std::size_t count(const field_info& field);
  std::size_t length();
  std::string random_bytes();
  std::int64_t integer(std::size_t bytes);
  std::size_t below(std::size_t bound) { return static_cast<std::size_t>(random_() % bound); }

  api_version version_;
  bool flexible_;
  std::mt19937_64 random_;
};

}  // namespace kwire::test
