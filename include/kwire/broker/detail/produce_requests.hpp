// Produce: checks records, appends them, and answers when they are as safe as was asked.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <kwire/broker/detail/appender.hpp>
#include <kwire/broker/detail/context.hpp>
#include <kwire/broker/detail/transaction_check.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/record/accept.hpp>
#include <kwire/replication/idempotence.hpp>

namespace KWIRE_NAMESPACE::detail {

inline produce_rules produce_rules_of(const effective_configs& configs) {
  produce_rules rules{
      .max_message_bytes = static_cast<std::size_t>(configs.number("max.message.bytes")),
      .is_compacted = configs.has_cleanup_policy("compact"),
      .uses_log_append_time = configs.text("message.timestamp.type") == "LogAppendTime",
      .timestamp_before_max_ms = configs.number("message.timestamp.before.max.ms"),
      .timestamp_after_max_ms = configs.number("message.timestamp.after.max.ms"),
      .max_decompressed_message_bytes =
          static_cast<std::size_t>(configs.number("max.decompressed.message.bytes"))};
  const std::string_view codec = configs.text("compression.type");
  if (codec == "uncompressed") rules.compression = compression_type::none;
  for (const compression_type type : {compression_type::gzip, compression_type::snappy,
                                      compression_type::lz4, compression_type::zstd}) {
    if (codec == to_string(type)) rules.compression = type;
  }
  return rules;
}

class produce_requests {
 public:
  produce_requests(broker_context& context, appender& writer, transaction_check& check) noexcept
      : context_(context), appender_(writer), check_(check) {}

  void answer(const reply_address& reply, const produce_request_view& request) {
    const auto call = std::make_shared<produce_call>(
        produce_call{reply, request.acks, context_.after(request.timeout_ms)});
    transaction_claim claim{.transactional_id = std::string(request.transactional_id.value_or({})),
                            .adds_partitions = reply.is_at_least(12)};
    const std::vector<sent_records> all = lay_out(request, call->response);
    const error_code verdict = name_producer(all, request.transactional_id.has_value(), claim);
    for (const sent_records& sent : all) {
      const auto target =
          verdict == error_code::none ? check_target(*call, sent) : broker_error{verdict};
      if (!target) {
        refuse(*call, sent.slot, target.error());
      } else if (const auto first = read_batch(sent.records); first && first->is_transactional()) {
        take_transactional(call, sent, *target, *first, claim);
      } else {
        append(call, sent.slot, *target, sent.records, 0);
      }
    }
    if (claim.partitions.empty()) return finish_part(*call);
    check_.run(std::move(claim), [this, call](const transaction_claim& judged) {
      append_verified(call, judged);
      finish_part(*call);
    });
  }

  void on_topic_changed(uuid id) { rules_by_topic_.erase(id); }

 private:
  /// The place of a partition's answer in the response.
  struct slot_in_response {
    std::size_t topic = 0;
    std::size_t partition = 0;
  };

  struct sent_records {
    slot_in_response slot;
    bytes_view records;
  };

  struct unverified_records {
    slot_in_response slot;
    partition_id target;
    std::int32_t leader_epoch = -1;
    topic_partition name;
    std::string records;
    std::uint64_t guard = 0;
  };

  struct produce_call {
    reply_address reply;
    std::int16_t acks = 0;
    time_point deadline;
    produce_response response = {};
    std::vector<unverified_records> unverified = {};
    std::size_t missing_parts = 1;  ///< The first is that of appending.
    bool has_failed = false;

    produce_response_partition& operator[](const slot_in_response& slot) {
      return response.responses[slot.topic].partition_responses[slot.partition];
    }
  };
  using call_pointer = std::shared_ptr<produce_call>;

