// `quorum-state`: whom a KRaft node follows, and whom it voted for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/log/detail/json_scanner.hpp>
#include <kwire/schema/json_writer.hpp>

namespace KWIRE_NAMESPACE {

/// The contents of `quorum-state`. A member that its version lacks must keep its default.
struct quorum_state_file {
  std::int16_t version = 0;  ///< 0 for a static quorum, and 1 once `kraft.version` is 1.
  std::int32_t leader_id = -1;
  std::int32_t leader_epoch = -1;
  std::int32_t voted_id = -1;
  uuid voted_directory_id = {};                                            ///< v1
  std::string cluster_id = {};                                             ///< v0
  std::int64_t applied_offset = 0;                                         ///< v0
  std::optional<std::vector<std::int32_t>> current_voters{std::in_place};  ///< v0

  friend bool operator==(const quorum_state_file&, const quorum_state_file&) = default;
};

namespace detail {

inline std::optional<std::vector<std::int32_t>> read_quorum_voters(json_scanner& json) {
  if (json.take_null()) return std::nullopt;
  std::vector<std::int32_t> voters;
  json.array([&] {
    const std::size_t before = voters.size();
    json.object([&](std::string_view key) {
      if (key != "voterId") return json.skip();
      voters.push_back(json.integer<std::int32_t>());
    });
    if (voters.size() != before + 1) json.fail("line {}: a voter needs one `voterId`");
  });
  return voters;
}

inline void read_quorum_member(json_scanner& json, std::string_view key, quorum_state_file& state) {
  if (key == "data_version") {
    state.version = json.integer<std::int16_t>();
  } else if (key == "leaderId") {
    state.leader_id = json.integer<std::int32_t>();
  } else if (key == "leaderEpoch") {
    state.leader_epoch = json.integer<std::int32_t>();
  } else if (key == "votedId") {
    state.voted_id = json.integer<std::int32_t>();
  } else if (key == "votedDirectoryId") {
    const result<uuid> id = parse_uuid(json.string());
    if (!id) json.fail("line {}: `votedDirectoryId` is not 22 base64 digits");
    state.voted_directory_id = id.value_or({});
  } else if (key == "clusterId") {
    state.cluster_id = json.string();
  } else if (key == "appliedOffset") {
    state.applied_offset = json.integer<std::int64_t>();
  } else if (key == "currentVoters") {
    state.current_voters = read_quorum_voters(json);
  } else {
    json.skip();
  }
}

inline result<> check_quorum_state(const quorum_state_file& state) {
  if (state.version != 0 && state.version != 1) {
    return error(errc::unsupported_version, "version {} is unknown", state.version);
  }
  const error misplaced(errc::not_in_version, "is set, but version {} lacks it", state.version);
  if (state.version == 0) {
    if (!state.voted_directory_id.is_zero()) return misplaced.in("voted_directory_id");
    if (!is_utf8(state.cluster_id)) return error(errc::bad_value, "is not UTF-8").in("cluster_id");
    return {};
  }
  if (!state.cluster_id.empty()) return misplaced.in("cluster_id");
  if (state.applied_offset != 0) return misplaced.in("applied_offset");
  if (state.current_voters && !state.current_voters->empty()) return misplaced.in("current_voters");
  return {};
}

inline void write_quorum_voters(json_writer& json, const quorum_state_file& state) {
  if (!state.current_voters) return json.null();
  json.begin_array();
  for (const std::int32_t voter : *state.current_voters) {
    json.begin_object();
    json.key("voterId").integer(voter);
    json.end_object();
  }
  json.end_array();
}

}  // namespace detail

/// Reads `quorum-state`. Like Kafka, it skips the members that it does not know. Fails for bad
/// JSON, an unknown version, or a missing member of the file's version.
inline result<quorum_state_file> read_quorum_state(any_bytes text) {
  constexpr const char* keys[] = {"votedDirectoryId", "data_version", "leaderId",
                                  "leaderEpoch",      "votedId",      "clusterId",
                                  "appliedOffset",    "currentVoters"};
  constexpr unsigned keys_of_version[] = {0b1111'1110, 0b0001'1111};
  unsigned seen = 0;
  quorum_state_file state;
  detail::json_scanner json(text);
  json.object([&](std::string_view key) {
    for (std::size_t i = 0; i < std::size(keys); ++i) seen |= key == keys[i] ? 1U << i : 0;
    detail::read_quorum_member(json, key, state);
  });
  if (state.version != 0 && state.version != 1) {
    json.fail("line {}: version {} is unknown", state.version, errc::unsupported_version);
  }
  if (const result<> read = json.finish(); !read) return read.error();
  for (std::size_t i = 0; i < std::size(keys); ++i) {
    if ((keys_of_version[state.version] & ~seen & (1U << i)) == 0) continue;
    return error(errc::bad_syntax, "the object lacks it").at(0).in(keys[i]);
  }
  return state;
}

/// Writes `quorum-state` to `out`, and returns its size. Fails for an unknown version, a member
/// that is set although its version lacks it, a cluster id that is not UTF-8, and an `out` with no
/// room.
template <byte_output Out>
result<std::size_t> write_quorum_state(Out&& out, const quorum_state_file& state) {
  if (const result<> sound = detail::check_quorum_state(state); !sound) return sound.error();
  byte_buffer text;
  json_writer json(text);
  json.begin_object();
  if (state.version == 0) json.key("clusterId").text(state.cluster_id);
  json.key("leaderId").integer(state.leader_id);
  json.key("leaderEpoch").integer(state.leader_epoch);
  json.key("votedId").integer(state.voted_id);
  if (state.version == 0) {
    json.key("appliedOffset").integer(state.applied_offset);
    detail::write_quorum_voters(json.key("currentVoters"), state);
  } else {
    json.key("votedDirectoryId").id(state.voted_directory_id);
  }
  json.key("data_version").integer(state.version);
  json.end_object();
  return detail::write_bytes(out, text.view());
}

}  // namespace KWIRE_NAMESPACE
