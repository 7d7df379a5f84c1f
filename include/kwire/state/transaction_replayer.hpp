// From the batches of `__transaction_state` to each transactional id's state, and from that to the
// transactions that are open or hanging.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <kwire/core/detail/algorithms.hpp>
#include <kwire/schema/convert.hpp>
#include <kwire/state/detail/replay.hpp>
#include <kwire/state/transaction_state.hpp>

namespace KWIRE_NAMESPACE {

/// The last record of each transactional id that has not expired.
using transactions_image = std::map<std::string, transaction_log_value, std::less<>>;

/// Is shown the batches of one partition of `__transaction_state`, in order.
class transaction_replayer {
 public:
  /// Checks the CRC. A record that cannot be read, or is of an unknown type, is an error and is
  /// passed over; the batch's other records still count.
  result<> add(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    if (batch.is_control()) return batch.check_crc();
    const auto apply = [&](const record_view& record) { return add_record(record, bounds); };
    return detail::replay_records(batch, codecs, scratch_, bounds, apply);
  }

  /// `add` changes it.
  [[nodiscard]] const transactions_image& image() const& noexcept { return image_; }
  /// Gives the image away, to be merged with those of the other partitions.
  [[nodiscard]] transactions_image image() && { return std::move(image_); }

 private:
  result<> add_record(const record_view& record, const limits& bounds) {
    const auto key = decode_key<transaction_log_key_view>(record.key.value_or({}), bounds);
    if (!key) return key.error().in("key");
    id_ = key->transactional_id;
    if (!record.value) {
      image_.erase(id_);
      return {};
    }
    const auto keep = [&](const auto& value) { detail::assign(image_[id_], value); };
    return detail::with_value<transaction_log_value_view>(*record.value, bounds, keep);
  }

  transactions_image image_;
  std::string id_;  // Kept for its memory.
  byte_buffer scratch_;
};

/// Kafka's name for a `transaction_status`, such as `Ongoing`, or `Unknown`. It lasts for ever.
[[nodiscard]] constexpr std::string_view transaction_status_name(std::int8_t status) noexcept {
  constexpr std::string_view names[] = {"Empty",        "Ongoing",          "PrepareCommit",
                                        "PrepareAbort", "CompleteCommit",   "CompleteAbort",
                                        "Dead",         "PrepareEpochFence"};
  if (status < 0 || status >= std::ssize(names)) return "Unknown";
  return names[static_cast<unsigned char>(status)];
}

/// One partition of a transaction that has not ended there.
struct open_transaction {
  std::string topic = {};            ///< By name.
  std::int32_t partition = 0;        ///< The index in that topic.
  std::int64_t producer_id = -1;     ///< Whose transaction it is.
  std::int16_t producer_epoch = -1;  ///< The last that the partition saw.
  /// Where read_committed consumers stop. Nothing if no record of the transaction was seen.
  std::optional<std::int64_t> first_offset = {};
  std::int64_t last_timestamp = -1;     ///< Of the producer's last batch in the partition.
  std::int32_t coordinator_epoch = -1;  ///< Of the producer's last marker in the partition.
  /// Nothing if no coordinator knows the producer.
  std::optional<std::string> transactional_id = {};
  /// Whether no coordinator counts this partition in a transaction, so that none will end it.
  bool is_hanging = false;
};

namespace detail {

inline bool is_ongoing(const transaction_log_value& state) noexcept {
  const std::string_view status = transaction_status_name(state.transaction_status);
  return status == "Ongoing" || status == "PrepareEpochFence";
}

inline bool is_being_ended(const transaction_log_value& state) noexcept {
  const std::string_view status = transaction_status_name(state.transaction_status);
  return status == "PrepareCommit" || status == "PrepareAbort";
}

}  // namespace detail

/// Takes the transactions that the partitions have open, as `producer_state` gives them, and fills
/// in the last two members of each. Adds the other partitions of every ongoing transaction, and
/// sorts by topic, partition and producer id. `coordinators` has to hold all the partitions of
/// `__transaction_state`: the transaction of a producer that it lacks is taken to be hanging.
[[nodiscard]] inline std::vector<open_transaction> match_transactions(
    const transactions_image& coordinators, std::vector<open_transaction> open) {
  using place = std::tuple<std::string_view, std::int32_t, std::int64_t>;
  const auto place_of = [](const open_transaction& each) {
    return place(each.topic, each.partition, each.producer_id);
  };
  std::map<std::int64_t, const std::string*> ids;
  std::map<place, const transaction_log_value*> expected;
  for (const auto& [id, state] : coordinators) {
    // A producer whose epochs run out gets another id.
    if (state.previous_producer_id >= 0) ids.emplace(state.previous_producer_id, &id);
    ids[state.producer_id] = &id;
    if (!detail::is_ongoing(state) && !detail::is_being_ended(state)) continue;
    if (!state.transaction_partitions) continue;
    for (const auto& topic : *state.transaction_partitions) {
      for (const std::int32_t index : topic.partition_ids) {
        expected[{topic.topic, index, state.producer_id}] = &state;
      }
    }
  }

  for (open_transaction& each : open) each.is_hanging = expected.erase(place_of(each)) == 0;
  for (const auto& [where, state] : expected) {
    if (!detail::is_ongoing(*state)) continue;  // Its marker may have been written.
    const auto& [topic, index, producer_id] = where;
    open.push_back({std::string(topic), index, producer_id, state->producer_epoch});
  }
  for (open_transaction& each : open) {
    const auto id = ids.find(each.producer_id);
    if (id != ids.end()) each.transactional_id = *id->second;
  }
  detail::sort_by(open, place_of);
  return open;
}

}  // namespace KWIRE_NAMESPACE
