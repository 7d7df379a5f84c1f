// The host of one request handler, whose logs, leaders and followers a test moves by hand.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/broker/broker_host.hpp>
#include <kwire/broker/detail/partition_id.hpp>
#include <kwire/testing/detail/memory_log.hpp>

namespace kwire::test {

class hand_moved_log final : public leader_log {
 public:
  detail::memory_log stored;
  bool has_slow_followers = false;  ///< Only `catch_up` moves the high watermark.
  bool has_failed = false;          ///< Its reads and appends fail.
  std::size_t reads = 0;

  void catch_up() {
    high_watermark_ = stored.end_offset();
    stored.producers.set_high_watermark(high_watermark_);
  }

  [[nodiscard]] extent offsets() const override {
    return {stored.start_offset, high_watermark_, stored.end_offset()};
  }
  [[nodiscard]] const leader_epoch_cache& leader_epochs() const override { return stored.epochs; }
  [[nodiscard]] const producer_state& producers() const override { return stored.producers; }
  [[nodiscard]] std::int64_t max_timestamp() const override { return stored.max_timestamp(); }

  [[nodiscard]] error_code append(const batch_view& batch) override {
    if (has_failed) return error_code::kafka_storage_error;
    stored.append(detail::memory_batch(batch));
    if (!has_slow_followers) catch_up();
    return error_code::none;
  }

  [[nodiscard]] std::optional<error_code> acknowledgement(std::int64_t end_offset) const override {
    if (end_offset > high_watermark_) return std::nullopt;
    return error_code::none;
  }

  result<slice, broker_error> read(std::int64_t offset, const log_read_options& options,
                                   bool /*needs_bytes*/) override {
    ++reads;
    if (has_failed) return broker_error{error_code::kafka_storage_error};
    return stored.read(offset, options);
  }

  result<std::optional<timestamped_offset>, broker_error> find_by_time(
      std::int64_t timestamp) override {
    return stored.find_by_time(timestamp, {}).value();
  }

  result<std::vector<transaction_index_entry>, broker_error> aborted_transactions(
      std::int64_t from, std::int64_t to) override {
    return stored.aborted_transactions(from, to);
  }

  [[nodiscard]] error_code delete_before(std::int64_t offset) override {
    stored.start_offset = offset;
    return error_code::none;
  }

 private:
  std::int64_t high_watermark_ = 0;
};

/// It is broker 1, and knows of a broker 2. It leads each partition until it is told otherwise.
class memory_host final : public broker_host {
 public:
  std::map<std::string, hosted_topic, std::less<>> known;
  std::map<detail::partition_id, hand_moved_log> logs;
  codec_ref given_codecs;

  void set_leader(hosted_topic& topic, std::int32_t index, std::int32_t broker) {
    partition_leadership& partition = topic.partitions.at(static_cast<std::size_t>(index));
    partition.leader = broker;
    detail::memory_log& log = logs[{topic.id, index}].stored;
    log.epochs.assign(++partition.leader_epoch, log.end_offset());
  }

  [[nodiscard]] std::span<const broker_info> live_brokers() const override { return brokers_; }
  [[nodiscard]] const std::map<std::string, hosted_topic, std::less<>>& topics() const override {
    return known;
  }
  [[nodiscard]] const hosted_topic* find_topic(uuid id) const override {
    const auto name = names_.find(id);
    return name == names_.end() ? nullptr : &known.at(name->second);
  }
  [[nodiscard]] leader_log* find_log(const hosted_topic& topic, std::int32_t partition) override {
    return &logs.at({topic.id, partition});
  }
  [[nodiscard]] codec_ref codecs() override { return given_codecs; }

  result<uuid, broker_error> create_topic(std::string_view name, const assignment& replicas,
                                          const topic_configs& configs,
                                          bool validate_only) override {
    if (validate_only) return uuid{};
    const uuid id{1, ++last_id_};
    names_[id] = name;
    known[std::string(name)] = {std::string(name), id, {}, configs};
    add_partitions(id, replicas, /*validate_only=*/false).value();
    return id;
  }

  result<void, broker_error> add_partitions(uuid id, const assignment& replicas,
                                            bool validate_only) override {
    hosted_topic& topic = known.at(names_.at(id));
    for (std::size_t added = 0; !validate_only && added < replicas.size(); ++added) {
      topic.partitions.push_back({.replicas = {1, 2}, .isr = {1, 2}, .leader_epoch = -1});
      set_leader(topic, static_cast<std::int32_t>(topic.partitions.size() - 1), 1);
    }
    return {};
  }

  result<void, broker_error> delete_topic(uuid id) override {
    known.erase(names_.extract(id).mapped());
    logs.erase(logs.lower_bound({id, 0}), logs.upper_bound({id, INT32_MAX}));
    return {};
  }

  result<std::int64_t, broker_error> new_producer_id() override { return next_producer_id_++; }

 private:
  std::vector<broker_info> brokers_{{1, "one", 9092}, {2, "two", 9092}};
  std::map<uuid, std::string> names_;
  std::int64_t last_id_ = 0;
  std::int64_t next_producer_id_ = 0;
};

}  // namespace kwire::test
