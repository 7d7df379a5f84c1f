// An error that can quote the JSON it is about.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <kwire/core/result.hpp>
#include <kwire/schema/print.hpp>

namespace KWIRE_NAMESPACE {

/// An error that can quote the JSON it is about. Paths are spelled in JSON keys. As a plain `error`
/// it keeps all but the quotation.
class json_error : public error {
 public:
  /// Adds `quotation` to an error. It ends the message, after a colon.
  json_error(const error& failure, std::string quotation = {}) noexcept
      : error(failure), quotation_(std::move(quotation)) {}

  /// The path, the cause and the quotation in one line, such as
  /// `topics[0]: has no such field: "nmae"`.
  [[nodiscard]] std::string message() const { return with_quotation(error::message()); }
  /// What is wrong, with the quotation but without the place.
  [[nodiscard]] std::string cause() const { return with_quotation(error::cause()); }

  /// This error and its quotation, with a key put in front of its path. `name` must live for ever.
  [[nodiscard]] json_error in(const char* name, std::int64_t index = -1) const {
    return {error::in(name, index), quotation_};
  }

  /// Prints `message()`.
  template <class Stream>
    requires requires(Stream& stream) { stream.put('x'); }
  friend Stream& operator<<(Stream& stream, const json_error& failure) {
    stream << failure.message();
    return stream;
  }

 private:
  [[nodiscard]] std::string with_quotation(const std::string& text) const {
    return quotation_.empty() ? text : text + ": " + quotation_;
  }

  std::string quotation_;
};

/// What every call that reads JSON returns.
template <class T = void>
using json_result = result<T, json_error>;

namespace detail {

/// Short, and safe to put in a log.
inline std::string quoted_key(std::string_view key) {
  std::string text;
  print_quoted(text, key.substr(0, 80));
  return text;
}

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
