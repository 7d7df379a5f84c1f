// The settings that a topic can have in Kafka, with their defaults and their valid values.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <kwire/broker/broker_host.hpp>
#include <kwire/core/detail/trimmed.hpp>
#include <kwire/messages/constants.hpp>

namespace KWIRE_NAMESPACE::detail {

struct topic_config_rule {
  std::string_view name;
  std::int8_t type;
  std::string_view fallback;
  std::int64_t least = INT64_MIN;
  std::string_view choices = {};  ///< Each stands between commas.
  std::int64_t most = INT64_MAX;
};

inline constexpr std::string_view no_limit = "9223372036854775807";

inline constexpr topic_config_rule topic_config_rules[] = {
    {"cleanup.policy", config_type::list, "delete", 0, ",compact,delete,"},
    {"compression.gzip.level", config_type::int_, "-1", 0, ",-1,1,2,3,4,5,6,7,8,9,"},
    {"compression.lz4.level", config_type::int_, "9", 1, {}, 17},
    {"compression.type", config_type::string, "producer", 0,
     ",producer,uncompressed,gzip,snappy,lz4,zstd,"},
    {"compression.zstd.level", config_type::int_, "3", -131'072, {}, 22},
    {"delete.retention.ms", config_type::long_, "86400000", 0},
    {"errors.deadletterqueue.group.enable", config_type::boolean, "false", 0, ",true,false,"},
    {"file.delete.delay.ms", config_type::long_, "60000", 0},
    {"flush.messages", config_type::long_, no_limit, 1},
    {"flush.ms", config_type::long_, no_limit, 0},
    {"follower.replication.throttled.replicas", config_type::list, ""},
    {"index.interval.bytes", config_type::int_, "4096", 0},
    {"leader.replication.throttled.replicas", config_type::list, ""},
    {"local.retention.bytes", config_type::long_, "-2", -2},
    {"local.retention.ms", config_type::long_, "-2", -2},
    {"max.compaction.lag.ms", config_type::long_, no_limit, 1},
    {"max.decompressed.message.bytes", config_type::int_, "2147483639", 1, {}, 2'147'483'639},
    {"max.message.bytes", config_type::int_, "1048588", 0},
    {"message.timestamp.after.max.ms", config_type::long_, "3600000", 0},
    {"message.timestamp.before.max.ms", config_type::long_, no_limit, 0},
    {"message.timestamp.type", config_type::string, "CreateTime", 0, ",CreateTime,LogAppendTime,"},
    {"min.cleanable.dirty.ratio", config_type::double_, "0.5"},
    {"min.compaction.lag.ms", config_type::long_, "0", 0},
    {"min.insync.replicas", config_type::int_, "1", 1},
    {"preallocate", config_type::boolean, "false", 0, ",true,false,"},
    {"remote.copy.lag.bytes", config_type::long_, "-1", -1},
    {"remote.copy.lag.ms", config_type::long_, "0", -1},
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

/// As Kafka describes it: a boolean in lower case, and no spaces around a value or a list's items.
inline std::string usual_spelling(const topic_config_rule& rule, std::string_view value) {
  std::string spelled;
  while (rule.type == config_type::list && value.find(',') != std::string_view::npos) {
    const std::size_t comma = value.find(',');
    spelled.append(trimmed(value.substr(0, comma))).push_back(',');
    value.remove_prefix(comma + 1);
  }
  spelled += trimmed(value);
  if (rule.type != config_type::boolean) return spelled;
  for (char& letter : spelled) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return spelled;
}

inline bool is_among_choices(const topic_config_rule& rule, std::string_view value) {
  if (value.empty()) return rule.type == config_type::list;
  for (;;) {
    const std::size_t comma = value.find(',');
    const std::string word = ',' + std::string(value.substr(0, comma)) + ',';
    if (rule.choices.find(word) == std::string_view::npos) return false;
    if (comma == std::string_view::npos) return true;
    if (rule.type != config_type::list) return false;
    value.remove_prefix(comma + 1);
  }
}

/// Whether it is a decimal number from 0 to 1, such as `0.5` or Java's `1.0E-4`.
inline bool is_ratio(std::string_view text) noexcept {
  const std::size_t exponent = text.find_first_of("eE");
  const bool is_scaled_down = exponent != std::string_view::npos;
  if (is_scaled_down && whole_number_in(text.substr(exponent + 1)).value_or(0) >= 0) return false;
  text = text.substr(0, exponent);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr((std::min)(whole.size() + 1, text.size()));
  if (fraction.find_first_not_of("0123456789") != std::string_view::npos) return false;
  const std::int64_t units =
      whole.empty() && !fraction.empty() ? 0 : whole_number_in(whole).value_or(-1);
  if (whole.starts_with('-') || units < 0) return false;
  if (is_scaled_down) return units < 10;
  return units == 0 || (units == 1 && fraction.find_first_not_of('0') == std::string_view::npos);
}

inline bool is_valid_for(const topic_config_rule& rule, std::string_view value) {
  if (!rule.choices.empty()) return is_among_choices(rule, value);
  if (rule.type == config_type::double_) return is_ratio(value);
  if (rule.type != config_type::int_ && rule.type != config_type::long_) return true;
  const std::int64_t most = rule.type == config_type::int_ ? INT32_MAX : INT64_MAX;
  const std::optional<std::int64_t> number = whole_number_in(value);
  return number && *number >= rule.least && *number <= (std::min)(rule.most, most);
}

/// The value in its usual spelling, if a topic may have it.
inline result<std::string, broker_error> checked_topic_config(
    std::string_view name, std::optional<std::string_view> value) {
  const topic_config_rule* rule = find_topic_config_rule(name);
  if (rule == nullptr) {
    return broker_error{error_code::invalid_config,
                        "a topic has no setting " + std::string(name.substr(0, 100))};
  }
  std::string spelled = usual_spelling(*rule, value.value_or(""));
  if (value && is_valid_for(*rule, spelled)) return spelled;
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
