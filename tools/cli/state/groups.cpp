// `kwire groups`: committed offsets with their lag, groups, and members.
#include <algorithm>
#include <iterator>

#include <kwire/state/group_replayer.hpp>
#include <kwire/state/share_replayer.hpp>

#include "state/stored_cluster.hpp"
#include "state/table.hpp"

namespace kwire::cli {

namespace {

std::optional<uuid> unless_zero(const uuid& id) {
  return id.is_zero() ? std::nullopt : std::optional(id);
}

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

/// `orders[0,1]` in a table.
struct held_topic {
  const assignment_image* held;

  [[nodiscard]] std::string text() const {
    const std::string name = held->topic.empty() ? to_string(held->topic_id) : held->topic;
    return printable(name) + "[" + cell_text(held->partitions) + "]";
  }

  void write(json_writer& json) const {
    json.begin_object();
    write_value(json.key("topic"), unless_empty(held->topic));
    write_value(json.key("topicId"), unless_zero(held->topic_id));
    write_value(json.key("partitions"), held->partitions);
    json.end_object();
  }
};

struct held_tasks {
  const std::string* subtopology;
  const std::vector<std::int32_t>* partitions;

  [[nodiscard]] std::string text() const {
    return printable(*subtopology) + "[" + cell_text(*partitions) + "]";
  }

  void write(json_writer& json) const {
    json.begin_object();
    write_value(json.key("subtopology"), *subtopology);
    write_value(json.key("partitions"), *partitions);
    json.end_object();
  }
};

/// Of the transactions that are open on a partition, the one that wrote last.
std::optional<std::int64_t> pending_offset(const group_image& group, const offset_image& offset) {
  const auto place = [](const offset_image& each) { return std::tie(each.topic, each.partition); };
  const auto same = std::ranges::equal_range(group.pending_offsets, place(offset), {}, place);
  if (same.empty()) return std::nullopt;
  return std::ranges::max_element(same, {}, &offset_image::commit_timestamp)->offset;
}

class group_printer {
 public:
  group_printer(const groups_options& options, console& screen)
      : options_(options), screen_(screen), cluster_(options, screen) {}

  void run() {
    if (!print() && !options_.as_json) screen_.note("there is nothing to show");
    cluster_.finish();
  }

 private:
  bool print() {
    if (options_.shows_shares) return print_share_offsets();
    const std::vector<group_image> groups = replay_groups();
    if (options_.lists) return print_groups(groups);
    if (options_.shows_members) return print_members(groups);
    if (options_.shows_pending) return print_pending_offsets(groups);
    return print_offsets(groups);
  }

  [[nodiscard]] bool is_wanted(const std::string& group) const {
    return options_.groups.empty() || std::ranges::count(options_.groups, group) != 0;
  }

  std::vector<group_image> replay_groups() {
    cluster_.require("__consumer_offsets");
    std::vector<group_image> groups;
    for (const partition_key& key : cluster_.partitions_of("__consumer_offsets")) {
      for (group_image& group : cluster_.replay<group_replayer>(key).groups(cluster_.metadata())) {
        if (is_wanted(group.id)) groups.push_back(std::move(group));
      }
    }
    std::ranges::sort(groups, {}, &group_image::id);
    report_unknown(groups, &group_image::id);
    return groups;
  }

  /// `found` is sorted by `id`.
  template <class Image>
  void report_unknown(const std::vector<Image>& found, std::string Image::* id) {
    for (const std::string& wanted : options_.groups) {
      if (std::ranges::binary_search(found, wanted, {}, id)) continue;
      screen_.fault("the group " + wanted + " was not found");
    }
  }

  /// What ListOffsets would give as the latest offset.
  std::optional<std::int64_t> end_offset(const partition_key& key, const uuid& topic_id) {
    const chosen_partition& chosen = cluster_.choose(key);
    if (chosen.sources.empty()) return std::nullopt;
    if (!topic_id.is_zero() && !chosen.topic_id.is_zero() && topic_id != chosen.topic_id) return {};
    return chosen.high_watermark;
  }

  static std::optional<std::int64_t> lag(std::int64_t offset, std::optional<std::int64_t> end) {
    if (offset < 0 || !end || *end < 0) return std::nullopt;
    return *end - offset;
  }

