// The oracle's lines, and the checks that committed and fresh vectors share.
#pragma once

#include <fstream>
#include <istream>
#include <map>
#include <string>
#include <vector>

#include <kwire/core/base64.hpp>
#include <kwire/record/message_set_builder.hpp>
#include <kwire/record/rewrite.hpp>

#include "record/describe.hpp"
#include "support/check.hpp"

namespace kwire::test {

/// Lines of `NAME PAYLOAD`. The payloads of one name are joined, each with its newline.
class oracle_lines {
 public:
  explicit oracle_lines(std::istream&& lines) {
    for (std::string line; std::getline(lines, line);) {
      const std::size_t space = line.find(' ');
      payloads_[line.substr(0, space)] += line.substr(space + 1) + '\n';
    }
  }

  [[nodiscard]] const std::string& text(const std::string& name) const {
    return payloads_.at(name);
  }

  [[nodiscard]] std::string bytes(const std::string& name) const {
    const std::string_view encoded(text(name).data(), text(name).size() - 1);
    std::string decoded(encoded.size(), '\0');
    decoded.resize(ok(detail::load_base64(decoded.data(), encoded)));
    return decoded;
  }

  /// The names that have a line `NAME/bytes` and contain `part`.
  [[nodiscard]] std::vector<std::string> cases(std::string_view part = "") const {
    std::vector<std::string> names;
    for (const auto& [name, payload] : payloads_) {
      if (name.ends_with("/bytes") && name.find(part) != std::string::npos) {
        names.push_back(name.substr(0, name.find('/')));
      }
    }
    REQUIRE_FALSE(names.empty());
    return names;
  }

 private:
  std::map<std::string, std::string> payloads_;
};

inline const oracle_lines& committed_vectors() {
  static const oracle_lines lines(std::ifstream(KWIRE_SOURCE_DIR "/tests/record/vectors.txt"));
  return lines;
}

/// The same records and header fields, through a builder.
inline std::string rebuilt(bytes_view bytes, compression_type compression) {
  const batch_view first = ok(read_batch(bytes));
  byte_buffer out;
  byte_buffer scratch;
  const auto fill = [&](auto builder) {
    const auto append = [&builder](const record_view& record) { builder.append(record); };
    for (const batch_view& batch : batch_reader(bytes)) {
      ok(batch.for_each_record(append, shared_codecs(), scratch));
    }
    ok(builder.finish(shared_codecs(), compression));
  };
  if (first.magic() < 2) {
    fill(message_set_builder(out,
                             {.magic = first.magic(), .log_append_time = first.log_append_time()}));
  } else {
    fill(batch_builder(out, {.partition_leader_epoch = first.partition_leader_epoch(),
                             .producer_id = first.producer_id(),
                             .producer_epoch = first.producer_epoch(),
                             .base_sequence = first.base_sequence(),
                             .is_transactional = first.is_transactional(),
                             .is_control = first.is_control(),
                             .log_append_time = first.log_append_time(),
                             .delete_horizon = first.delete_horizon()}));
  }
  return std::string(out.view());
}

template <class Edit>
std::string rewritten(bytes_view bytes, const rewrite_options& options, Edit edit) {
  byte_buffer out;
  byte_buffer scratch;
  for (const batch_view& batch : batch_reader(bytes)) {
    ok(rewrite_batch(out, batch, edit, options, shared_codecs(), scratch));
  }
  return std::string(out.view());
}

inline std::string converted(bytes_view bytes, const rewrite_options& options) {
  return rewritten(bytes, options, [](const record_view& /*record*/) { return true; });
}

inline void check_reading(const oracle_lines& vectors) {
  for (const std::string& name : vectors.cases()) {
    CAPTURE(name);
    CHECK(describe_batches(vectors.bytes(name + "/bytes")) == vectors.text(name + "/text"));
  }
}

inline void check_building(const oracle_lines& vectors) {
  for (const std::string& name : vectors.cases()) {
    CAPTURE(name);
    const std::string bytes = vectors.bytes(name + "/bytes");
    const batch_view batch = ok(read_batch(bytes));
    const std::string ours = rebuilt(bytes, batch.compression());
    CHECK(describe_batches(ours) == vectors.text(name + "/text"));
    // In magic 2, LogAppendTime hides the producer's own times, which are still in the bytes.
    if (!batch.is_compressed() && (batch.magic() < 2 || !batch.log_append_time())) {
      CHECK(to_hex(ours) == to_hex(bytes));
    }
  }
}

inline void check_rewriting(const oracle_lines& vectors) {
  const auto even = [](const record_view& record) {
    return record.offset % 2 == 0 && record.value;
  };
  const auto none = [](const record_view& /*record*/) { return false; };
  for (const std::string& name : vectors.cases("-none-")) {
    CAPTURE(name);
    const std::string bytes = vectors.bytes(name + "/bytes");
    CHECK(to_hex(rewritten(bytes, {}, even)) == to_hex(vectors.bytes(name + "/filtered")));
    CHECK(to_hex(rewritten(bytes, {}, none)) == to_hex(vectors.bytes(name + "/emptied")));
    for (std::int8_t magic = 0; magic < ok(read_batch(bytes)).magic(); ++magic) {
      CHECK(to_hex(converted(bytes, {.magic = magic, .allow_loss = true})) ==
            to_hex(vectors.bytes(name + "/as-v" + std::to_string(magic))));
    }
  }
}

}  // namespace kwire::test
