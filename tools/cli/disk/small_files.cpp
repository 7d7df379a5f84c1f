// Picks the reader of each small file, and names its values as kafka-dump-log does.
#include "disk/small_files.hpp"

#include <kwire/io/stored_file.hpp>
#include <kwire/log/checkpoints.hpp>
#include <kwire/log/clean_shutdown.hpp>
#include <kwire/log/index.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/log/partition_metadata.hpp>
#include <kwire/log/producer_snapshot.hpp>
#include <kwire/log/quorum_state.hpp>

#include "disk/line.hpp"

namespace kwire::cli {

namespace {

struct entry_printer {
  output& out;
  bool as_json;

  [[nodiscard]] line begin(std::string_view type) const { return {out, as_json, type, 1}; }

  void operator()(const offset_index_entry& entry) const {
    begin("offsetIndexEntry")
        .number("offset", entry.offset)
        .number("position", entry.position)
        .end();
  }

  void operator()(const time_index_entry& entry) const {
    begin("timeIndexEntry")
        .number("timestamp", entry.timestamp)
        .number("offset", entry.offset)
        .end();
  }

  void operator()(const transaction_index_entry& entry) const {
    begin("abortedTransaction")
        .number("producerId", entry.producer_id)
        .number("firstOffset", entry.first_offset)
        .number("lastOffset", entry.last_offset)
        .number("lastStableOffset", entry.last_stable_offset)
        .end();
  }

  void operator()(const producer_snapshot_entry& entry) const {
    begin("producer")
        .number("producerId", entry.producer_id)
        .number("producerEpoch", entry.producer_epoch)
        .number("coordinatorEpoch", entry.coordinator_epoch)
        .number("currentTxnFirstOffset", entry.transaction_first_offset)
        .number("lastSequence", entry.last_sequence)
        .number("lastOffset", entry.last_offset)
        .number("offsetDelta", entry.offset_delta)
        .number("timestamp", entry.timestamp)
        .end();
  }

  void operator()(const leader_epoch_entry& entry) const {
    begin("leaderEpoch")
        .number("epoch", entry.epoch)
        .number("startOffset", entry.start_offset)
        .end();
  }

  void operator()(const offset_checkpoint_entry& entry) const {
    begin("offsetCheckpoint")
        .text("topic", entry.topic)
        .number("partition", entry.partition)
        .number("offset", entry.offset)
        .end();
  }

  void operator()(const partition_metadata_file& contents) const {
    begin("partitionMetadata")
        .number("version", contents.version)
        .text("topicId", to_string(contents.topic_id))
        .end();
  }

  void operator()(const clean_shutdown_file& contents) const {
    begin("cleanShutdown")
        .number("version", contents.version)
        .number("brokerEpoch", contents.broker_epoch)
        .end();
  }

  void operator()(const meta_properties_file& contents) const {
    line item = begin("metaProperties");
    item.number("version", contents.version);
    if (contents.cluster_id) item.text("clusterId", *contents.cluster_id);
    if (contents.node_id) item.number("nodeId", *contents.node_id);
    if (contents.directory_id) item.text("directoryId", to_string(*contents.directory_id));
    item.end();
  }

  void operator()(const quorum_state_file& state) const {
    line item = begin("quorumState");
    item.number("version", state.version)
        .number("leaderId", state.leader_id)
        .number("leaderEpoch", state.leader_epoch)
        .number("votedId", state.voted_id);
    if (state.version != 0) {
      return item.text("votedDirectoryId", to_string(state.voted_directory_id)).end();
    }
    item.text("clusterId", state.cluster_id).number("appliedOffset", state.applied_offset);
    if (state.current_voters) {
      json_writer& voters = item.member("currentVoters");
      voters.begin_array();
      for (const std::int32_t voter : *state.current_voters) voters.integer(voter);
      voters.end_array();
    }
    item.end();
  }
};

/// `print` is null when the file is only checked.
template <class Contents>
result<> print_contents(const result<Contents>& contents, const entry_printer* print) {
  if (!contents) return contents.error();
  if (print == nullptr) return {};
  if constexpr (requires { contents->begin(); }) {
    for (const auto& entry : *contents) (*print)(entry);
  } else {
    (*print)(*contents);
  }
  return {};
}

template <class Index>
result<> print_index(const Index& index, const entry_printer* print) {
  if (print != nullptr) {
    for (const auto entry : index) (*print)(entry);
  }
  return index.check();
}

result<> print_by_kind(const file_name& name, bytes_view bytes, const entry_printer* print) {
  switch (name.kind) {
    case file_kind::offset_index:
      return print_index(offset_index_view(bytes, name.offset), print);
    case file_kind::time_index:
      return print_index(time_index_view(bytes, name.offset), print);
    case file_kind::transaction_index:
      return print_index(transaction_index_view(bytes, name.offset), print);
    case file_kind::producer_snapshot:
      return print_contents(read_producer_snapshot(bytes), print);
    case file_kind::leader_epoch_checkpoint:
      return print_contents(read_leader_epoch_checkpoint(bytes), print);
    case file_kind::partition_metadata:
      return print_contents(read_partition_metadata(bytes), print);
    case file_kind::quorum_state:
      return print_contents(read_quorum_state(bytes), print);
    case file_kind::recovery_point_checkpoint:
    case file_kind::log_start_checkpoint:
    case file_kind::high_watermark_checkpoint:
    case file_kind::cleaner_checkpoint:
      return print_contents(read_offset_checkpoint(bytes), print);
    case file_kind::meta_properties:
      return print_contents(read_meta_properties(bytes), print);
    case file_kind::clean_shutdown:
      return print_contents(read_clean_shutdown(bytes), print);
    default:
      return {};
  }
}

file_result<> read_small_file(const stored_file& source, const limits& bounds,
                              const entry_printer* print) {
  const file_result<byte_buffer> bytes = read_stored_file(source.path, bounds);
  if (!bytes) return bytes.error();
  const result<> printed = print_by_kind(source.name, *bytes, print);
  if (!printed) return file_error(printed.error(), source.path);
  return {};
}

}  // namespace

bool holds_batches(file_kind kind) {
  return kind == file_kind::log || kind == file_kind::kraft_snapshot ||
         kind == file_kind::bootstrap_snapshot;
}

file_result<> print_small_file(const stored_file& source, const limits& bounds, output& out,
                               bool as_json) {
  const entry_printer print{out, as_json};
  return read_small_file(source, bounds, &print);
}

file_result<> check_small_file(const stored_file& source, const limits& bounds) {
  return read_small_file(source, bounds, nullptr);
}

}  // namespace kwire::cli
