// The transactional producer: a program that makes any call at any time, and brokers that give any
// answer.
#include <set>

#include <kwire/producer/transactional_producer.hpp>
#include <kwire/protocol/encode_frames.hpp>

#include "scripted_cluster.hpp"

namespace kwire::fuzz {
namespace {

/// Versions with `transaction.version` 2, which only an ApiVersions response can give.
negotiated_versions with_epoch_per_transaction() {
  api_versions_response offer{.finalized_features_epoch = 1};
  offer.finalized_features.push_back({.name = "transaction.version", .max_version_level = 2});
  for (const api_range& api : transactional_producer::apis) {
    offer.api_keys.push_back(
        {.api_key = api.key, .min_version = api.versions.min, .max_version = api.versions.max});
  }
  std::string body;
  must(encode(body, offer, api_version{3}), "an offer encodes");
  version_negotiation negotiation(transactional_producer::apis);
  response_frame frame;
  frame.header.key = api_key::api_versions;
  frame.header.version = api_version{3};
  frame.body = body;
  require(negotiation.on_response(frame).has_value(), "an offer is taken");
  return negotiation.versions();
}

/// What is known of the transaction that began last.
struct transaction_books {
  std::set<std::uint64_t> waiting = {};
  bool has_failed = false;
  bool has_records = false;
  bool is_commit_sent = false;
  bool is_commit_granted = false;
  bool is_said_to_have_failed = false;
};

struct transacting_brokers : scripted_cluster {
  using scripted_cluster::scripted_cluster;

  [[nodiscard]] negotiated_versions versions_for(std::span<const api_range> ours) const {
    static const negotiated_versions newest = with_epoch_per_transaction();
    return is_version_2 ? newest : scripted_cluster::versions_for(ours);
  }

  find_coordinator_response answer(const find_coordinator_request& /*request*/) {
    return {.coordinators = {{.node_id = number(1), .host = "h", .error_code = code()}}};
  }

  init_producer_id_response answer(const init_producer_id_request_view& /*request*/) {
    return {.error_code = code(),
            .producer_id = number<std::int64_t>(7),
            .producer_epoch = number(++epoch)};
  }

  add_partitions_to_txn_response answer(const add_partitions_to_txn_request& /*request*/) {
    return {.results_by_topic_v3_and_below = {{"t", {{number(0), code()}, {number(1), code()}}}}};
  }

  add_offsets_to_txn_response answer(const add_offsets_to_txn_request& /*request*/) {
    return {.error_code = code()};
  }

  txn_offset_commit_response answer(const txn_offset_commit_request& /*request*/) {
    return {.topics = {{.name = "t", .partitions = {{number(0), code()}}}}};
  }

  produce_response answer(const produce_request_view& request) {
    require(!books.is_commit_sent, "no record follows its commit");
    produce_response response;
    for (const auto topic : request.topic_data) {
      response.responses.push_back({.name = "t", .topic_id = topic.topic_id});
      for (const auto partition : topic.partition_data) {
        const auto batch = must(read_batch(partition.records->bytes()), "a batch is sent");
        require(batch.is_transactional() && batch.producer_id() >= 0, "it is in a transaction");
        response.responses.back().partition_responses.push_back(
            {.index = number(partition.index), .error_code = code()});
      }
    }
    return response;
  }

  end_txn_response answer(const end_txn_request& request) {
    require(books.waiting.empty(), "a transaction ends after its records");
    end_txn_response response{.throttle_time_ms = number(0), .error_code = code()};
    if (is_version_2) response.producer_id = number<std::int64_t>(7);
    if (is_version_2) response.producer_epoch = number(++epoch);
    if (!request.committed) {
      require(!books.is_commit_granted, "no abort follows a commit that was granted");
      return response;
    }
    require(!books.has_failed, "no commit is sent after a failure");
    require(!books.is_said_to_have_failed, "no commit is sent once it is said to have failed");
    books.is_commit_sent = true;
    books.is_commit_granted |= response.error_code == error_code::none;
    return response;
  }

