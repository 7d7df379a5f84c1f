// An error that names its file, and the system's reason if there is one.
#pragma once

#include <string>
#include <system_error>
#include <utility>

#include <kwire/core/error.hpp>
#include <kwire/core/result.hpp>
#include <kwire/core/text_stream.hpp>

namespace kwire::inline v1 {

/// An `error` with a path. Its `offset()` is a byte of that file or, if an append is refused, of
/// the batches that were given.
class file_error : public error {
 public:
  file_error(const error& failure, std::string file_path, int number = 0)
      : error(failure), path_(std::move(file_path)), error_number_(number) {}

  /// The file or directory at fault.
  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  /// The `errno` of an errc::io_failure; otherwise 0.
  [[nodiscard]] int error_number() const noexcept { return error_number_; }

  /// Such as `orders-0/00000000000000000000.log: cannot write, at byte 512: File too large`.
  [[nodiscard]] KWIRE_COLD std::string message() const {
    std::string text = path_ + ": " + error::message();
    if (error_number_ != 0) text += ": " + std::generic_category().message(error_number_);
    return text;
  }

  template <detail::text_stream Stream>
  friend Stream& operator<<(Stream& stream, const file_error& failure) {
    return detail::print_to(stream, failure.message());
  }

 private:
  std::string path_;
  int error_number_;
};

/// What every call in `io/` that can fail returns.
template <class T = void>
using file_result = result<T, file_error>;

}  // namespace kwire::inline v1
