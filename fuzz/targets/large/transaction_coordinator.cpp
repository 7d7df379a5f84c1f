// The transaction coordinator: clients that do anything, writes and markers that may fail, and any
// log to load.
#include <map>

#include <kwire/record/batch_reader.hpp>
#include <kwire/transaction/coordinator.hpp>

#include "batches.hpp"
#include "script.hpp"

namespace kwire::fuzz {
namespace {

class coordinated_transactions_run : public script {
 public:
  explicit coordinated_transactions_run(bytes_view input)
      : script(input), coordinator_(choose_settings()) {}

  /// Goes on after a bad batch, as a broker may.
  void start(bytes_view stored) {
    copying_codec codec;
    for (const batch_view& batch : batch_reader(stored)) {
      is_log_sound &= accepted(coordinator_.load(batch, codec), batch.bytes());
    }
    coordinator_.start(timestamp(), now);
  }

  void play() {
    while (!has_ended()) {
      send_request();
      if (next() < 64) pass_time();
      for (drain(); has_reports() && !is_rare();) report(is_rare() ? code() : error_code::none);
    }
    has_producer_ids_ = true;
    settle();
    require(awaited_.empty(), "every request is answered in the end");
  }

  /// Nobody speaks any more, and everything is stored.
  void settle() {
    for (int round = 0; round < 4; ++round) {
      coordinator_.advance(timestamp(), now);
      for (drain(); has_reports();) report(error_code::none);
      now += std::chrono::days(30);
    }
  }

  bool knows_an_id() {
    coordinator_.on_request({}, list_transactions_request_view{}, now);
    const auto listed = std::get<list_transactions_response>(coordinator_.next_response()->message);
    return !listed.transaction_states.empty();
  }

  std::string log;
  bool is_log_sound = true;  ///< No batch was refused.
  bool has_lost_marker = false;

 private:
  struct producer {
    bytes_view transactional_id;
    std::int64_t id = -1;
    std::int16_t epoch = -1;
  };
  struct unanswered {
    api_key key;
    api_version version;
    producer* sender;
  };

  transaction_coordinator_settings choose_settings() {
    transaction_coordinator_settings settings;
    settings.transaction_version = pick<std::int16_t>({2, 2, 1, 0});
    if (is_rare()) settings.message_max_bytes = 100U + next();
    if (is_rare()) settings.transactional_id_expiration_ms = std::chrono::seconds(next() % 4);
    if (is_rare()) settings.retry_backoff_ms = settings.retry_backoff_max_ms = {};
    settings.new_producer_id = [this]() -> std::optional<std::int64_t> {
      if (!has_producer_ids_) return std::nullopt;
      return ++last_producer_id_;
    };
    settings.partition_exists = [this](std::string_view /*topic*/, std::int32_t partition) {
      return partition < partition_count_;
    };
    return settings;
  }

  [[nodiscard]] std::int64_t timestamp() const {
    return std::chrono::floor<std::chrono::milliseconds>(now.time_since_epoch()).count();
  }

  void pass_time() {
    has_producer_ids_ = !is_rare();
    partition_count_ = is_rare() ? 1 : 3;
    let_time_pass(coordinator_.next_deadline());
    coordinator_.advance(timestamp(), now);
    require(coordinator_.next_deadline() > now, "an event loop does not spin");
  }

  void drain() {
    while (const auto write = coordinator_.next_write()) {
      log += write->batch.view();
      require(unstored_.emplace(write->transactional_id, write->id).second,
              "a transactional id has one write at a time");
    }
    while (const auto write = coordinator_.next_marker()) {
      require(write->marker.producer_id >= 0 && write->marker.producer_epoch >= 0,
              "a marker names a producer");
      unmarked_.push_back(write->id);
    }
    while (const auto response = coordinator_.next_response()) {
      const auto awaited = awaited_.extract(response->token);
      require(!awaited.empty(), "no request is answered twice");
      std::visit([&](const auto& message) { take(awaited.mapped(), message); }, response->message);
    }
  }

  [[nodiscard]] bool has_reports() const { return !unstored_.empty() || !unmarked_.empty(); }

  void report(error_code outcome) {
    if (unmarked_.empty() || (!unstored_.empty() && next() < 128)) {
      const auto write =
          unstored_.extract(next() < 128 ? unstored_.begin() : std::prev(unstored_.end()));
      coordinator_.on_stored(write.mapped(), outcome, now);
    } else {
      std::swap(unmarked_.back(), unmarked_[next() % unmarked_.size()]);
      has_lost_marker |= detail::fate_of_marker(outcome) == detail::marker_fate::give_up;
      coordinator_.on_marker_stored(unmarked_.back(), outcome, now);
      unmarked_.pop_back();
    }
    drain();
  }

  template <class Response>
  void take(const unanswered& awaited, const Response& response) {
    require(key_of<Response> == awaited.key, "a response is of its request's API");
    must(encoded_size(response, awaited.version), "a response is valid at its request's version");
    if constexpr (requires { response.producer_epoch; }) {
      if (response.producer_id < 0) return;
      require(response.error_code == error_code::none, "a refusal gives no producer id");
      awaited.sender->id = response.producer_id;
      awaited.sender->epoch = response.producer_epoch;
    }
  }

