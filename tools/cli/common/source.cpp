// Reading files and pipes, and the encodings of text.
#include "common/source.hpp"

#include <cerrno>
#include <cstring>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kwire::cli {

namespace {

void append_utf8(byte_buffer& out, char32_t code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr char32_t lead_marks[] = {0, 0xc0, 0xe0, 0xf0};
  char bytes[4] = {};
  for (int i = more; i > 0; --i, code >>= 6) bytes[i] = static_cast<char>(0x80 | (code & 0x3f));
  bytes[0] = static_cast<char>(lead_marks[more] | code);
  out.append({bytes, static_cast<std::size_t>(more) + 1});
}

/// For a read that failed. Whoever shares a pipe or a terminal may have made it non-blocking.
bool can_read_again(int descriptor) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd readable{.fd = descriptor, .events = POLLIN, .revents = 0};
  return poll(&readable, 1, -1) >= 0 || errno == EINTR;
}

}  // namespace

std::string_view source::peek(std::size_t least) {
  while (ready_.size() - start_ < least && !has_ended_) {
    ready_.erase_front(std::exchange(start_, 0));
    has_ended_ = !produce(ready_);
  }
  return ready_.view().substr(start_);
}

file_source::file_source(const std::string& path, console& screen)
    : source(path == "-" ? "standard input" : path),
      screen_(screen),
      descriptor_(path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY)) {
  if (descriptor_ < 0) throw data_failure(name() + ": " + std::strerror(errno));
  struct stat facts = {};
  if (fstat(descriptor_, &facts) != 0 || !S_ISREG(facts.st_mode)) return;
  may_block_ = false;
  screen_.expect_work(static_cast<std::uint64_t>(facts.st_size));
}

file_source::~file_source() {
  if (descriptor_ != STDIN_FILENO) close(descriptor_);
}

bool file_source::produce(byte_buffer& out) {
  constexpr std::size_t piece_size = std::size_t{64} << 10;
  if (may_block_) screen_.out.flush();  // Whoever watches a live stream sees each line at once.
  const std::size_t start = out.size();
  out.resize(start + piece_size);
  ssize_t count = 0;
  do {
    count = read(descriptor_, out.data() + start, piece_size);
  } while (count < 0 && can_read_again(descriptor_));
  out.resize(start + (count < 0 ? 0 : static_cast<std::size_t>(count)));
  if (count < 0) throw data_failure(name() + ": " + std::strerror(errno));
  screen_.advance(static_cast<std::uint64_t>(count));
  return count > 0;
}

text_source::text_source(source& file) : source(file.name()), file_(file) {
  const std::string_view start = file_.peek(3);
  if (start.starts_with("\xef\xbb\xbf")) {
    file_.consume(3);
  } else if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    encoding_ = start[0] == '\xff' ? encoding::utf16_little : encoding::utf16_big;
    file_.consume(2);
  }
}

char32_t text_source::unit_at(std::string_view bytes, std::size_t index) const {
  const std::size_t high = encoding_ == encoding::utf16_big ? index : index + 1;
  const auto byte_at = [&](std::size_t i) -> char32_t {
    return static_cast<unsigned char>(bytes[i]);
  };
  return byte_at(high) << 8 | byte_at(high ^ 1);
}

bool text_source::produce(byte_buffer& out) {
  const std::string_view bytes = file_.peek(encoding_ == encoding::utf8 ? 1 : 4);
  if (bytes.empty()) return false;
  if (encoding_ == encoding::utf8) {
    out.append(bytes);
    file_.consume(bytes.size());
    return true;
  }

  std::size_t used = 0;
  while (bytes.size() - used >= 2) {
    char32_t code = unit_at(bytes, used);
    if ((code & 0xf800) == 0xd800) {
      const char32_t low = bytes.size() - used >= 4 ? unit_at(bytes, used + 2) : 0;
      if (code >= 0xdc00 || (low & 0xfc00) != 0xdc00) break;
      code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
      used += 2;
    }
    append_utf8(out, code);
    used += 2;
  }
  if (used == 0) throw data_failure(name() + ": starts as UTF-16, but has half a character");
  file_.consume(used);
  return true;
}

}  // namespace kwire::cli
