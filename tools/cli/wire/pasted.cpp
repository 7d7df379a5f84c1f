// Telling the pasted forms apart, and reading each.
#include "wire/pasted.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <kwire/core/base64.hpp>

namespace kwire::cli {

namespace {

constexpr std::size_t sample_size = 4096;
constexpr std::size_t longest_word = 4096;  // Longer ones are read in parts. A multiple of 4.
constexpr std::string_view hex_symbols = "0123456789abcdefABCDEF";
/// With the bytes of a no-break space, which web pages put in what is copied from them.
constexpr std::string_view blanks = " \t\r\n\f\v\xc2\xa0";

bool is_among(char symbol, std::string_view symbols) {
  return symbols.find(symbol) != std::string_view::npos;
}

std::string_view without_leading(std::string_view text, std::string_view symbols) {
  return text.substr(std::min(text.find_first_not_of(symbols), text.size()));
}

std::string_view leading(std::string_view text, std::string_view symbols) {
  return text.substr(0, text.find_first_not_of(symbols));
}

bool remove_hex_prefix(std::string_view& word) {
  const bool has_prefix = word.starts_with("0x") || word.starts_with("0X");
  if (has_prefix) word.remove_prefix(2);
  return has_prefix;
}

template <class Integer>
std::optional<Integer> whole_number(std::string_view text, int base) {
  Integer number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (problem != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string quoted_word(std::string_view word) {
  constexpr std::size_t shown = 24;
  return '"' + printable(word.substr(0, shown)) + (word.size() > shown ? "...\"" : "\"");
}

/// Drops the blank lines and the comments at the start.
std::string_view first_content(std::string_view text) {
  for (;; text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()))) {
    text = without_leading(text, blanks);
    if (!text.starts_with('#') && !text.starts_with("//")) return text;
  }
}

std::optional<pasted_form> dump_form(std::string_view text) {
  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  remove_hex_prefix(line);
  const std::string_view offset = leading(line, hex_symbols);
  line.remove_prefix(offset.size());
  if (offset.size() < 4) return std::nullopt;
  if (line.starts_with(": ") || line.starts_with(":\t")) return pasted_form::xxd;
  const bool starts_at_zero = without_leading(offset, "0").empty() && line.starts_with("  ");
  const bool has_bytes = leading(without_leading(line, blanks), hex_symbols).size() == 2;
  if (has_bytes && (starts_at_zero || is_among('|', line))) return pasted_form::byte_dump;
  return std::nullopt;
}

struct od_layout {
  pasted_form form;
  int offset_base;
};

/// `od` and plain `hexdump` set nothing but a space between an offset and its bytes, so the second
/// line has to tell: its offset is the number of bytes in the first, in some base.
std::optional<od_layout> od_layout_of(std::string_view text) {
  const std::size_t line_size = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view offset = leading(text, "0");
  const std::string_view line = text.substr(offset.size(), line_size - offset.size());
  if (offset.size() < 6 || !line.starts_with(' ')) return std::nullopt;
  const std::string_view columns = line.substr(0, line.find('>'));
  const std::size_t group_size = leading(without_leading(columns, blanks), hex_symbols).size();
  const pasted_form form = group_size == 2 ? pasted_form::byte_dump : pasted_form::word_dump;

  const std::string_view second = without_leading(text.substr(line_size), blanks);
  const std::string_view next_offset = leading(second, hex_symbols);
  const auto is_digit = [](char symbol) { return is_among(symbol, hex_symbols); };
  const auto row_size = static_cast<std::uint64_t>(std::ranges::count_if(columns, is_digit)) / 2;
  // Only octal and decimal offsets have seven digits, which no plain hex has either.
  const bool is_od_width = offset.size() == 7;
  for (const int base : {16, 8, 10}) {
    const bool follows = next_offset.size() == offset.size() && row_size > 0 &&
                         whole_number<std::uint64_t>(next_offset, base) == row_size;
    if (follows && (base == 16 || is_od_width)) return od_layout{form, base};
  }
  if (is_od_width) return od_layout{form, 8};
  if (second.starts_with('*') || line.ends_with('<')) return od_layout{form, 16};
  return std::nullopt;
}

/// Whether `text` is how a dump shows `row` beside its hex. Tools differ in all but these symbols.
bool is_text_of_row(std::string_view text, std::string_view row) {
  const auto letters_and_digits = [](std::string_view all) {
    std::string kept;
    for (const char symbol : all) {
      if (std::isalnum(static_cast<unsigned char>(symbol)) != 0) kept += symbol;
    }
    return kept;
  };
  constexpr std::size_t most_padding = 8;
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  return text.size() <= row.size() + most_padding &&
         letters_and_digits(text) == letters_and_digits(row);
}

/// A frame starts with a small size, so its base64 starts with a letter and its hex with a digit.
bool is_base64(std::string_view text) {
  text = without_leading(text, "\"'`");
  if (text.empty() || std::isalpha(static_cast<unsigned char>(text[0])) == 0) return false;
  const std::string_view word = text.substr(0, text.find_first_of(blanks));
  if (word.find_first_of(":,\\[(") != std::string_view::npos) return false;
  const bool could_be_hex = without_leading(word, hex_symbols).empty();
  return !could_be_hex || (word.starts_with("AA") && word.size() > 2);
}

/// As in a C or Java declaration. A brace after a comment's start does not count.
bool has_braces(std::string_view text) {
  return text.find('{') < std::min(text.find('#'), text.find("//"));
}

pasted_form form_of_text(std::string_view sample) {
  std::string_view text = first_content(sample);
  if (const auto dump = dump_form(text)) return *dump;
  if (has_braces(text)) return pasted_form::list;
  if (is_base64(text)) return pasted_form::base64;
  text = without_leading(text, std::string(blanks) + "[(\"'`");
  if (text.starts_with("byte)") || text.starts_with('-')) return pasted_form::list;
  if (remove_hex_prefix(text)) return is_among(',', text) ? pasted_form::list : pasted_form::hex;
  return leading(text, hex_symbols).size() == 1 ? pasted_form::list : pasted_form::hex;
}

/// The first byte of a body tells nothing, so all of the sample has to.
pasted_form form_of_body(std::string_view sample) {
  const auto has_only = [](std::string_view text, const std::string& symbols) {
    return text.find_first_not_of(symbols) == std::string_view::npos;
  };
  const std::string around = "\r\n\"'`";
  const std::string hex(hex_symbols);
  const std::string_view text = sample.substr(0, sample.find_last_not_of(blanks) + 1);
  const std::string base64 = hex + "ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ+/-_=";
  if (has_only(text, base64 + around) && !has_only(text, hex + "xX-" + around))
    return pasted_form::base64;

  const std::string digits = "0123456789";
  if (is_among(',', text) && has_only(text, digits + "-,[]()" + std::string(blanks))) {
    std::string_view rest = text;
    while (!(rest = rest.substr(std::min(rest.find_first_of(digits), rest.size()))).empty()) {
      const std::size_t item_size = leading(rest, digits).size();
      if (item_size % 2 != 0) return pasted_form::list;
      rest.remove_prefix(item_size);
    }
    if (is_among('[', text) || is_among('-', text)) return pasted_form::list;
  }
  return form_of_text(sample);
}

}  // namespace

pasted_source::pasted_source(source& file, bool is_body)
    : source(file.name()),
      text_(file),
      form_((is_body ? form_of_body : form_of_text)(text_.peek(sample_size))) {
  is_outside_braces_ = form_ == pasted_form::list && has_braces(first_content(text_.peek()));
  const std::string_view sample = text_.peek().substr(0, sample_size);
  if (const auto layout = od_layout_of(first_content(sample))) {
    form_ = layout->form;
    offset_base_ = layout->offset_base;
  }
}

void pasted_source::fail(const std::string& cause) const {
  throw data_failure(name() + ": line " + std::to_string(line_) + ": " + cause);
}

bool pasted_source::produce(byte_buffer& out) {
  if (failure_) throw data_failure(*failure_);
  if (form_ == pasted_form::word_dump) {
    throw data_failure(name() +
                       ": this dump shows words, in the byte order of some machine; make " +
                       "one of bytes, with hexdump -C, od -tx1 or xxd");
  }
  try {
    const bool is_dump = form_ == pasted_form::xxd || form_ == pasted_form::byte_dump;
    return is_dump ? read_dump_line(out) : read_words(out);
  } catch (const data_failure& failure) {
    failure_ = failure.what();
    return true;
  }
}

bool pasted_source::read_words(byte_buffer& out) {
  const std::string_view piece = text_.peek();
  text_.consume(piece.size());
  for (const char symbol : piece) take_symbol(out, symbol);
  if (!piece.empty()) return true;
  end_word(out);
  if (form_ == pasted_form::base64 && !decode_base64(out, word_)) fail("base64 ends inside a byte");
  return false;
}

bool pasted_source::is_separator(char symbol) const {
  if (std::isalnum(static_cast<unsigned char>(symbol)) != 0) return false;
  if (is_among(symbol, blanks) || is_among(symbol, "\"'`")) return true;
  if (form_ == pasted_form::base64) return false;
  return is_among(symbol, ",;:[]()\\") || (symbol == '-' && form_ == pasted_form::hex);
}

void pasted_source::take_symbol(byte_buffer& out, char symbol) {
  if (symbol == '\n' || symbol == '\r') {
    end_word(out);
    is_in_comment_ = false;
    line_ += symbol == '\n' ? 1 : 0;
  } else if (is_in_comment_) {
    return;
  } else if (symbol == '#' || (symbol == '/' && form_ != pasted_form::base64)) {
    end_word(out);
    is_in_comment_ = true;
  } else if (form_ == pasted_form::list && (symbol == '{' || symbol == '}')) {
    end_word(out);
    is_outside_braces_ = symbol == '}';
  } else if (is_separator(symbol)) {
    end_word(out);
  } else if (!is_outside_braces_) {
    if (word_.size() == longest_word) end_word(out);
    word_ += symbol;
    if (symbol == '=' && word_.size() % 4 == 0) end_word(out);
  }
}

void pasted_source::end_word(byte_buffer& out) {
  std::string_view word = word_;
  if (form_ == pasted_form::base64) {
    // A line may end anywhere, so the digits of an unfinished group wait for the next.
    const std::size_t whole = word.size() / 4 * 4;
    if (const auto read = decode_base64(out, word.substr(0, whole)); !read) {
      const auto at = static_cast<std::size_t>(read.error().offset().value_or(0));
      decode_base64(out, word.substr(0, at / 4 * 4)).value();
      fail("expected base64, but found " + quoted_word(word.substr(at)));
    }
    word_.erase(0, whole);
    return;
  }
  if (word.empty()) return;
  if (form_ == pasted_form::list) {
    put_list_item(out, word);
  } else if (remove_hex_prefix(word) && word.size() == 1) {
    put_list_item(out, word_);
  } else {
    put_hex(out, word.starts_with('x') ? word.substr(1) : word);
  }
  word_.clear();
}

void pasted_source::put_hex(byte_buffer& out, std::string_view digits) const {
  for (std::string_view rest = digits; !rest.empty(); rest.remove_prefix(2)) {
    const auto byte = whole_number<std::uint8_t>(rest.substr(0, 2), 16);
    if (!byte) fail("expected hex digits, but found " + quoted_word(rest));
    if (rest.size() == 1) fail(quoted_word(digits) + " has an odd number of hex digits");
    const auto symbol = static_cast<char>(*byte);
    out.append({&symbol, 1});
  }
}

void pasted_source::put_list_item(byte_buffer& out, std::string_view item) const {
  if (item == "byte") return;  // Java's cast.
  std::string_view digits = item;
  const bool is_negative = digits.starts_with('-');
  digits.remove_prefix(is_negative ? 1 : 0);
  const bool is_hex = remove_hex_prefix(digits);
  if (is_hex && !is_negative && digits.size() > 2) return put_hex(out, digits);

  const auto number = whole_number<std::uint8_t>(digits, is_hex ? 16 : 10);
  const bool is_padded = !is_hex && digits.size() > 1 && digits.starts_with('0');
  if (!number || is_padded || (is_negative && *number > 128))
    fail("expected a byte from -128 to 255, or 0x and hex digits, but found " + quoted_word(item));
  const auto symbol = static_cast<char>(is_negative ? -*number : *number);
  out.append({&symbol, 1});
}

bool pasted_source::read_dump_line(byte_buffer& out) {
  const std::string_view text = text_.peek(sample_size).substr(0, sample_size);
  if (text.empty()) {
    if (repeats_last_row_) fail("the dump ends in *, with no offset after it");
    return false;
  }
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (line.size() == sample_size) fail("the line is too long for a hex dump");

  const std::string_view content = first_content(line);
  if (content.starts_with('*')) {
    if (last_row_.empty()) fail("* has no line before it to repeat");
    repeats_last_row_ = true;
  } else if (!content.empty() && !is_answer(line)) {
    put_dump_line(out, content);
    if (repeats_last_row_) return true;  // This line is read again, until its offset is reached.
  }
  if (text.substr(line.size()).starts_with('\n')) ++line_;
  text_.consume(std::min(line.size() + 1, text.size()));
  return true;
}

/// The first answer counts from zero again, further in than the line before it.
bool pasted_source::is_answer(std::string_view line) {
  const std::string_view margin = leading(line, blanks);
  const std::string_view offset = leading(line.substr(margin.size()), hex_symbols);
  const bool is_deeper = last_indent_ && margin.size() > *last_indent_ &&
                         (margin.size() >= *last_indent_ + 4 || margin.ends_with('\t'));
  if (!answer_indent_ && is_deeper && !offset.empty() && leading(offset, "0") == offset) {
    answer_indent_ = margin.size();
  }
  last_indent_ = margin.size();
  if (answer_indent_ != margin.size()) return false;
  has_skipped_answers_ = true;
  return true;
}

void pasted_source::put_dump_line(byte_buffer& out, std::string_view line) {
  remove_hex_prefix(line);
  const std::string_view offset_text = leading(line, hex_symbols);
  const auto offset = whole_number<std::uint64_t>(offset_text, offset_base_);
  std::string_view rest = line.substr(offset_text.size());
  const bool is_whole_word = rest.empty() || rest[0] == ':' || is_among(rest[0], blanks);
  if (!offset || !is_whole_word) fail("expected an offset, but found " + quoted_word(line));

  if (repeats_last_row_ && *offset > *next_offset_) {
    *next_offset_ += last_row_.size();
    return out.append(last_row_);
  }
  // Dumps may follow each other, and each counts from zero.
  if (next_offset_ && *offset != *next_offset_ && (*offset != 0 || repeats_last_row_))
    fail("offset " + quoted_word(offset_text) + " does not follow from the lines before it");
  repeats_last_row_ = false;

  read_row(without_leading(without_leading(rest, ":"), blanks));
  out.append(last_row_);
  next_offset_ = *offset + last_row_.size();
}

/// The column of text is set off by a mark, or by a wider gap than any between bytes. In some of
/// Wireshark's dumps it is known only by what it says.
void pasted_source::read_row(std::string_view columns) {
  constexpr std::size_t usual_row_size = 16;
  const std::string_view wide_gap = form_ == pasted_form::xxd ? "  " : "   ";
  const std::string group_ends = std::string(blanks) + '|';
  last_row_.clear();
  for (std::string_view gap; !columns.empty() && !is_among(columns[0], "|>");) {
    const std::string_view group = columns.substr(0, columns.find_first_of(group_ends));
    const bool is_byte = group.size() == 2 && leading(group, hex_symbols) == group;
    const bool is_row_full = last_row_.size() == usual_row_size && columns.size() > usual_row_size;
    const bool may_be_text = !gap.empty() && (gap.size() > 1 || !is_byte || is_row_full);
    if (may_be_text && is_text_of_row(columns, last_row_.view())) return;
    put_hex(last_row_, group);
    gap = leading(columns.substr(group.size()), blanks);
    if (gap.find(wide_gap) != std::string_view::npos) return;
    columns.remove_prefix(group.size() + gap.size());
  }
}

}  // namespace kwire::cli
