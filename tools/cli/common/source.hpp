// Input that is read once, from start to end, so that a pipe does as well as a file.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <iconv.h>

#include <kwire/core/byte_buffer.hpp>

#include "common/console.hpp"

namespace kwire::cli {

/// A source that cannot go on throws `data_failure`, after it has given all the bytes before.
class source {
 public:
  explicit source(std::string name) : name_(std::move(name)) {}
  source(const source&) = delete;
  source& operator=(const source&) = delete;
  virtual ~source() = default;

  [[nodiscard]] const std::string& name() const { return name_; }

  /// The bytes that are ready; empty only at the end. They last until the next call.
  std::string_view peek(std::size_t least = 1);
  void consume(std::size_t count) { start_ += count; }

 protected:
  /// Appends some bytes to `out`, or returns false at the end.
  virtual bool produce(byte_buffer& out) = 0;

 private:
  std::string name_;
  byte_buffer ready_;
  std::size_t start_ = 0;
  bool has_ended_ = false;
};

/// A path, or `-` for standard input. It moves the progress bar.
class file_source final : public source {
 public:
  file_source(const std::string& path, console& screen);
  ~file_source() override;

 private:
  bool produce(byte_buffer& out) override;

  console& screen_;
  int descriptor_;
  bool may_block_ = true;
};

/// Text as UTF-8 without a byte order mark. Windows also saves it as UTF-16, with one.
class text_source final : public source {
 public:
  explicit text_source(source& file);
  ~text_source() override;

 private:
  bool produce(byte_buffer& out) override;

  source& file_;
  std::optional<iconv_t> from_utf16_;
};

}  // namespace kwire::cli
