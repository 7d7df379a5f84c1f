// The request handler: requests of any API and version, among faults of its host and its peers.
#include <array>
#include <string>

#include <kwire/record/batch_builder.hpp>

#include "script.hpp"
#include "support/handler_rig.hpp"

namespace kwire::fuzz {
namespace {

class handled_requests_run : public script {
 public:
  explicit handled_requests_run(bytes_view input) : script(input), rig_(choose_settings()) {
    for (const char* name : topic_names) rig_.create(name);
  }

  void play() {
    while (!has_ended()) {
      send_request();
      if (is_rare()) disturb();
      if (next() < 128) answer_call();
      if (next() < 48) pass_time(std::chrono::milliseconds(1 << (next() % 16)));
    }
    // Every timeout that a request can name is below 25 days, and one may start another.
    for (int round = 0; round < 4 && !rig_.awaited.empty(); ++round) {
      pass_time(std::chrono::days(25));
    }
    require(rig_.awaited.empty(), "every request has an outcome in the end");
    for (const std::uint64_t token : sound_requests_) {
      const nlohmann::json& outcome = rig_.answers.at(token);
      if (!outcome.is_string() || outcome == "acks=0 records were refused") continue;
      fail("a valid request gets a response", outcome.get<std::string>());
    }
  }

 private:
  using json = nlohmann::json;

  static constexpr std::array topic_names{"a", "__consumer_offsets", "__transaction_state"};

  broker_settings choose_settings() {
    return {.offsets_topic_num_partitions = 1,
            .offsets_topic_replication_factor = 1,
            .transaction_state_log_num_partitions = 1,
            .transaction_state_log_replication_factor = 1,
            .transaction_version = pick<std::int16_t>({2, 2, 1, 0}),
            .max_incremental_fetch_session_cache_slots = 2};
  }

  void pass_time(std::chrono::nanoseconds time) {
    rig_.wait(time);
    require(rig_.handler.next_deadline() > rig_.now, "an event loop does not spin");
  }

  void disturb() {
    const std::string name = topic_names.at(next() % topic_names.size());
    if (!rig_.host.known.contains(name)) return rig_.create(name);
    test::hand_moved_log& log = rig_.log(name);
    switch (next() % 8) {
      case 0:
        return rig_.remove(name);
      case 1:
      case 2:
        return rig_.set_leader(name, pick({1, 1, 2, -1}));
      case 3:
        log.has_failed = !log.has_failed;
        return;
      case 4:
      case 5:
        log.has_slow_followers = true;
        return;
      default:
        log.has_slow_followers = is_rare();
        return rig_.catch_up(name);
    }
  }

  void answer_call() {
    if (rig_.calls.empty()) return;
    const broker_call call = std::move(rig_.calls.front());
    rig_.calls.pop_front();
    if (is_rare()) return rig_.answer(call, std::nullopt);
    const bytes_view frame = must(read_frame(call.bytes), "a call is a frame");
    const request_header asked = must(parse_request(frame), "a call is a request").header;
    const json body = any_struct(test::schema_of(asked.key).response, asked.version);
    rig_.answer(call, test::response_of(asked.key, asked.version, body));
  }

  api_range any_api() {
    const std::span<const api_range> offered = rig_.handler.apis();
    if (next() < 128) return offered[next() % offered.size()];
    const api_key key =
        pick({api_key::produce, api_key::produce, api_key::fetch, api_key::init_producer_id,
              api_key::add_partitions_to_txn, api_key::txn_offset_commit, api_key::end_txn,
              api_key::write_txn_markers, api_key::join_group, api_key::offset_commit});
    return {key, versions_of(offered, key)};
  }

  void send_request() {
    const api_range api = any_api();
    const int count = api.versions.max - api.versions.min + 1;
    const api_version version{static_cast<std::int16_t>(api.versions.max - (next() % count))};
    const json body = any_struct(test::schema_of(api.key).request, version);
    std::string frame = test::request_of(api.key, version, body);
    if (next() < 244) return sound_requests_.push_back(rig_.send(frame));
    const std::size_t place = next() % frame.size();
    frame[place] = static_cast<char>(next());
    rig_.send(is_rare() ? frame.substr(0, place) : frame);
  }

  json any_struct(const struct_info& info, api_version version) {
    json object = json::object();
    for (const field_info& field : info.fields) {
      if (!field.versions.contains(version)) continue;
      json& member = object[std::string(field.json_name)];
      if (field.nullable_versions.contains(version) && is_rare()) continue;
      if (!field.is_array) {
        member = any_value(field, version);
        continue;
      }
      member = json::array();
      for (int left = is_rare() ? pick({0, 2, 3}) : 1; left > 0; --left) {
        member.push_back(any_value(field, version));
      }
    }
    return object;
  }

  /// Most are what makes a request valid, so that a run gets far.
  json any_value(const field_info& field, api_version version) {
    switch (field.type) {
      case field_type::structure:
        return any_struct(*field.nested, version);
      case field_type::boolean:
        return next() < 96;
      case field_type::uuid:
        return to_string(is_rare() ? uuid{} : uuid{1, pick({1, 1, 1, 2, 4})});
      case field_type::string:
        return is_rare() ? pick({"", "b", topic_names[1], topic_names[2]}) : "a";
      case field_type::bytes:
        return "";
      case field_type::records:
        return any_records();
      case field_type::int64:
        return number(usual_number(field));
      case field_type::int32:
        return number(static_cast<std::int32_t>(usual_number(field)));
      case field_type::int16:
        return number(static_cast<std::int16_t>(usual_number(field)));
      default:
        return pick({0, 0, 1, 2, 4, -1});
    }
  }

  std::int64_t usual_number(const field_info& field) {
    if (field.name.ends_with("_ms") || field.name.ends_with("_bytes")) return pick({10'000, 100});
    if (field.name == "acks") return pick({-1, -1, 1, 0});
    if (field.name.starts_with("session_")) return pick({0, 0, -1, 1});
    if (field.name.ends_with("producer_epoch")) return pick({0, 0, -1, 1});
    if (field.entity == entity_type::producer_id) return pick({0, 0, -1});
    return is_rare() ? pick({-1, 1, 2}) : field.default_value;
  }

  json any_records() {
    batch_options options;
    if (next() < 160) {
      options = {.producer_id = number<std::int64_t>(0),
                 .producer_epoch = number(pick<std::int16_t>({0, 0, 1})),
                 .base_sequence = number(pick({0, 0, 1})),
                 .is_transactional = !is_rare()};
    }
    byte_buffer bytes;
    batch_builder builder(bytes, options);
    builder.append({.timestamp = rig_.timestamp(), .value = "value"});
    return test::json_of_bytes(must(builder.finish(), "a batch is built").bytes());
  }

  test::handler_rig rig_;
  std::vector<std::uint64_t> sound_requests_;
};

void check_request_handler(bytes_view input) {
  handled_requests_run(input).play();
}

seed_list request_handler_seeds() {
  seed_list seeds;
  for (std::uint32_t seed = 1; seed <= 4; ++seed) seeds.push_back(noise(2000, seed));
  return seeds;
}

const registration request_handler_target({"request_handler", check_request_handler,
                                           request_handler_seeds});

}  // namespace
}  // namespace kwire::fuzz
