// The names that are not kwire's own settings: aliases, those that it lacks, and misspellings.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <kwire/core/config.hpp>
#include <kwire/core/detail/algorithms.hpp>

namespace KWIRE_NAMESPACE::detail {

/// For librdkafka's name of a setting that Java has too, Java's. Otherwise the name itself.
constexpr std::string_view kafkas_name(std::string_view name) noexcept {
  if (name == "sasl.mechanisms") return "sasl.mechanism";
  if (name == "metadata.broker.list") return "bootstrap.servers";
  if (name == "compression.codec") return "compression.type";
  return name;
}

/// Settings of Kafka's clients that kwire lacks. One that ends in a dot stands for all under it.
inline constexpr std::string_view lacking_properties[] = {
    "bootstrap.controllers",
    "bootstrap.resolve.timeout.ms",
    "buffer.memory.allocation.strategy",
    "compression.gzip.level",
    "compression.lz4.level",
    "compression.zstd.level",
    "config.providers",
    "config.providers.",
    "exclude.internal.topics",
    "max.poll.records",
    "metrics.num.samples",
    "metrics.recording.level",
    "metrics.sample.window.ms",
    "partitioner.class",
    "receive.buffer.bytes",
    "sasl.client.callback.handler.class",
    "sasl.kerberos.",
    "sasl.login.",
    "sasl.oauthbearer.",
    "security.providers",
    "send.buffer.bytes",
    "share.acknowledgement.mode",
    "share.acquire.mode",
    "socket.connection.setup.timeout.max.ms",
    "ssl.cipher.suites",
    "ssl.engine.factory.class",
    "ssl.keymanager.algorithm",
    "ssl.provider",
    "ssl.secure.random.implementation",
    "ssl.trustmanager.algorithm",
    "transaction.two.phase.commit.enable",
};

inline bool is_lacking(std::string_view name) {
  return any_of(lacking_properties, [&](std::string_view each) {
    return each.ends_with('.') ? name.starts_with(each) : name == each;
  });
}

inline std::string in_capitals(std::string_view text) {
  std::string capitals(text);
  for (char& symbol : capitals) {
    if (symbol >= 'a' && symbol <= 'z') symbol = static_cast<char>(symbol - 'a' + 'A');
  }
  return capitals;
}

/// How many characters have to be added, removed or replaced.
inline std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char symbol : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replacing = diagonal + (symbol == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], (std::min)({replacing, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

/// The one of `known` that was probably meant, or an empty one.
inline std::string_view nearest_name(std::string_view name,
                                     std::span<const std::string_view> known) {
  constexpr std::size_t longest = 64;
  if (name.size() > longest) return {};
  std::string written = in_capitals(name);
  std::ranges::replace(written, '_', '.');
  std::ranges::replace(written, '-', '.');

  std::string_view nearest;
  std::size_t least = std::clamp<std::size_t>(name.size() / 4, 1, 3) + 1;
  for (const std::string_view each : known) {
    const std::size_t distance = edit_distance(written, in_capitals(each));
    if (distance < least) {
      least = distance;
      nearest = each;
    }
  }
  return nearest;
}

}  // namespace KWIRE_NAMESPACE::detail
