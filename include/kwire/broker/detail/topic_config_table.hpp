// The settings that a topic can have in Kafka, with their defaults and their valid values.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/broker/broker_host.hpp>
#include <kwire/messages/constants.hpp>

namespace KWIRE_NAMESPACE::detail {

struct topic_config_rule {
  std::string_view name;
  std::int8_t type;
  std::string_view fallback;
  std::int64_t least = INT64_MIN;
  std::string_view choices = {};  ///< Each stands between commas.
};

inline constexpr std::string_view no_limit = "9223372036854775807";

inline constexpr topic_config_rule topic_config_rules[] = {
    {"cleanup.policy", config_type::list, "delete", 0, ",compact,delete,"},
    {"compression.gzip.level", config_type::int_, "-1", -1},
    {"compression.lz4.level", config_type::int_, "9", 1},
    {"compression.type", config_type::string, "producer", 0,
     ",producer,uncompressed,gzip,snappy,lz4,zstd,"},
    {"compression.zstd.level", config_type::int_, "3", -131'072},
    {"delete.retention.ms", config_type::long_, "86400000", 0},
    {"file.delete.delay.ms", config_type::long_, "60000", 0},
    {"flush.messages", config_type::long_, no_limit, 1},
    {"flush.ms", config_type::long_, no_limit, 0},
    {"follower.replication.throttled.replicas", config_type::list, ""},
    {"index.interval.bytes", config_type::int_, "4096", 0},
    {"leader.replication.throttled.replicas", config_type::list, ""},
    {"local.retention.bytes", config_type::long_, "-2", -2},
    {"local.retention.ms", config_type::long_, "-2", -2},
    {"max.compaction.lag.ms", config_type::long_, no_limit, 1},
    {"max.message.bytes", config_type::int_, "1048588", 0},
    {"message.timestamp.after.max.ms", config_type::long_, "3600000", 0},
    {"message.timestamp.before.max.ms", config_type::long_, no_limit, 0},
    {"message.timestamp.type", config_type::string, "CreateTime", 0, ",CreateTime,LogAppendTime,"},
    {"min.cleanable.dirty.ratio", config_type::double_, "0.5"},
    {"min.compaction.lag.ms", config_type::long_, "0", 0},
    {"min.insync.replicas", config_type::int_, "1", 1},
    {"preallocate", config_type::boolean, "false", 0, ",true,false,"},
    {"remote.log.copy.disable", config_type::boolean, "false", 0, ",true,false,"},
    {"remote.log.delete.on.disable", config_type::boolean, "false", 0, ",true,false,"},
    {"remote.storage.enable", config_type::boolean, "false", 0, ",false,"},
    {"retention.bytes", config_type::long_, "-1"},
    {"retention.ms", config_type::long_, "604800000", -1},
    {"segment.bytes", config_type::int_, "1073741824", 1 << 20},
    {"segment.index.bytes", config_type::int_, "10485760", 4},
    {"segment.jitter.ms", config_type::long_, "0", 0},
    {"segment.ms", config_type::long_, "604800000", 1},
    {"unclean.leader.election.enable", config_type::boolean, "false", 0, ",true,false,"},
};

inline const topic_config_rule* find_topic_config_rule(std::string_view name) noexcept {
  const auto* found = std::ranges::find(topic_config_rules, name, &topic_config_rule::name);
  return found == std::end(topic_config_rules) ? nullptr : found;
}

inline std::optional<std::int64_t> whole_number_in(std::string_view text) noexcept {
  std::int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, number);
  if (stop != end || failure != std::errc()) return std::nullopt;
  return number;
}

inline std::string_view without_outer_spaces(std::string_view text) noexcept {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

inline bool is_among_choices(const topic_config_rule& rule, std::string_view value) {
  const std::size_t comma = value.find(',');
  if (comma != std::string_view::npos) {
    return rule.type == config_type::list && value.size() < rule.choices.size() &&
           is_among_choices(rule, value.substr(0, comma)) &&
           is_among_choices(rule, value.substr(comma + 1));
  }
  const std::string word = ',' + std::string(without_outer_spaces(value)) + ',';
  return rule.choices.find(word) != std::string_view::npos;
}

inline bool is_valid_for(const topic_config_rule& rule, std::string_view value) {
  if (!rule.choices.empty()) return is_among_choices(rule, value);
  if (rule.type == config_type::double_) {
    return !value.empty() && value.find_first_not_of("0123456789.eE+-") == std::string_view::npos;
  }
  if (rule.type != config_type::int_ && rule.type != config_type::long_) return true;
  const std::optional<std::int64_t> number = whole_number_in(value);
  return number && *number >= rule.least &&
         (rule.type != config_type::int_ || *number <= INT32_MAX);
}

inline result<void, broker_error> check_topic_config(std::string_view name,
                                                     std::optional<std::string_view> value) {
  const topic_config_rule* rule = find_topic_config_rule(name);
  if (rule == nullptr) {
    return broker_error{error_code::invalid_config,
                        "a topic has no setting " + std::string(name.substr(0, 100))};
  }
  if (value && is_valid_for(*rule, *value)) return {};
  return broker_error{error_code::invalid_config,
                      "the value of " + std::string(name) + " is not valid"};
}

/// Gives a topic's setting, or else the broker's, or else Kafka's default.
struct effective_configs {
  const topic_configs& own;
  const topic_configs& broker;

  [[nodiscard]] std::int8_t source(std::string_view name) const {
    if (own.contains(name)) return config_source::topic_config;
    if (broker.contains(name)) return config_source::static_broker_config;
    return config_source::default_config;
  }

  [[nodiscard]] std::string_view text(std::string_view name) const {
    if (const auto found = own.find(name); found != own.end()) return found->second;
    if (const auto found = broker.find(name); found != broker.end()) return found->second;
    return find_topic_config_rule(name)->fallback;
  }

  [[nodiscard]] std::int64_t number(std::string_view name) const {
    if (const auto set = whole_number_in(text(name))) return *set;
    return whole_number_in(find_topic_config_rule(name)->fallback).value_or(0);
  }

  [[nodiscard]] bool has_cleanup_policy(std::string_view policy) const {
    return text("cleanup.policy").find(policy) != std::string_view::npos;
  }
};

}  // namespace KWIRE_NAMESPACE::detail