  /// As in Kafka, a partition that is named twice gets one answer, and its last records count.
  static std::vector<sent_records> lay_out(const produce_request_view& request,
                                           produce_response& response) {
    std::vector<sent_records> all;
    std::map<std::pair<std::string_view, uuid>, std::size_t> topics;
    std::map<std::pair<std::size_t, std::int32_t>, std::size_t> partitions;
    for (const auto topic : request.topic_data) {
      if (topic.partition_data.empty()) continue;
      const auto [at, is_new] = topics.try_emplace({topic.name, topic.topic_id}, topics.size());
      if (is_new) response.responses.push_back({std::string(topic.name), topic.topic_id});
      auto& answers = response.responses[at->second].partition_responses;
      for (const auto one : topic.partition_data) {
        const auto [place, is_first] = partitions.try_emplace({at->second, one.index}, all.size());
        if (is_first) {
          all.push_back({{at->second, answers.size()}, {}});
          answers.push_back({.index = one.index, .base_offset = -1});
        }
        all[place->second].records = one.records.value_or({});
      }
    }
    return all;
  }

  /// All transactional records of a request must be one producer's, or none of it is stored.
  static error_code name_producer(const std::vector<sent_records>& all, bool has_transactional_id,
                                  transaction_claim& claim) {
    std::optional<std::pair<std::int64_t, std::int16_t>> producer;
    for (const sent_records& sent : all) {
      const auto batch = read_batch(sent.records);
      if (!batch || !batch->is_transactional()) continue;
      if (!has_transactional_id) return error_code::transactional_id_authorization_failed;
      const std::pair named(batch->producer_id(), batch->producer_epoch());
      if (producer.value_or(named) != named) return error_code::invalid_producer_id_mapping;
      producer = named;
    }
    if (producer) std::tie(claim.producer_id, claim.producer_epoch) = *producer;
    return error_code::none;
  }

  [[nodiscard]] const hosted_topic* topic_at(const produce_call& call,
                                             const slot_in_response& slot) const {
    const produce_response_topic& named = call.response.responses[slot.topic];
    if (call.reply.is_at_least(13)) return context_.host.find_topic(named.topic_id);
    return context_.find_topic(named.name);
  }

  result<led_partition, broker_error> check_target(produce_call& call, const sent_records& sent) {
    const hosted_topic* topic = topic_at(call, sent.slot);
    const std::int32_t index = call[sent.slot].index;
    if (topic == nullptr && call.reply.is_at_least(13)) {
      return broker_error{error_code::unknown_topic_id};
    }
    if (find_partition(topic, index) != nullptr) {
      if (call.acks < -1 || call.acks > 1) return broker_error{error_code::invalid_required_acks};
      if (is_coordinator_topic(topic->name)) {
        return broker_error{error_code::invalid_topic_exception,
                            "only brokers write to this topic"};
      }
    }
    return context_.lead(topic, index);
  }

  void refuse(produce_call& call, const slot_in_response& slot, const broker_error& failure) {
    produce_response_partition& answer = call[slot];
    call.has_failed = true;
    answer.error_code = failure.code;
    if (!failure.cause.empty()) answer.error_message = failure.cause;
    if (!call.reply.is_at_least(10)) return;
    add_endpoint(call.response.node_endpoints,
                 context_.name_leader(answer, topic_at(call, slot), answer.index));
  }

  /// The first batch of a transaction in a partition waits for its coordinator's word.
  void take_transactional(const call_pointer& call, const sent_records& sent,
                          const led_partition& target, const batch_view& batch,
                          transaction_claim& claim) {
    const transaction_verification verification = appender_.verifier(target.id).begin(
        target.log->producers(), batch, claim.adds_partitions ? 2 : 0, context_.timestamp);
    if (verification.error_code != error_code::none) {
      return refuse(*call, sent.slot, {verification.error_code});
    }
    if (verification.guard == 0) return append(call, sent.slot, target, sent.records, 0);
    const topic_partition name{target.topic->name, target.id.index};
    claim.partitions[name] = error_code::none;
    call->unverified.push_back({sent.slot, target.id, target.leader_epoch, name,
                                std::string(sent.records), verification.guard});
  }

