// `kwire-client produce`: sends each line of standard input as a record.
#include <iostream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <kwire/compression/all_codecs.hpp>

#include "cluster_link.hpp"
#include "commands.hpp"
#include "json_record.hpp"
#include "line_reader.hpp"

namespace client {
namespace {

class produce_command {
 public:
  produce_command(const kwire::client_settings& settings, const produce_options& options)
      : options_(options),
        link_("kwire-client", settings, codecs_),
        lines_(link_.io(), longest_line(settings.producer.max_request_size, options.reads_json)),
        is_transactional_(settings.producer.transactional_id.has_value()) {
    for (const std::string_view header : options.headers) {
      const std::size_t equals = header.find('=');
      headers_.push_back({.key = header.substr(0, equals)});
      if (equals != std::string_view::npos) headers_.back().value = header.substr(equals + 1);
    }
    kafka_.set_result_handler([this](const kwire::record_result& result) { on_result(result); });
  }

  int run() { return link_.can_settings_work() ? link_.run(send_and_close()) : 2; }

 private:
  /// In JSON, an empty header takes a dozen times as many bytes as in a record.
  static std::size_t longest_line(std::size_t largest_record, bool is_json) {
    return is_json ? 16 * largest_record + 4096 : largest_record;
  }

  asio::awaitable<int> send_and_close() {
    if (is_transactional_) {
      const auto begun = co_await kafka_.begin_transaction();
      if (!check(begun)) co_return 1;
    }
    bool has_stopped = false;
    try {
      co_await send_lines();
    } catch (const std::invalid_argument& failure) {
      link_.complain("stopped at line ", line_count_, ": ", failure.what());
      if (is_transactional_) link_.complain("nothing is committed");
      has_stopped = true;
    }
    if (is_transactional_ && !has_stopped) {
      const auto committed = co_await kafka_.commit_transaction();
      has_stopped = !check(committed);
    }
    // This aborts a transaction that is still open.
    const auto closed = co_await kafka_.close();
    if (failed_ > 0) link_.complain(failed_, " of ", sent_, " records failed");
    co_return has_stopped || !closed ? 1 : 0;
  }

  [[nodiscard]] bool check(const kwire::result<void, kwire::transaction_error>& outcome) const {
    if (outcome) return true;
    const bool is_in_doubt = outcome.error().may_be_committed();
    link_.complain(is_in_doubt ? "the records may be committed: " : "nothing is committed: ",
                   outcome.error().message());
    return false;
  }

  /// Throws `std::invalid_argument` at a line that cannot be sent.
  asio::awaitable<void> send_lines() {
    while (lines_.has_more()) {
      co_await lines_.read_more();
      while (const std::optional<std::string_view> line = lines_.next()) {
        ++line_count_;
        kwire::producer_record record{
            .topic = options_.topic, .partition = options_.partition, .token = line_count_};
        if (!serialize(*line, record)) continue;
        before_send(record);
        if (!kafka_.try_send(record)) {
          const auto accepted = co_await kafka_.send(record);
          if (!accepted) throw std::invalid_argument(accepted.error().message());
        }
        ++sent_;
      }
    }
  }

  /// A serializer goes here: from the program's own type to the bytes of a key and a value.
  /// Returns whether the line stands for a record.
  bool serialize(std::string_view line, kwire::producer_record& record) {
    if (options_.reads_json) {
      const std::optional<kwire::record_view> dumped = json_.read(line);
      if (!dumped) return false;
      record.timestamp = dumped->timestamp;
      record.key = dumped->key;
      record.value = dumped->value;
      record.headers = dumped->headers;
      return true;
    }
    const std::size_t cut = options_.key_separator ? line.find(*options_.key_separator) : line.npos;
    if (cut != line.npos) record.key = line.substr(0, cut);
    record.value = cut != line.npos ? line.substr(cut + 1) : line;
    return true;
  }

  /// An interceptor's first half goes here: it may change a record before it has a partition.
  void before_send(kwire::producer_record& record) const {
    if (!headers_.empty()) record.headers = headers_;
  }

  /// Its second half goes here: it sees each record's result, once.
  void on_result(const kwire::record_result& result) {
    if (result.error == nullptr) {
      if (options_.prints_offsets) print_offset(result);
      return;
    }
    ++failed_;
    if (std::exchange(last_error_, *result.error) == *result.error) return;
    link_.complain("line ", result.token, ": ", *result.error);
  }

  /// The results of one turn are written together.
  void print_offset(const kwire::record_result& result) {
    std::cout << result.token << ' ' << result.partition << ' ' << result.offset << '\n';
    if (std::exchange(is_flush_posted_, true)) return;
    asio::post(link_.io(), [this] {
      is_flush_posted_ = false;
      std::cout.flush();
    });
  }

  const produce_options& options_;
  kwire::all_codecs codecs_;
  cluster_link link_;
  kwire::asio_client& kafka_ = link_.kafka();
  line_reader lines_;
  bool is_transactional_;
  json_record_reader json_;
  std::vector<kwire::record_header_view> headers_;

  std::uint64_t line_count_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t failed_ = 0;
  std::optional<kwire::client_error> last_error_;
  bool is_flush_posted_ = false;
};

}  // namespace

int produce(const kwire::client_settings& settings, const produce_options& options) {
  return produce_command(settings, options).run();
}

}  // namespace client
