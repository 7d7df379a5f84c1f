// Copies the end of a file beside it, and leaves no part of a copy behind.
#include "disk/kept_bytes.hpp"

#include <filesystem>

#include <kwire/io/file.hpp>

#include "disk/folders.hpp"

namespace kwire::cli {

std::string name_for_cut_bytes(const std::string& path, std::uint64_t position) {
  const std::string stem = path + ".cut-at-" + std::to_string(position);
  std::string name = stem;
  for (int copy = 2; std::filesystem::exists(name); ++copy) {
    name = stem + '.' + std::to_string(copy);
  }
  return name;
}

kept_bytes::~kept_bytes() {
  for (const std::string& path : made_) static_cast<void>(::unlink(path.c_str()));
}

void kept_bytes::add(const std::string& path, std::uint64_t position) {
  const file source = value_of(file::open(path));
  const file copy =
      value_of(file::open(name_for_cut_bytes(path, position), O_WRONLY | O_CREAT | O_EXCL));
  made_.push_back(copy.path());
  std::error_code has_no_modes;
  std::filesystem::permissions(copy.path(), std::filesystem::status(path).permissions(),
                               has_no_modes);
  byte_buffer piece;
  piece.resize(std::size_t{1} << 20);
  std::uint64_t done = 0;
  while (const std::size_t size = value_of(source.read_at(position + done, piece))) {
    value_of(copy.write_at(done, piece.view().substr(0, size)));
    done += size;
  }
  value_of(copy.sync());
  value_of(detail::sync_path(detail::parent_of(path)));
}

}  // namespace kwire::cli
