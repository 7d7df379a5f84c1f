// kwire's types in `std::format`, and its results as `std::expected`.
//
// Each part exists only where the standard library has what it needs. Both add new definitions and
// change none, so files that include this header link with files that do not.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <version>

#ifdef __cpp_lib_expected
#include <expected>
#endif
#ifdef __cpp_lib_format
#include <format>
#endif

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/topic_partition.hpp>
#include <kwire/core/result.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/messages/api_key.hpp>
#include <kwire/messages/error_code.hpp>
#include <kwire/record/codec.hpp>
#include <kwire/record/validate.hpp>
#include <kwire/schema/api_version.hpp>
#include <kwire/schema/print.hpp>

namespace KWIRE_NAMESPACE {

#ifdef __cpp_lib_expected

/// A result's value or error as a `std::expected`. A temporary's value is moved, and a named one's
/// is copied. What a derived result adds, such as `spare_bytes()`, is left behind.
template <class T, class Error>
[[nodiscard]] constexpr std::expected<T, Error> to_expected(result<T, Error> outcome) {
  using expected = std::expected<T, Error>;
  if (!outcome) return expected(std::unexpect, outcome.error());
  if constexpr (std::is_void_v<T>) {
    return expected();
  } else {
    // Not through `*`, which needs an error type that has a `message()`.
    return expected(std::in_place, detail::result_chain::value_in(std::move(outcome)));
  }
}

#endif

namespace detail {

template <class T, class... Listed>
concept is_among_types = (std::same_as<T, Listed> || ...);

// `bytes_view` is not listed: C++23 formats it as a range, and a formatter would change that.
template <class T>
concept formats_by_to_string =
    message_struct<T> || is_among_types<T, uuid, api_key, error_code, compression_type,
                                        topic_partition, file_name, directory_name>;

template <class T>
concept formats_by_message =
    std::derived_from<T, error> || is_among_types<T, client_error, produce_rejection>;

}  // namespace detail

}  // namespace KWIRE_NAMESPACE

#ifdef __cpp_lib_format

/// Formats as `to_string` does, with the options of a string.
template <kwire::detail::formats_by_to_string T>
struct std::formatter<T, char> : std::formatter<std::string_view> {
  template <class Context>
  auto format(const T& value, Context& context) const {
    return std::formatter<std::string_view>::format(kwire::to_string(value), context);
  }
};

/// Formats an error as its `message()`, with the options of a string.
template <kwire::detail::formats_by_message T>
struct std::formatter<T, char> : std::formatter<std::string_view> {
  template <class Context>
  auto format(const T& failure, Context& context) const {
    return std::formatter<std::string_view>::format(failure.message(), context);
  }
};

/// Formats a version as its number, with the options of an integer.
template <std::same_as<kwire::api_version> T>
struct std::formatter<T, char> : std::formatter<std::int16_t> {
  template <class Context>
  auto format(T version, Context& context) const {
    return std::formatter<std::int16_t>::format(version.value, context);
  }
};

#endif
