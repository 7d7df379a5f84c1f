// Bytes as people paste them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/source.hpp"

namespace kwire::cli {

enum class pasted_form {
  hex,        ///< `0012`, `00 12`, `00:12`, `0x0012`, `\x00\x12`
  list,       ///< `[0, 18, -1]`, `{0x00, 0x12}`
  base64,     ///< Either alphabet.
  xxd,        ///< `00000000: 0012 0000  ....`
  byte_dump,  ///< `00000000  00 12 00 00  |....|`, as hexdump -C, od -tx1 and Wireshark print
  word_dump,  ///< `0000000 1200 0000`, as hexdump and od print by default. It is refused.
};

/// Tells the form from the start of the text, and then streams.
class pasted_source final : public source {
 public:
  /// A body may start with any byte, whereas a frame starts with a small size.
  explicit pasted_source(source& file, bool is_body = false);

  /// Whether lines of the other direction were left out since the last call. Wireshark indents
  /// them in the dump of a whole stream.
  bool take_skipped_answers() { return std::exchange(has_skipped_answers_, false); }

 private:
  bool produce(byte_buffer& out) override;

  bool read_words(byte_buffer& out);
  void take_symbol(byte_buffer& out, char symbol);
  [[nodiscard]] bool is_separator(char symbol) const;
  void end_word(byte_buffer& out);
  void put_hex(byte_buffer& out, std::string_view digits) const;
  void put_list_item(byte_buffer& out, std::string_view item) const;

  bool read_dump_line(byte_buffer& out);
  bool is_answer(std::string_view line);
  void put_dump_line(byte_buffer& out, std::string_view line);
  void read_row(std::string_view columns);

  [[noreturn]] void fail(const std::string& cause) const;

  text_source text_;
  pasted_form form_;
  std::uint64_t line_ = 1;
  std::optional<std::string> failure_;  // Held back until the bytes before it have been taken.

  std::string word_;
  bool is_in_comment_ = false;
  bool is_outside_braces_ = false;

  std::optional<std::uint64_t> next_offset_;
  byte_buffer last_row_;
  bool repeats_last_row_ = false;
  int offset_base_ = 16;
  std::optional<std::size_t> last_indent_;
  std::optional<std::size_t> answer_indent_;
  bool has_skipped_answers_ = false;
};

}  // namespace kwire::cli