  transaction_books books;
  bool is_version_2 = next() % 2 == 0;
  std::int16_t epoch = 0;
};

class transacting_program {
 public:
  explicit transacting_program(bytes_view input) : brokers_(input) {}

  void play() {
    while (!brokers_.has_ended()) {
      make_call();
      brokers_.let_time_pass(sender_.next_deadline());
      take_results();
      for (int turn = 0; turn < 3; ++turn) serve(brokers_, sender_);
      take_results();
    }
    brokers_.now += std::chrono::hours(1);
    take_results();
    require(books_.waiting.empty(), "every record has a result once its time is up");
    require(open_calls_ == 0, "every call ends");
  }

 private:
  using outcome = result<void, transaction_error>;

  void make_call() {
    const time_point now = brokers_.now;
    const std::uint8_t choice = brokers_.next();
    if (choice == 255) return sender_.abort({error_code::unknown_server_error, "given up"});
    if (choice == 254) return sender_.init_transactions(now, counted([](const outcome&) {}));
    if (!sender_.in_transaction() && choice < 224 && sender_.begin_transaction()) {
      require(books_.waiting.empty(), "a transaction begins after the records of the last");
      books_ = {};
    }
    switch (choice % 8) {
      case 0:
        return sender_.commit_transaction(now, counted([this](const outcome& o) { check(o); }));
      case 1:
        return sender_.abort_transaction(now, counted([](const outcome&) {}));
      case 2:
        return note(sender_.send_offsets({{{"t", 0}, brokers_.number<std::int64_t>(4)}},
                                         {brokers_.pick({"g", "g", "h", ""})}, now));
      case 3:
      case 4:
        return send();
      default:
        return;
    }
  }

  void send() {
    const producer_record record{
        .topic = "t", .partition = brokers_.number(any_partition), .value = "v", .token = ++token_};
    const outcome sent = sender_.send(record, brokers_.now);
    note(sent);
    if (!sent) return;
    books_.waiting.insert(token_);
    books_.has_records = true;
  }

  void note(const outcome& given) {
    if (!given && given.error().kind() == transaction_error_kind::abortable) {
      books_.has_failed = true;
    }
  }

  void check(const outcome& committed) {
    if (committed) {
      require(!books_.has_failed, "no commit succeeds after a failure");
      require(books_.is_commit_granted || !books_.has_records, "only a broker grants a commit");
    } else if (committed.error().kind() != transaction_error_kind::misuse) {
      books_.is_said_to_have_failed |= !committed.error().may_be_committed();
      require(!books_.is_commit_granted || !books_.is_said_to_have_failed || is_heard_,
              "a commit that was granted is not said to have failed");
    }
    is_heard_ = committed.has_value() || (is_heard_ && !sender_.in_transaction());
  }

  template <class OnDone>
  transactional_producer::completion counted(OnDone on_done) {
    ++open_calls_;
    return [this, on_done](const outcome& given) {
      require(open_calls_-- > 0, "no call ends twice");
      on_done(given);
    };
  }

  void take_results() {
    sender_.take_results(brokers_.now, [this](const record_result& each) {
      require(books_.waiting.erase(each.token) == 1, "no record has two results");
      books_.has_failed |= each.error != nullptr;
    });
    require(sender_.pending() == books_.waiting.size(), "the pending records are counted");
  }

  transacting_brokers brokers_;
  transaction_books& books_ = brokers_.books;
  transactional_producer sender_{brokers_.cache, {.batch_size = 100, .transactional_id = "x"}};
  std::uint64_t token_ = 0;
  std::size_t open_calls_ = 0;
  bool is_heard_ = false;  // The last transaction's commit has been reported.
};

void check_transactional_producer(bytes_view input) {
  transacting_program(input).play();
}

const registration transactional_producer_target({"transactional_producer",
                                                  check_transactional_producer, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
