// The coordinator of one classic group. Its writes are stored at once.
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <kwire/group/coordinator.hpp>

#include "growth.hpp"

namespace kwire::bench {
namespace {

/// A member's number is the token of its requests.
class group_rig {
 public:
  explicit group_rig(std::int32_t members) : ids_(static_cast<std::size_t>(members)) {
    coordinator_.start(0, now_);
  }

  /// Each member asks for an id and joins with it. Then the first rebalance ends.
  void join_all() {
    const join_group_request_protocol_view protocols[] = {{.name = "range", .metadata = "topics"}};
    for (int pass = 0; pass < 2; ++pass) {
      for (std::size_t who = 0; who < ids_.size(); ++who) {
        send(who, join_group_request_view{.group_id = "g",
                                          .session_timeout_ms = 45'000,
                                          .rebalance_timeout_ms = 300'000,
                                          .member_id = ids_[who],
                                          .protocol_type = "consumer",
                                          .protocols = protocols});
      }
    }
    for (int wakes = 0; successes_ < ids_.size(); ++wakes) {
      require(wakes < 10, "every member to join");
      now_ = coordinator_.next_deadline();
      coordinator_.advance(0, now_);
      drain();
    }
  }

  void sync_all() {
    successes_ = 0;
    for (std::size_t who = 0; who < ids_.size(); ++who) {
      send(who,
           sync_group_request_view{.group_id = "g", .generation_id = 1, .member_id = ids_[who]});
    }
    require(successes_ == ids_.size(), "every member to sync");
  }

  /// The members take turns.
  void heartbeat() {
    successes_ = 0;
    beating_ = beating_ + 1 == ids_.size() ? 0 : beating_ + 1;
    now_ += std::chrono::microseconds(100);
    send(beating_,
         heartbeat_request_view{.group_id = "g", .generation_id = 1, .member_id = ids_[beating_]});
    require(successes_ == 1, "a heartbeat to succeed");
  }

 private:
  template <class Request>
  void send(std::size_t who, const Request& request) {
    coordinator_.on_request({who, api_version{4}, "client", "/host"}, request, now_);
    drain();
  }

  void drain() {
    while (const auto write = coordinator_.next_write())
      coordinator_.on_stored(write->id, error_code::none, now_);
    while (const auto response = coordinator_.next_response()) {
      if (const auto* joined = std::get_if<join_group_response>(&response->message))
        ids_[response->token] = joined->member_id;
      std::visit([this](const auto& message) { count(message); }, response->message);
    }
    deadline_ = coordinator_.next_deadline();
  }

  template <class Response>
  void count(const Response& response) {
    if constexpr (requires { response.error_code; }) {
      if (response.error_code == error_code::none) ++successes_;
    }
  }

  std::vector<std::string> ids_;
  std::size_t successes_ = 0;
  std::size_t beating_ = 0;
  time_point now_;
  time_point deadline_;
  group_coordinator coordinator_{{.message_max_bytes = 100'000'000}};
};

}  // namespace

void measure_group(std::int32_t members) {
  group_rig rig(members);
  print_row("group-joins", members, time_of([&] { rig.join_all(); }));
  rig.sync_all();
  print_row("group-heartbeat", members, least_time_of([&] { rig.heartbeat(); }));
}

}  // namespace kwire::bench