  bool print_offsets(const std::vector<group_image>& groups) {
    table rows(screen_, options_.as_json, "offset");
    for (const group_image& group : groups) {
      for (const offset_image& each : group.offsets) {
        const auto end = end_offset({each.topic, each.partition}, each.topic_id);
        rows.column("group", group.id)
            .column("topic", each.topic)
            .column("partition", each.partition)
            .column("offset", each.offset)
            .column("endOffset", end)
            .column("lag", lag(each.offset, end))
            .column("pendingOffset", pending_offset(group, each));
        add_commit(rows, each).end_row();
      }
    }
    return rows.finish();
  }

  bool print_pending_offsets(const std::vector<group_image>& groups) {
    table rows(screen_, options_.as_json, "pendingOffset");
    for (const group_image& group : groups) {
      for (const offset_image& each : group.pending_offsets) {
        rows.column("group", group.id)
            .column("topic", each.topic)
            .column("partition", each.partition)
            .column("offset", each.offset)
            .column("producerId", each.producer_id);
        add_commit(rows, each).end_row();
      }
    }
    return rows.finish();
  }

  static table& add_commit(table& rows, const offset_image& offset) {
    return rows.time("commitTimestamp", offset.commit_timestamp)
        .detail("leaderEpoch", unless_negative(offset.leader_epoch))
        .detail("metadata", offset.metadata)
        .detail("topicId", unless_zero(offset.topic_id));
  }

  bool print_groups(const std::vector<group_image>& groups) {
    table rows(screen_, options_.as_json, "group");
    for (const group_image& group : groups) {
      rows.column("group", group.id)
          .column("groupType", group.type)
          .column("state", group.state)
          .column("protocolType", unless_empty(group.protocol_type))
          .column("protocol", unless_empty(group.protocol))
          .column("epoch", group.epoch)
          .column("members", std::ssize(group.members))
          .column("offsets", std::ssize(group.offsets))
          .end_row();
    }
    return rows.finish();
  }

  bool print_members(const std::vector<group_image>& groups) {
    table rows(screen_, options_.as_json, "member");
    for (const group_image& group : groups) {
      for (const member_image& member : group.members) {
        std::vector<held_topic> topics;
        std::vector<held_tasks> tasks;
        topics.reserve(member.assignment.size());
        tasks.reserve(member.active_tasks.size());
        for (const assignment_image& held : member.assignment) topics.push_back({&held});
        for (const auto& [id, partitions] : member.active_tasks) {
          tasks.push_back({&id, &partitions});
        }
        rows.column("group", group.id)
            .column("memberId", member.member_id)
            .column("instanceId", member.instance_id)
            .column("clientId", member.client_id)
            .column("clientHost", member.client_host)
            .column("epoch", member.epoch)
            .detail("subscribedTopics", member.subscribed_topics)
            .detail("subscribedRegex", unless_empty(member.subscribed_regex))
            .column("assignment", topics)
            .column("activeTasks", tasks)
            .end_row();
      }
    }
    return rows.finish();
  }

  bool print_share_offsets() {
    cluster_.require("__share_group_state");
    std::vector<share_partition_image> shares;
    for (const partition_key& key : cluster_.partitions_of("__share_group_state")) {
      std::ranges::move(cluster_.replay<share_replayer>(key).partitions(),
                        std::back_inserter(shares));
    }
    std::ranges::sort(shares, {}, [](const share_partition_image& each) {
      return std::tie(each.group_id, each.topic_id, each.partition);
    });
    report_unknown(shares, &share_partition_image::group_id);
    table rows(screen_, options_.as_json, "shareOffset");
    for (const share_partition_image& share : shares) {
      if (is_wanted(share.group_id)) add_share_offset(rows, share);
    }
    return rows.finish();
  }

  void add_share_offset(table& rows, const share_partition_image& share) {
    std::optional<std::string> topic;
    std::optional<std::int64_t> end;
    if (const metadata_image* metadata = cluster_.metadata()) {
      const auto found = metadata->topics.find(share.topic_id);
      if (found == metadata->topics.end()) return;
      topic = found->second.name;
      end = end_offset({*topic, share.partition}, share.topic_id);
    }
    std::optional<std::int64_t> left = lag(share.start_offset, end);
    if (share.delivery_complete_count < 0) left.reset();
    if (left && *left >= 0) *left -= share.delivery_complete_count;
    rows.column("group", share.group_id)
        .column("topic", topic)
        .column("partition", share.partition)
        .column("startOffset", unless_negative(share.start_offset))
        .column("endOffset", end)
        .column("lag", left)
        .column("topicId", share.topic_id)
        .end_row();
  }

  const groups_options& options_;
  console& screen_;
  stored_cluster cluster_;
};

}  // namespace

void run_groups(const groups_options& options, console& screen) {
  group_printer(options, screen).run();
}

}  // namespace kwire::cli
