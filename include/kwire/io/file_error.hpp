// An error that names its file, and the system's reason if there is one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <system_error>
#include <utility>

#include <kwire/core/detail/text_stream.hpp>
#include <kwire/core/error.hpp>
#include <kwire/core/result.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// A copy of `text` that is never freed, and that equal texts share. Null if all the copies
/// together would pass `max_bytes`.
KWIRE_COLD inline const char* keep_for_ever(const std::string& text, std::size_t max_bytes) {
  struct kept_texts {
    std::mutex mutex;
    std::set<std::string> texts;
    std::size_t bytes = 0;
  };
  static auto* const kept = new kept_texts;
  const std::lock_guard lock(kept->mutex);
  if (!kept->texts.contains(text)) {
    if (kept->bytes + text.size() > max_bytes) return nullptr;
    kept->bytes += text.size();
  }
  return kept->texts.insert(text).first->c_str();
}

}  // namespace detail

/// An `error` with a path. Its `offset()` is a byte of that file or, if an append is refused, of
/// the batches that were given. Copied into an `error` or a `result<>`, it keeps its `message()`.
class file_error : public error {
 public:
  /// Places `failure` in a file. `number` is the system's `errno`, or 0 for none.
  file_error(const error& failure, std::string file_path, int number = 0)
      : error(failure), path_(std::move(file_path)), error_number_(number) {}

  /// The file or directory at fault. It lives as long as this error.
  [[nodiscard]] const std::string& path() const noexcept { return path_; }

  /// The `errno` of an errc::io_failure; otherwise 0.
  [[nodiscard]] int error_number() const noexcept { return error_number_; }

  /// The path, the cause and the system's reason, such as
  /// `orders-0/00000000000000000000.log: cannot write, at byte 512: File too large`.
  [[nodiscard]] KWIRE_COLD std::string message() const {
    return path_ + ": " + error::message() + reason();
  }

  /// Prints `message()`.
  template <detail::text_stream Stream>
  friend Stream& operator<<(Stream& stream, const file_error& failure) {
    return detail::print_to(stream, failure.message());
  }

 private:
  friend class error;

  [[nodiscard]] std::string reason() const {
    return error_number_ == 0 ? "" : ": " + std::generic_category().message(error_number_);
  }

  /// An `error` owns nothing, so its words have to live for ever. Paths are without number, and
  /// are left out once they have filled their room.
  [[nodiscard]] KWIRE_COLD error as_error() const {
    constexpr std::size_t room_for_paths = std::size_t{4} << 20;
    const auto words = [this](const std::string& before) {
      return std::string(cause_) + '\0' + before + '\0' + reason();
    };
    error plain = static_cast<const error&>(*this);
    plain.cause_ = detail::keep_for_ever(words(path_.c_str() + std::string(": ")), room_for_paths);
    if (plain.cause_ == nullptr) plain.cause_ = detail::keep_for_ever(words(""), SIZE_MAX);
    plain.names_file_ = true;
    return plain;
  }

  std::string path_;
  int error_number_;
};

/// What every call in `io/` that can fail returns.
template <class T = void>
using file_result = result<T, file_error>;

}  // namespace KWIRE_NAMESPACE
