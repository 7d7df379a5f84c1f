// Orders the findings as Java's collections do.
#include "dump_log/reports.hpp"

#include <algorithm>

#include "dump_log/java_text.hpp"

namespace kwire::cli::dump_log {

namespace {

/// Those of a sound log are in order already, and may be millions.
void sort_by_first(number_pairs& pairs) {
  const auto is_no_rise = [](const auto& left, const auto& right) {
    return left.first >= right.first;
  };
  if (std::ranges::adjacent_find(pairs, is_no_rise) == pairs.end()) return;
  std::map<std::int64_t, std::int64_t> sorted;
  for (const auto& [first, second] : pairs) sorted[first] = second;
  pairs.assign(sorted.begin(), sorted.end());
}

}  // namespace

void report::add(const std::string& absolute_path, std::int64_t first, std::int64_t second) {
  // HashMap.computeIfAbsent grows the table before it looks, and not after it adds.
  if (files_.size() > bucket_count_ / 4 * 3) bucket_count_ *= 2;
  const auto [entry, is_new] = files_.try_emplace(absolute_path);
  if (is_new) entry->second.arrival = std::ssize(files_);
  entry->second.pairs.emplace_back(first, second);
}

void report::print_to(std::FILE* stream) {
  // By bucket, and within one the newest first.
  std::map<std::pair<std::size_t, std::int64_t>, std::string> paths;
  for (const auto& [path, found] : files_) {
    const std::uint32_t hash = string_hash(path);
    paths[{(hash ^ hash >> 16) % bucket_count_, -found.arrival}] = path;
  }
  for (const auto& [place, path] : paths) print_file(stream, path, files_[path].pairs);
}

void report::print_file(std::FILE* stream, const std::string& path, number_pairs& pairs) const {
  if (sorting_ != order::as_found) sort_by_first(pairs);
  if (sorting_ == order::falling) std::ranges::reverse(pairs);

  byte_buffer text;
  const auto flush = [&] {
    std::fwrite(text.data(), 1, text.size(), stream);
    text.clear();
  };
  print(text, heading_, path, "\n");
  for (const auto& [first, second] : pairs) {
    print(text, before_first_, first, before_second_, second, "\n");
    if (text.size() >= BUFSIZ) flush();
  }
  flush();
}

}  // namespace kwire::cli::dump_log
