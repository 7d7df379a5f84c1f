// The topics that a member wants: those that it names, or those that its pattern matches.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/detail/all_topics_lease.hpp>
#include <kwire/cluster/detail/topic_lease.hpp>
#include <kwire/cluster/topic_name.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/group/topic_pattern.hpp>

namespace KWIRE_NAMESPACE::detail {

class member_subscription {
 public:
  explicit member_subscription(metadata_cache& cache) : cache_(&cache) {}

  [[nodiscard]] bool is_active() const { return pattern_ || !topics_.empty(); }
  [[nodiscard]] const std::optional<topic_pattern>& pattern() const { return pattern_; }

  /// Sorted. With a pattern, they are the topics that it is known to match.
  [[nodiscard]] const std::vector<std::string>& topics() const { return topics_; }

  /// Whether there is a pattern, and no list of topics yet to match it with.
  [[nodiscard]] bool awaits_listing() const { return listing_ && listing_->revision() == 0; }

  /// Returns whether the subscription has changed. No topics at all end it.
  bool set_topics(std::vector<std::string> topics) {
    const bool had_pattern = std::exchange(pattern_, std::nullopt).has_value();
    listing_.reset();
    checked_revision_ = 0;
    return follow(std::move(topics)) || had_pattern;
  }

  void set_pattern(topic_pattern pattern) {
    pattern_ = std::move(pattern);
    if (!listing_) listing_.emplace(*cache_);
    matched_revision_ = 0;
    missing_.clear();
    report_at_ = never;
  }

  /// Matches the pattern here, as the classic protocol needs. Returns whether `topics` has changed.
  bool match_pattern() {
    if (!listing_ || matched_revision_ == listing_->revision()) return false;
    matched_revision_ = listing_->revision();
    std::vector<std::string> matched;
    for (const cluster_topic& topic : listing_->topics()) {
      if (topic.is_internal || !check_topic_name(topic.name)) continue;
      if (pattern_->matches(topic.name)) matched.push_back(topic.name);
    }
    return follow(std::move(matched));
  }

  /// Takes the topics that the broker has matched, by the ids that are the keys of `assigned`, and
  /// adds their names to `names`.
  template <class Assigned>
  void resolve_pattern(const Assigned& assigned, std::map<uuid, std::string>& names) {
    for (const cluster_topic& topic : listing_->topics()) {
      if (assigned.contains(topic.id) && check_topic_name(topic.name)) names[topic.id] = topic.name;
    }
    std::vector<std::string> matched;
    matched.reserve(names.size());
    for (const auto& [id, name] : names) matched.push_back(name);
    follow(std::move(matched));
  }

  /// Calls `report` for each named topic that is refused, and once for each that does not exist.
  template <class Report>
  void check_topics(time_point now, const Report& report) {
    const bool has_news =
        std::exchange(checked_revision_, cache_->revision()) != cache_->revision();
    if (pattern_ || (!has_news && now < report_at_)) return;
    report_at_ = never;
    for (const topic_lease& topic : leases_) {
      const error_code code = topic->error_code;
      if (code == error_code::unknown_topic_or_partition) {
        if (is_missing_for_long(topic->name, now)) report(topic.failure());
        continue;
      }
      missing_.erase(topic->name);
      if (has_news && code != error_code::none && !topic_error_may_pass(code)) {
        report(topic.failure());
      }
    }
  }

  /// When `check_topics` may next have something to report.
  [[nodiscard]] time_point report_at() const { return report_at_; }

 private:
  /// A topic that is being created is unknown to the brokers for a moment.
  static constexpr std::chrono::seconds time_for_creation{5};

  bool follow(std::vector<std::string> topics) {
    sort_all(topics);
    topics.erase(std::unique(topics.begin(), topics.end()), topics.end());
    if (topics == topics_) return false;
    // Taken before the old ones go, so that the cache keeps the topics that are in both.
    std::vector<topic_lease> leases;
    leases.reserve(topics.size());
    for (const std::string& name : topics) leases.emplace_back(*cache_, name);
    leases_ = std::move(leases);
    topics_ = std::move(topics);
    std::erase_if(missing_,
                  [&](const auto& each) { return !sorted_contains(topics_, each.first); });
    return true;
  }

  /// True once for each time that the topic is missing.
  bool is_missing_for_long(const std::string& name, time_point now) {
    time_point& due_at = missing_.try_emplace(name, later(now, time_for_creation)).first->second;
    const bool is_due = now >= due_at;
    if (is_due) due_at = never;
    report_at_ = (std::min)(report_at_, due_at);
    return is_due;
  }

  metadata_cache* cache_;
  std::vector<std::string> topics_;
  std::vector<topic_lease> leases_;
  std::optional<topic_pattern> pattern_;
  std::optional<all_topics_lease> listing_;
  std::uint64_t matched_revision_ = 0;         // Of the listing.
  std::uint64_t checked_revision_ = 0;         // Of the cache.
  std::map<std::string, time_point> missing_;  // When to report each; `never` once that is done.
  time_point report_at_ = never;
};

}  // namespace KWIRE_NAMESPACE::detail
