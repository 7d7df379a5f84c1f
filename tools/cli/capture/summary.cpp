// Adds up frames, and prints the three tables.
#include "capture/summary.hpp"

#include <cstdio>
#include <span>

#include "state/table.hpp"

namespace kwire::cli {

namespace {

constexpr std::size_t most_rows = 200'000;
/// Longer names share a row with those that start alike.
constexpr std::size_t longest_row_name = 512;

/// Such as `12.3 ms`. Each unit is `step` times the one before.
std::string in_units(std::uint64_t number, double step, std::span<const char* const> units) {
  auto scaled = static_cast<double>(number);
  std::size_t unit = 0;
  for (; scaled >= step && unit + 1 < units.size(); ++unit) scaled /= step;
  char text[48];
  std::snprintf(text, sizeof text, "%.*f %s", unit > 0 && scaled < 100 ? 1 : 0, scaled,
                units[unit]);
  return text;
}

std::string size_text(std::uint64_t bytes) {
  constexpr const char* units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  return in_units(bytes, 1024, units);
}

std::string latency_text(std::optional<std::int64_t> micros) {
  constexpr const char* units[] = {"us", "ms", "s"};
  return micros ? in_units(static_cast<std::uint64_t>(*micros), 1000, units) : "-";
}

struct error_counts {
  const std::map<error_code, std::uint64_t>& counts;

  [[nodiscard]] std::string text() const {
    std::string listed;
    for (const auto& [code, count] : counts) {
      if (!listed.empty()) listed += ',';
      listed += to_string(code) + ':' + std::to_string(count);
    }
    return listed.empty() ? "-" : listed;
  }

  void write(json_writer& json) const {
    json.begin_object();
    for (const auto& [code, count] : counts)
      json.key(to_string(code)).integer(static_cast<std::int64_t>(count));
    json.end_object();
  }
};

struct row_layout {
  bool as_json;
  bool has_histogram;
  bool is_of_topic = false;
};

void end_summary_row(table& rows, api_key key, const frame_tally& tally, row_layout layout) {
  const auto number = [](std::uint64_t count) { return static_cast<std::int64_t>(count); };
  rows.column("api", to_string(key))
      .detail("apiKey", static_cast<std::int16_t>(key))
      .column("requests", number(tally.requests))
      .column("responses", number(tally.responses))
      .column("failed", number(tally.failed))
      .detail("cutFrames", number(tally.cut))
      .detail("requestBytes", number(tally.request_bytes))
      .detail("responseBytes", number(tally.response_bytes))
      .detail("recordBytes", number(tally.record_bytes));
  if (!layout.as_json && layout.is_of_topic) {
    rows.column("records", size_text(tally.record_bytes));
  } else if (!layout.as_json) {
    rows.column("sent", size_text(tally.request_bytes));
    rows.column("received", size_text(tally.response_bytes));
  }
  for (const unsigned percent : {50U, 90U, 99U, 100U}) {
    const std::string name = percent == 100 ? "max" : 'p' + std::to_string(percent);
    rows.detail(name + "Micros", tally.waits.percentile(percent));
    if (!layout.as_json) rows.column(name, latency_text(tally.waits.percentile(percent)));
  }
  if (layout.has_histogram) rows.column("latency", tally.waits.histogram());
  rows.column("errors", error_counts{tally.errors}).end_row();
}

}  // namespace

void frame_tally::add(const seen_frame& seen, const part_facts& facts) {
  const bool is_request = seen.way == direction::request;
  ++(is_request ? requests : responses);
  (is_request ? request_bytes : response_bytes) += seen.frame.size();
  record_bytes += facts.record_bytes;
  if (seen.frame.is_cut()) ++cut;
  if (is_request) return;
  if (seen.latency_micros) waits.add(*seen.latency_micros);
  if (!facts.errors.empty()) ++failed;
  for (const error_code code : facts.errors) ++errors[code];
}

void frame_tally::add(const frame_tally& other) {
  requests += other.requests;
  responses += other.responses;
  failed += other.failed;
  cut += other.cut;
  request_bytes += other.request_bytes;
  response_bytes += other.response_bytes;
  record_bytes += other.record_bytes;
  for (const auto& [code, count] : other.errors) errors[code] += count;
  waits.add(other.waits);
}

template <class Key>
void traffic_summary::add_to_row(std::map<Key, frame_tally>& rows, Key key, const seen_frame& seen,
                                 const part_facts& facts) {
  if (rows.size() < most_rows || rows.contains(key)) return rows[std::move(key)].add(seen, facts);
  has_left_out_rows_ = true;
}

void traffic_summary::add(const seen_frame& seen, const frame_context& context) {
  apis_[seen.key].add(seen, seen.facts.whole);

  std::optional<std::string> client_id;
  if (seen.client_id) client_id.emplace(seen.client_id->substr(0, longest_row_name));
  add_to_row(clients_, {client_id, context.client_host(), seen.key}, seen, seen.facts.whole);

  for (const auto& [topic, own] : seen.facts.topics) {
    part_facts facts = own;
    facts.add({.errors = seen.facts.outside_topics.errors});
    add_to_row(topics_, {topic.substr(0, longest_row_name), seen.key}, seen, facts);
  }
}

void traffic_summary::print(console& screen, bool as_json, const topic_names& names) const {
  row_layout layout{.as_json = as_json, .has_histogram = !as_json && screen.out.is_terminal()};
  table by_api(screen, as_json, "api");
  for (const auto& [key, tally] : apis_) end_summary_row(by_api, key, tally, layout);
  by_api.finish();

  table by_client(screen, as_json, "client");
  for (const auto& [row, tally] : clients_) {
    const auto& [client_id, host, key] = row;
    by_client.column("clientId", client_id);
    by_client.column("host", host.empty() ? std::nullopt : std::optional(host));
    end_summary_row(by_client, key, tally, layout);
  }
  by_client.finish("\n");

  std::map<topic_key, frame_tally> named;
  for (const auto& [row, tally] : topics_) named[{names.resolve(row.first), row.second}].add(tally);
  layout.is_of_topic = true;
  table by_topic(screen, as_json, "topic");
  for (const auto& [row, tally] : named)
    end_summary_row(by_topic.column("topic", row.first), row.second, tally, layout);
  by_topic.finish("\n");

  if (layout.has_histogram && !apis_.empty())
    screen.out.write(std::string("\n") + latencies::histogram_legend + '\n');
  if (has_left_out_rows_) {
    screen.fault("only the first " + std::to_string(most_rows) +
                 " rows of clients, and of topics, are counted; narrow it with a filter");
  }
}

}  // namespace kwire::cli
