// `.kafka_cleanshutdown`. That it exists is what spares a log directory its recovery.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/log/detail/json_scanner.hpp>

namespace KWIRE_NAMESPACE {

/// The contents of `.kafka_cleanshutdown`.
struct clean_shutdown_file {
  std::int32_t version = 0;
  std::int64_t broker_epoch = -1;  ///< Of the run that ended, or -1 if that is not known.

  friend constexpr bool operator==(const clean_shutdown_file&,
                                   const clean_shutdown_file&) = default;
};

/// Reads `.kafka_cleanshutdown`. Brokers before 3.7 leave an empty file, which reads as the
/// defaults. Fails if the text is not such a JSON object.
inline result<clean_shutdown_file> read_clean_shutdown(any_bytes text) {
  clean_shutdown_file file;
  if (!detail::line_reader(text).next_filled_line()) return file;
  detail::json_scanner json(text);
  json.object([&](std::string_view key) {
    if (key == "version") {
      file.version = json.integer<std::int32_t>();
    } else if (key != "brokerEpoch") {
      json.skip();
    } else if (!json.take_null()) {
      file.broker_epoch = json.integer<std::int64_t>();
    }
  });
  if (const result<> read = json.finish(); !read) return read.error();
  return file;
}

/// Writes `.kafka_cleanshutdown` to `out`, and returns its size. Fails only if `out` has no room.
template <byte_output Out>
result<std::size_t> write_clean_shutdown(Out&& out, const clean_shutdown_file& file) {
  std::string text = R"({"version":)";
  detail::append_number(text, file.version, R"(,"brokerEpoch":)");
  detail::append_number(text, file.broker_epoch, "}");
  return detail::write_bytes(out, text);
}

}  // namespace KWIRE_NAMESPACE
