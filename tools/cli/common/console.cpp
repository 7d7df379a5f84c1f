// Standard error: escaped messages and the progress bar.
#include "common/console.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <unistd.h>

namespace kwire::cli {

namespace {

/// A message has quotes of its own, and parts that are escaped already.
std::string printable_message(std::string_view text) {
  std::string shown;
  for (std::size_t mark; (mark = text.find_first_of("\"\\")) != std::string_view::npos;) {
    shown += printable(text.substr(0, mark)) + text[mark];
    text.remove_prefix(mark + 1);
  }
  return shown + printable(text);
}

}  // namespace

void console::note(std::string_view text) {
  settle();
  std::fprintf(notes, "kwire: %s\n", printable_message(text).c_str());
}

void console::fault(std::string_view text) {
  set_bad_data();
  note(text);
}

void console::advance(std::uint64_t bytes) {
  work_done_ += bytes;
  if (!wants_bar_ || clock::now() < next_drawing_) return;
  next_drawing_ = clock::now() + std::chrono::milliseconds(100);
  draw_bar();
}

void console::settle() {
  if (bar_is_shown_) std::fputs("\r\x1b[K", stderr);
  bar_is_shown_ = false;
  out.flush();
}

bool console::can_show_bar() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void console::draw_bar() {
  constexpr std::size_t width = 30;
  if (total_work_ == 0) return;
  if (out.is_terminal()) out.flush();
  const double share =
      std::min(1.0, static_cast<double>(work_done_) / static_cast<double>(total_work_));
  std::string bar(static_cast<std::size_t>(share * width), '#');
  bar.resize(width, '.');
  std::fprintf(stderr, "\r[%s] %3.0f%% of %.0f MiB\x1b[K\r", bar.c_str(), share * 100,
               static_cast<double>(total_work_) / (1 << 20));
  bar_is_shown_ = true;
  if (out.is_terminal()) out.erase_line_before_next_write();
}

}  // namespace kwire::cli
