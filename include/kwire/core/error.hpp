// What went wrong, and where. These are kwire's own errors; Kafka's are `error_code`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include <kwire/core/config.hpp>
#include <kwire/core/detail/decimal.hpp>
#include <kwire/core/detail/text_stream.hpp>

namespace KWIRE_NAMESPACE {

/// The kind of an error, to switch on. Later releases add values, so keep a `default` case.
enum class errc : std::uint8_t {
  need_more_bytes = 1,  ///< Nothing is wrong yet: the input stops before the item does.
  truncated,            ///< Input that should be whole ends inside a field.
  bad_length,           ///< A length is negative, too long, or at odds with its contents.
  bad_count,            ///< A count is negative, or more than the bytes left could hold.
  bad_varint,           ///< A varint runs past its longest form.
  bad_tag,              ///< A tagged field is repeated, or not valid in this version.
  bad_value,            ///< A field or an argument holds something that it may not.
  bad_magic,            ///< A record format that Kafka does not have, or that is not wanted here.
  bad_checksum,         ///< A CRC does not match its bytes.
  bad_compression,      ///< A codec could not read or write its stream.
  bad_syntax,           ///< Text does not follow its format.
  unexpected_null,      ///< A field is null in a version that does not allow it.
  not_in_version,       ///< A field is set that this version cannot carry.
  unsupported_version,  ///< The version is unknown to kwire, to the caller or to the peer.
  unsupported_api,      ///< The API is unknown to kwire, to the caller or to the peer.
  unexpected_response,  ///< A response answers no request that is waiting.
  refused,              ///< The peer answered with an error code.
  missing_codec,        ///< Records are compressed with a codec that the caller did not give.
  limit_exceeded,       ///< One of the caller's `limits`, or a limit of the format.
  output_too_small,     ///< The output span cannot hold the result.
  io_failure,           ///< A call to the operating system failed.
};

/// A string literal. An error points at its text, so the text has to live for ever.
class static_text {
 public:
  /// Takes a literal. Any text that is not a constant fails to compile.
  consteval static_text(const char* literal) noexcept : text_(literal) {}
  /// The literal, which lives for ever.
  [[nodiscard]] constexpr const char* c_str() const noexcept { return text_; }

 private:
  const char* text_;
};

class file_error;

namespace detail {

/// Lets a header take a `file_error` without including it.
template <class T>
concept is_file_error = std::is_same_v<T, file_error>;

}  // namespace detail

/// A cause, a byte offset and a field. It allocates nothing until it is printed.
class error {
 public:
  /// Makes an error with no offset or field. Each `{}` in `cause` stands for the next of the two
  /// numbers.
  template <class First = int, class Second = int>
  constexpr error(errc kind, static_text cause, First first = 0, Second second = 0) noexcept
      : cause_(cause.c_str()),
        numbers_{static_cast<std::int64_t>(first), static_cast<std::int64_t>(second)},
        code_(kind) {}

  /// Copies a `file_error`. The copy's `message()` keeps the path and the system's reason.
  template <detail::is_file_error FileError>
  error(const FileError& failure) : error(failure.as_error()) {}

  /// The kind of fault. Switch on this, and not on the text, which may be reworded.
  [[nodiscard]] constexpr errc code() const noexcept { return code_; }

  /// Where the fault is, counted from the start of the bytes that the failing call was given.
  /// Nothing if no byte is at fault.
  [[nodiscard]] constexpr std::optional<std::uint64_t> offset() const noexcept {
    if (offset_ == no_offset) return std::nullopt;
    return offset_;
  }

  /// The path of the field, such as `topics[3].partitions`; empty if no field is at fault.
  [[nodiscard]] KWIRE_COLD std::string field() const {
    std::string path;
    for (std::size_t level = depth_; level-- > 0;) {
      if (!path.empty()) path += '.';
      path += names_[level];
      if (indexes_[level] == no_index) continue;
      path += '[';
      path += detail::decimal(indexes_[level]).text();
      path += ']';
    }
    return path;
  }

  /// What is wrong, without the place, such as `count 900 exceeds the 12 bytes left`.
  [[nodiscard]] KWIRE_COLD std::string cause() const {
    std::string text;
    std::size_t used = 0;
    for (const char* next = cause_; *next != '\0'; ++next) {
      if (next[0] == '{' && next[1] == '}' && used < 2) {
        text += detail::decimal(numbers_[used++]).text();
        ++next;
      } else {
        text += *next;
      }
    }
    return text;
  }

  /// The field, the cause and the offset in one line, such as
  /// `topics[3].partitions: count 900 exceeds the 12 bytes left, at byte 871`.
  [[nodiscard]] KWIRE_COLD std::string message() const {
    if (!names_file_) return message_in_file();
    const char* const before = cause_ + std::string_view(cause_).size() + 1;
    const char* const after = before + std::string_view(before).size() + 1;
    return before + message_in_file() + after;
  }

  /// This error, placed at a byte.
  [[nodiscard]] constexpr error at(std::uint64_t byte) const noexcept {
    error placed = *this;
    placed.offset_ = byte;
    return placed;
  }

  /// This error, for input that starts `bytes` earlier than the input it was found in.
  [[nodiscard]] constexpr error shifted_by(std::uint64_t bytes) const noexcept {
    return offset_ == no_offset ? *this : at(offset_ + bytes);
  }

  /// This error, with a field put in front of its path. `name` must live for ever.
  /// An `index` that is not negative names an element of that field.
  [[nodiscard]] constexpr error in(const char* name, std::int64_t index = no_index) const noexcept {
    error nested = *this;
    if (depth_ == max_depth) return nested;
    nested.names_[depth_] = name;
    nested.indexes_[depth_] = index < 0 ? no_index : static_cast<std::int32_t>(index);
    ++nested.depth_;
    return nested;
  }

  /// Prints `message()`.
  template <detail::text_stream Stream>
  friend Stream& operator<<(Stream& stream, const error& failure) {
    return detail::print_to(stream, failure.message());
  }

 private:
  friend class file_error;

  [[nodiscard]] KWIRE_COLD std::string message_in_file() const {
    std::string text = field();
    if (!text.empty()) text += ": ";
    text += cause();
    if (offset_ == no_offset) return text;
    text += ", at byte ";
    text += detail::decimal(static_cast<std::int64_t>(offset_)).text();
    return text;
  }

  static constexpr std::size_t max_depth = 7;  // No schema nests deeper.
  static constexpr std::uint64_t no_offset = UINT64_MAX;
  static constexpr std::int32_t no_index = -1;

  const char* cause_;
  std::int64_t numbers_[2];
  std::uint64_t offset_ = no_offset;
  const char* names_[max_depth] = {};  // Innermost first, as an error travels outwards.
  std::int32_t indexes_[max_depth] = {};
  std::uint8_t depth_ = 0;
  // If so, two more strings follow the one at `cause_`: what goes before the message, and after.
  bool names_file_ = false;
  errc code_;
};

}  // namespace KWIRE_NAMESPACE
