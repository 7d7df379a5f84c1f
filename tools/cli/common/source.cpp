// Reading files and pipes, and the encodings of text.
#include "common/source.hpp"

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kwire::cli {

namespace {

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
    from_utf16_ = iconv_open("UTF-8", start[0] == '\xff' ? "UTF-16LE" : "UTF-16BE");
    if (reinterpret_cast<std::intptr_t>(*from_utf16_) == -1) {
      throw data_failure(name() + ": cannot convert UTF-16: " + std::strerror(errno));
    }
    file_.consume(2);
  }
}

text_source::~text_source() {
  if (from_utf16_) iconv_close(*from_utf16_);
}

bool text_source::produce(byte_buffer& out) {
  constexpr std::size_t surrogate_pair_size = 4;
  const std::string_view bytes = file_.peek(from_utf16_ ? surrogate_pair_size : 1);
  if (bytes.empty()) return false;
  if (!from_utf16_) {
    out.append(bytes);
    file_.consume(bytes.size());
    return true;
  }

  // iconv stops before a character that is bad or cut off, so the next call starts with that.
  char* from = const_cast<char*>(bytes.data());  // It only reads them.
  std::size_t left = bytes.size();
  std::size_t room = 2 * bytes.size();
  out.resize(out.size() + room);
  char* to = out.data() + out.size() - room;
  iconv(*from_utf16_, &from, &left, &to, &room);
  out.resize(out.size() - room);
  if (left == bytes.size()) {
    throw data_failure(name() + ": starts as UTF-16, but has half a character");
  }
  file_.consume(bytes.size() - left);
  return true;
}

}  // namespace kwire::cli