  void append_verified(const call_pointer& call, const transaction_claim& claim) {
    for (const unverified_records& each : std::exchange(call->unverified, {})) {
      const error_code verdict = claim.partitions.at(each.name);
      const auto target = context_.lead_still(each.target, each.leader_epoch);
      if (verdict != error_code::none) {
        refuse(*call, each.slot,
               {produce_error_of_verification(verdict, call->reply.header.version),
                "the transaction's coordinator gave " + std::string(to_string(verdict))});
      } else if (!target) {
        refuse(*call, each.slot, target.error());
      } else {
        append(call, each.slot, *target, each.records, each.guard);
      }
    }
  }

  void append(const call_pointer& call, const slot_in_response& slot, const led_partition& target,
              bytes_view records, std::uint64_t guard) {
    const auto end = store(*call, (*call)[slot], target, records, guard);
    if (!end) return refuse(*call, slot, end.error());
    if (call->acks != acks_all) return;
    ++call->missing_parts;
    appender_.await(target, *end, call->deadline, [this, call, slot](error_code code) {
      if (code != error_code::none) refuse(*call, slot, {code});
      finish_part(*call);
    });
  }

  /// A topic's settings are parsed once, and not for each batch.
  const produce_rules& rules_of(const hosted_topic& topic) {
    const auto [place, is_new] = rules_by_topic_.try_emplace(topic.id);
    if (is_new) place->second = produce_rules_of(context_.configs_of(topic));
    return place->second;
  }

  /// Gives the offset after the records, which may have been in the log already.
  result<std::int64_t, broker_error> store(const produce_call& call,
                                           produce_response_partition& answer,
                                           const led_partition& target, bytes_view records,
                                           std::uint64_t guard) {
    leader_log& log = *target.log;
    const leader_log::extent offsets = log.offsets();
    answer.log_start_offset = offsets.start_offset;
    if (const error_code code = log.check_produce(call.acks); code != error_code::none) {
      return broker_error{code};
    }
    produce_rules rules = rules_of(*target.topic);
    rules.produce_version = call.reply.header.version;
    rules.now = context_.timestamp;
    accepted_.clear();
    const auto batch =
        accept_produced(accepted_, records, rules, {offsets.end_offset, target.leader_epoch},
                        context_.host.codecs(), scratch_);
    if (!batch) {
      for (const std::int32_t index : batch.error().record_indexes) {
        answer.record_errors.push_back({.batch_index = index});
      }
      return broker_error{batch.error().code, batch.error().message()};
    }
    const producer_verdict verdict =
        batch->is_transactional()
            ? appender_.verifier(target.id).check(log.producers(), *batch, guard)
            : check_producer(log.producers(), *batch);
    if (verdict.error_code != error_code::none) return broker_error{verdict.error_code};
    if (verdict.duplicate) {
      answer.base_offset = verdict.duplicate->base_offset;
      answer.log_append_time_ms = verdict.duplicate->max_timestamp;
      return verdict.duplicate->last_offset + 1;
    }
    if (const error_code code = appender_.append(target, *batch); code != error_code::none) {
      return broker_error{code};
    }
    answer.base_offset = batch->base_offset();
    answer.log_append_time_ms = batch->log_append_time().value_or(-1);
    return batch->next_offset();
  }

  void finish_part(produce_call& call) {
    if (--call.missing_parts != 0) return;
    if (call.acks != 0) return context_.respond(call.reply, std::move(call.response));
    // With no response to put it in, a failure is told by closing the connection.
    broker_response nothing;
    if (call.has_failed) nothing.status = error(errc::bad_value, "acks=0 records were refused");
    context_.send(call.reply, std::move(nothing));
  }

  broker_context& context_;
  appender& appender_;
  transaction_check& check_;
  std::map<uuid, produce_rules> rules_by_topic_;
  byte_buffer accepted_;
  byte_buffer scratch_;
};

}  // namespace KWIRE_NAMESPACE::detail
