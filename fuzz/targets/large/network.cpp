// A network client whose sockets fail at any moment, and whose brokers say anything.
#include <deque>
#include <map>
#include <string>

#include <kwire/messages/all.hpp>
#include <kwire/network/network_client.hpp>
#include <kwire/producer/producer.hpp>
#include <kwire/protocol/advertise.hpp>

#include "bodies.hpp"
#include "script.hpp"

namespace kwire::fuzz {
namespace {

class wild_network : public script {
 public:
  explicit wild_network(bytes_view input)
      : script(input), network_(settings(is_rare())), sender_(network_.metadata()) {
    network_.attach(sender_);
  }

  void step() {
    if (sender_.send({.topic = "t"}, now)) ++open_calls_;
    if (is_rare()) route();
    take_turn();
    if (!sockets_.empty()) {
      act_on(std::next(sockets_.begin(), static_cast<std::ptrdiff_t>(next() % sockets_.size())));
    }
    if (is_rare()) let_time_pass(network_.next_deadline());
  }

  void finish() {
    for (int round = 0; round < 3; ++round, now += std::chrono::hours(1)) take_turn();
    require(open_calls_ == 0, "every record and request has one outcome once its time is up");
  }

 private:
  struct broker_end {
    bool is_connected = false;
    bool is_writing = false;
    std::deque<std::string> requests = {};
  };
  using socket_map = std::map<connection_id, broker_end>;

  static network_settings settings(bool has_sasl) {
    const auto start = [](const sasl_peer& /*peer*/) -> sasl_exchange {
      return [steps = 0](bytes_view /*token*/) mutable -> result<sasl_step, client_error> {
        return sasl_step{steps++ == 0 ? sasl_step::kind::send : sasl_step::kind::done};
      };
    };
    return {.bootstrap_servers = "a,b",
            .sasl = has_sasl ? sasl_mechanism{"M", start} : sasl_mechanism{}};
  }

  void route() {
    const auto on_done = [this](const auto& /*outcome*/) { --open_calls_; };
    const produce_request batch{.acks = 1, .topic_data = {{.name = "t", .partition_data = {{}}}}};
    const request_target target = pick(
        {to_any_broker, to_controller, to_broker(1), to_leader("t", 0), to_group_coordinator("g")});
    ++open_calls_;
    const request_id id = next() % 2 == 0 ? network_.request(to_leaders, batch, on_done)
                                          : network_.request(target, metadata_request{}, on_done);
    if (is_rare()) network_.cancel(id);
  }

  void take_turn() {
    for (int turns = 0; turns == 0 || network_.next_deadline() <= now; ++turns) {
      require(turns < 20, "turns come to an end while no time passes");
      sender_.take_results(now, [this](const record_result& /*result*/) { --open_calls_; });
      while (const auto action = network_.next_action(now)) perform(*action);
    }
  }

  void perform(const network_action& action) {
    if (action.what == network_action::kind::connect) {
      require(sockets_.try_emplace(action.connection).second, "no connection is made twice");
      return;
    }
    const auto found = sockets_.find(action.connection);
    require(found != sockets_.end(), "only an open socket is written to or closed");
    if (action.what == network_action::kind::close) return static_cast<void>(sockets_.erase(found));

    broker_end& end = found->second;
    require(end.is_connected && !std::exchange(end.is_writing, true), "one write at a time");
    for (bytes_view rest = action.bytes; !rest.empty();) {
      end.requests.emplace_back(must(read_frame(rest), "a client writes whole frames"));
      rest.remove_prefix(frame_prefix_size + end.requests.back().size());
    }
  }

  void act_on(socket_map::iterator socket) {
    const connection_id id = socket->first;
    broker_end& end = socket->second;
    if (next() >= 248) {
      sockets_.erase(socket);
      return network_.on_closed(id, now);
    }
    if (!std::exchange(end.is_connected, true)) return network_.on_connected(id, now);
    if (std::exchange(end.is_writing, false)) network_.on_written(id, now);
    if (end.requests.empty()) return;

    std::string bytes = answer(must(parse_request(end.requests.front()), "it has a header").header);
    end.requests.pop_front();
    if (next() >= 250) bytes[next() % bytes.size()] = static_cast<char>(next());
    const std::size_t cut = next() % bytes.size();
    network_.on_bytes(id, std::string_view(bytes).substr(0, cut), now);
    network_.on_bytes(id, std::string_view(bytes).substr(cut), now);
  }

  std::string answer(const request_header& header) {
    std::string out;
    if (header.key == api_key::api_versions) {
      const api_range offered[] = {
          {api_key::api_versions, 0, 3},     {api_key::metadata, 0, 13},
          {api_key::produce, 3, 12},         {api_key::init_producer_id, 0, 4},
          {api_key::find_coordinator, 0, 4}, {api_key::sasl_handshake, 1, 1},
          {api_key::sasl_authenticate, 0, 2}};
      must(answer_api_versions(out, header, offered), "versions can be offered");
    } else if (header.key == api_key::metadata && !is_rare()) {
      must(encode_response(out, reply_to(header), describe()), "a cluster can be described");
    } else {
      const struct_info& info = api_schemas[static_cast<std::size_t>(header.key)].response;
      const std::string body = is_rare()
                                   ? sample_body(info, header.version, next())
                                   : repaired_body(info, header.version, std::string(99, '\0'));
      must(encode_response(out, response_frame{reply_to(header), body}), "it is answered");
    }
    return out;
  }

  metadata_response describe() {
    return {
        .throttle_time_ms = number(0),
        .brokers = {{.node_id = 1, .host = is_rare() ? "moved" : "one", .port = 1},
                    {.node_id = number(2), .host = "two", .port = number(2)}},
        .cluster_id = is_rare() ? "theirs" : "ours",
        .controller_id = number(2),
        .topics = {{.error_code = code(), .name = "t", .partitions = {{.leader_id = number(1)}}}},
        .error_code = next() == 255 ? error_code::rebootstrap_required : error_code::none};
  }

  network_client network_;
  producer sender_;
  socket_map sockets_;
  std::int64_t open_calls_ = 0;
};

void check_network(bytes_view input) {
  wild_network client(input);
  while (!client.has_ended()) client.step();
  client.finish();
}

const registration network_target({"network", check_network, script_seeds});

}  // namespace
}  // namespace kwire::fuzz