  /// Chooses the API, its version, and who asks. Two of the producers share a transactional id.
  void send_request() {
    sender_ = &producers_[next() % std::size(producers_)];
    api_key key = pick({api_key::add_partitions_to_txn, api_key::add_partitions_to_txn,
                        api_key::add_partitions_to_txn, api_key::end_txn, api_key::end_txn,
                        api_key::add_offsets_to_txn, api_key::init_producer_id,
                        api_key::describe_transactions, api_key::list_transactions});
    if (sender_->id < 0 && !is_rare()) key = api_key::init_producer_id;
    const int version_count = versions_of(transaction_coordinator::apis, key).max + 1;
    require(version_count > 0, "the coordinator serves each of these requests");
    version_ = api_version{static_cast<std::int16_t>(next() % version_count)};
    const producer from{is_rare() && is_rare() ? "" : sender_->transactional_id,
                        number(sender_->id), number(sender_->epoch)};
    const bytes_view words[] = {from.transactional_id, pick<bytes_view>({"b", "Ongoing"})};
    switch (key) {
      case api_key::init_producer_id:
        return init(from);
      case api_key::add_partitions_to_txn:
        return add_partitions(from);
      case api_key::add_offsets_to_txn:
        return send(add_offsets_to_txn_request_view{words[0], from.id, from.epoch, words[1]});
      case api_key::end_txn:
        return send(end_txn_request_view{words[0], from.id, from.epoch, next() < 128});
      case api_key::describe_transactions:
        return send(describe_transactions_request_view{words});
      default:
        return send(list_transactions_request_view{words, {}, number<std::int64_t>(-1)});
    }
  }

  void init(const producer& from) {
    const bool resumes = is_rare();
    init_producer_id_request_view request{from.transactional_id, number<std::int32_t>(10'000),
                                          resumes ? from.id : -1,
                                          resumes ? from.epoch : std::int16_t{-1}};
    if (is_rare() && is_rare()) request.transactional_id = null;
    send(request);
  }

  void add_partitions(const producer& from) {
    const std::int32_t partitions[] = {number<std::int32_t>(next() % 3), next() % 3};
    const add_partitions_to_txn_request_topic_view topics[] = {
        {pick<bytes_view>({"t", "t", "u", "u", "v", "__consumer_offsets"}), partitions}};
    if (version_ < api_version{4}) {
      return send(add_partitions_to_txn_request_view{
          {}, from.transactional_id, from.id, from.epoch, topics});
    }
    const producer& other = producers_[next() % std::size(producers_)];
    const add_partitions_to_txn_request_transaction_view transactions[] = {
        {from.transactional_id, from.id, from.epoch, is_rare(), topics},
        {other.transactional_id, other.id, other.epoch, !is_rare(), topics}};
    send(add_partitions_to_txn_request_view{transactions});
  }

  template <class Request>
  void send(const Request& request) {
    awaited_[++last_token_] = {key_of<Request>, version_, sender_};
    coordinator_.on_request({.token = last_token_, .version = version_}, request, now);
  }

  transaction_coordinator coordinator_;
  producer producers_[3] = {{"a"}, {"a"}, {"b"}};
  producer* sender_ = nullptr;
  api_version version_ = {};
  std::map<std::uint64_t, unanswered> awaited_;
  std::map<std::string, std::uint64_t> unstored_;
  std::vector<std::uint64_t> unmarked_;
  std::uint64_t last_token_ = 0;
  std::int64_t last_producer_id_ = 0;
  std::int32_t partition_count_ = 3;
  bool has_producer_ids_ = true;
};

void check_transaction_coordinator(bytes_view input) {
  coordinated_transactions_run first(input);
  first.start({});
  first.play();
  require(first.has_lost_marker || !first.knows_an_id(), "every transaction ends, and expires");
  coordinated_transactions_run successor(input);
  successor.start(first.log);
  require(successor.is_log_sound, "a coordinator loads what another wrote");
  successor.settle();
  require(!successor.knows_an_id(), "a successor ends what was left");
}

/// The first byte chooses what the clients do after the load.
void check_transaction_log(bytes_view input) {
  const std::string clients = noise(300, take_choice(input));
  coordinated_transactions_run run(clients);
  run.start(input);
  run.play();
}

seed_list transaction_log_seeds() {
  seed_list seeds;
  for (const std::string& clients : script_seeds()) {
    coordinated_transactions_run run(clients);
    run.start({});
    run.play();
    seeds.push_back(choice(seeds.size()) + run.log.substr(0, 600));
  }
  return seeds;
}

const registration transaction_coordinator_target({"transaction_coordinator",
                                                   check_transaction_coordinator, script_seeds});
const registration transaction_log_target({"transaction_log", check_transaction_log,
                                           transaction_log_seeds, repair_batches_after_choice});

}  // namespace
}  // namespace kwire::fuzz
