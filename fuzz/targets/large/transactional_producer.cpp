// The transactional producer: a program that makes any call at any time, on a test cluster whose
// faults and lies the input chooses.
#include <set>

#include <kwire/producer/transactional_producer.hpp>

#include "lying_cluster.hpp"

namespace kwire::fuzz {
namespace {

/// What is known of the transaction that began last.
struct transaction_books {
  std::set<std::uint64_t> waiting = {};
  bool has_failed = false;
  bool has_records = false;
  bool is_commit_sent = false;
  bool is_commit_granted = false;
  bool is_said_to_have_failed = false;
};

class transacting_program {
 public:
  explicit transacting_program(bytes_view input) : brokers_(input) {
    brokers_.attach(sender_);
    // Without the newest EndTxn, a producer keeps to the earlier protocol.
    if (brokers_.next() % 2 == 0) {
      for (const std::int32_t id : {1, 2}) {
        brokers_.cluster.limit_versions(id, api_key::end_txn, {0, 4});
      }
    }
    brokers_.lie_in<find_coordinator_response, init_producer_id_response, produce_response,
                    add_partitions_to_txn_response, add_offsets_to_txn_response,
                    txn_offset_commit_response>();
    brokers_.edit_each<end_txn_response>([this](end_txn_response& response, api_version version) {
      if (brokers_.is_rare()) brokers_.distort(response, version);
      books_.is_commit_granted |= books_.is_commit_sent && response.error_code == error_code::none;
    });
    brokers_.on_request = [this](std::int32_t /*id*/, const request_frame& frame) {
      if (frame.header.key == api_key::end_txn) check_end(frame);
    };
  }

  void play() {
    while (!brokers_.has_ended()) {
      make_call();
      brokers_.sleep();
      take_results();
      brokers_.serve();
      take_results();
    }
    brokers_.now += std::chrono::hours(1);
    take_results();
    require(books_.waiting.empty(), "every record has a result once its time is up");
    require(open_calls_ == 0, "every call ends");
  }

 private:
  using outcome = result<void, transaction_error>;

  void check_end(const request_frame& frame) {
    if (!must(decode_body<end_txn_request>(frame), "a request can be read").committed) return;
    require(books_.waiting.empty(), "a transaction ends after its records");
    require(!books_.has_failed, "no commit is sent after a failure");
    require(!books_.is_said_to_have_failed, "no commit is sent once it is said to have failed");
    books_.is_commit_sent = true;
  }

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

  lying_cluster brokers_;
  transaction_books books_;
  transactional_producer sender_{brokers_.network.metadata(),
                                 {.batch_size = 100, .transactional_id = "x"}};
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
