// decode --summary: counts, errors, bytes and latencies by API, client and topic.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "capture/latencies.hpp"
#include "common/console.hpp"
#include "wire/seen_frame.hpp"

namespace kwire::cli {

/// The frames of one row.
struct frame_tally {
  std::uint64_t requests = 0;
  std::uint64_t responses = 0;
  std::uint64_t failed = 0;
  std::uint64_t cut = 0;
  std::uint64_t request_bytes = 0;
  std::uint64_t response_bytes = 0;
  std::uint64_t record_bytes = 0;
  std::map<error_code, std::uint64_t> errors;
  latencies waits;

  /// `facts` are those of the part of the frame that the row is about.
  void add(const seen_frame& seen, const part_facts& facts);
  void add(const frame_tally& other);
};

/// Each row is of one API, since a Fetch that waits for records says nothing of a slow Produce.
class traffic_summary {
 public:
  void add(const seen_frame& seen, const frame_context& context);

  /// `names` gives a name to the ids that had none when their frames were seen.
  void print(console& screen, bool as_json, const topic_names& names) const;

 private:
  using client_key = std::tuple<std::optional<std::string>, std::string, api_key>;
  using topic_key = std::pair<std::string, api_key>;

  template <class Key>
  void add_to_row(std::map<Key, frame_tally>& rows, Key key, const seen_frame& seen,
                  const part_facts& facts);

  std::map<api_key, frame_tally> apis_;
  std::map<client_key, frame_tally> clients_;
  std::map<topic_key, frame_tally> topics_;
  bool has_left_out_rows_ = false;
};

}  // namespace kwire::cli
