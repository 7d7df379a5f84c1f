// Members and consumers on a network that fails. KWIRE_SEEDS says how many runs to make.
#include <cstdlib>
#include <list>

#include <kwire/group/round_robin_assignor.hpp>

#include "group/model_logs.hpp"
#include "support/broker_releases.hpp"

namespace kwire::test {
namespace {

using namespace std::chrono_literals;

/// Sleeps as an event loop would, so a deadline that is missing stops the run short of its goal.
class group_simulation {
 public:
  group_simulation(std::uint64_t seed, bool has_faults)
      : random_(seed), seed_(seed), has_faults_(has_faults), is_faulty_(has_faults) {
    const bool is_classic = seed % 4 != 3;
    const int oldest = is_classic ? 0 : static_cast<int>(release::v3_9);
    versions_ = versions_with(static_cast<release>(oldest + random_.below(release_count - oldest)));
    for (int count = 0; count < 4; ++count) add_partition();
  }

  void run() {
    add_client();
    for (int step = 0; step < 60; ++step) {
      disturb();
      run_for(250ms);
    }
    is_faulty_ = false;
    for (client& each : clients_) each.cut_off_until = now_;
    run_for(model_group::session);
    add_client();
    for (int second = 0; second < 40 && !is_all_read(); ++second) run_for(1s);
    REQUIRE(is_all_read());
    for (client& each : clients_) act(each, [&] { each.member.leave(); });
    run_for(8s);
    for (const client& each : clients_) CHECK((each.is_dead || each.member.has_left()));
    for (std::int32_t index = 0; const auto& log : logs_.logs) {
      if (log.end > 0) CHECK(group_.committed[index].committed_offset == log.end);
      ++index;
    }
  }

 private:
  /// The connections of one part. A number changes when its connection is closed.
  using links = std::map<std::int32_t, int>;

  struct client {
    client(group_simulation& world, member_settings settings)
        : cache({.metadata_max_age_ms = 2s, .seed = settings.seed}),
          reader(cache, {.auto_offset_reset = offset_reset::earliest, .request_timeout_ms = 1s},
                 [&world, this](fetched_records& records) { world.on_records(*this, records); }),
          member(cache, std::move(settings), world.listener(*this)) {}

    metadata_cache cache;
    consumer reader;
    consumer_group_member member;
    links cache_links, reader_links, member_links;
    time_point wake_at = never;
    time_point cut_off_until;
    bool is_dead = false;
  };

  struct progress {
    client* owner = nullptr;
    std::int64_t next = 0;
    std::int64_t furthest = 0;
  };

  void add_partition() {
    logs_.logs.push_back({.leader = random_.below(model_logs::broker_count)});
    partitions_.emplace_back();
    group_.set_partition_count(static_cast<std::int32_t>(partitions_.size()));
  }

  void add_client() {
    member_settings settings{.group_id = "g",
                             .session_timeout_ms = model_group::session,
                             .heartbeat_interval_ms = model_group::heartbeat_interval,
                             .auto_commit_interval_ms = 1s,
                             .seed = random_.below(3) == 0 ? 0 : random_.next()};
    const partition_assignor eager[] = {range_assignor(), round_robin_assignor(),
                                        sticky_assignor()};
    settings.partition_assignment_strategy = {seed_ % 4 == 0 ? eager[seed_ / 4 % 3]
                                                             : cooperative_sticky_assignor()};
    if (seed_ % 4 == 3) settings.group_protocol = group_protocol::consumer;
    client& added = clients_.emplace_back(*this, settings);
    act(added, [&] { ok(added.member.subscribe({"t"})); });
  }

  rebalance_listener listener(client& self) {
    const auto release = [this, &self](const std::vector<topic_partition>& names) {
      self.reader.unassign(names);
      for (const topic_partition& name : names) {
        REQUIRE(std::exchange(of(name).owner, nullptr) == &self);
      }
    };
    rebalance_listener calls = listener_for(self.reader);
    calls.on_assigned = [this, &self](const std::vector<partition_offset>& starts) {
      self.reader.assign(starts);
      for (const partition_offset& start : starts) {
        progress& state = of(start.partition);
        REQUIRE_MESSAGE(std::exchange(state.owner, &self) == nullptr, "two owners");
        state.next = (std::max)(start.offset, std::int64_t{0});
        REQUIRE_MESSAGE(state.next <= state.furthest, "records are lost");
        if (!has_faults_) REQUIRE_MESSAGE(state.next == state.furthest, "records come twice");
      }
    };
    calls.on_revoked = release;
    calls.on_lost = [this, release](const std::vector<topic_partition>& names) {
      REQUIRE(has_faults_);
      release(names);
    };
    return calls;
  }

  progress& of(const topic_partition& name) {
    return partitions_.at(static_cast<std::size_t>(name.partition));
  }

  void on_records(const client& self, fetched_records& records) {
    progress& state = of(records.partition());
    REQUIRE(state.owner == &self);
    for (const record_view& record : records) {
      REQUIRE(record.offset == state.next++);
      state.furthest = (std::max)(state.furthest, state.next);
      if (random_.below(16) == 0) break;
    }
  }

  bool is_all_read() {
    for (std::size_t index = 0; index < partitions_.size(); ++index) {
      const progress& state = partitions_[index];
      if (state.owner == nullptr || state.next != logs_.logs[index].end) return false;
    }
    return true;
  }

  void disturb() {
    logs_.append(random_.below(partitions_.size()), 1 + random_.below(5));
    client& someone = *std::next(clients_.begin(), random_.below(std::ssize(clients_)));
    const int kind = random_.below(40);
    if (kind < 4 && clients_.size() < 4) add_client();
    if (kind == 4) act(someone, [&] { someone.member.leave(); });
    if (kind == 5 || kind == 6) act(someone, [&] { ok(someone.member.subscribe({"t"})); });
    if (kind == 7) add_partition();
    if (kind >= 8 && kind < 12) {
      logs_.elect(random_.below(partitions_.size()), random_.below(model_logs::broker_count));
    }
    if (!has_faults_) return;
    if (kind == 12 || kind == 13) {
      coordinator_ = random_.below(model_logs::broker_count);
      group_.move();
    }
    if (kind == 14) logs_.sessions.clear();
    if (kind == 15) someone.cut_off_until = now_ + 1s * random_.below(7);
    if (kind == 16 && random_.below(2) == 0) crash(someone);
  }

  void crash(client& victim) {
    victim.is_dead = true;
    for (progress& state : partitions_) {
      if (state.owner == &victim) state.owner = nullptr;
    }
  }

  void after(std::chrono::milliseconds delay, std::function<void()> event) {
    events_.emplace(now_ + delay, std::move(event));
  }

  void run_for(std::chrono::milliseconds span) {
    const time_point end = now_ + span;
    while (!events_.empty() && events_.begin()->first <= end) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      group_.set_time(now_);
      event.mapped()();
    }
    now_ = end;
  }

  /// Does something to a client, and then takes one turn of its event loop.
  void act(client& self, const std::function<void()>& action) {
    if (self.is_dead) return;
    action();
    if (!is_faulty_ || random_.below(4) > 0) {
      self.member.poll(now_);
    } else {
      wake(self, now_ + 50ms);
    }
    self.member.take_errors(now_, [&](const client_error& failure) {
      REQUIRE_MESSAGE((has_faults_ && !self.member.fatal_error()), failure.message());
    });
    self.reader.take_errors(now_, [](const consumer_error& each) { FAIL(each.error.message()); });
    serve(self, self.member, self.member_links);
    serve(self, self.reader, self.reader_links);
    if (const auto next = self.cache.next_request(0, versions_, now_)) {
      send(self, self.cache, self.cache_links, std::get<0>(*next));
    }
    const time_point deadline = (std::min)(
        {self.member.next_deadline(), self.reader.next_deadline(), self.cache.next_deadline()});
    REQUIRE(++turns_ < 100'000);
    wake(self, (std::max)(deadline, now_));
  }

  void wake(client& self, time_point at) {
    if (at >= self.wake_at) return;
    self.wake_at = at;
    events_.emplace(at, [this, &self, at] {
      if (self.wake_at == at) act(self, [&] { self.wake_at = never; });
    });
  }

  template <class Part>
  void serve(client& self, Part& part, links& open) {
    for (std::int32_t broker = 0; broker < model_logs::broker_count; ++broker) {
      if (part.is_overdue(broker, now_)) {
        ++open[broker];
        part.on_disconnect(broker, now_);
      }
      if (!part.wants(broker)) continue;
      if (const auto next = part.next_request(broker, versions_, now_)) {
        std::visit([&](const auto& typed) { send(self, part, open, typed); }, *next);
      }
    }
  }

  std::chrono::milliseconds latency() { return 1ms * (1 + random_.below(20)); }
  bool is_dropped(const client& self) {
    return now_ < self.cut_off_until || (is_faulty_ && random_.below(25) == 0);
  }

  template <class Part, class Request>
  void send(client& self, Part& part, links& open, const outgoing<Request>& next) {
    require_encodable(next);
    // Nothing can tell a JoinGroup that has vanished from a slow rebalance, so those losses, and
    // those of the cache, which has no timeout of its own, always close the connection.
    constexpr api_key key = key_of<Request>;
    const bool is_silent = key != api_key::join_group && key != api_key::sync_group &&
                           key != api_key::metadata && random_.below(2) == 0;
    const std::int32_t broker = next.broker;
    const auto arrive = [this, &self, &open, broker, link = open[broker]](
                            std::chrono::milliseconds wait, const std::function<void()>& event) {
      after(wait + latency(), [=, this, &self, &open] {
        if (open[broker] == link) act(self, event);
      });
    };
    const auto drop = [=, this, &part] {
      if (!is_silent) arrive(0ms, [=, this, &part] { part.on_disconnect(broker, now_); });
    };
    const reply_to<response_to<Request>> reply = [=, this, &self, &part](const auto& response) {
      if (is_dropped(self)) return drop();
      arrive(wait_for(response), [=, this, &part] { part.on_response(broker, response, now_); });
    };
    if (is_dropped(self)) return drop();
    after(latency(), [=, this] { answer(next, reply); });
  }

  template <class Response>
  static std::chrono::milliseconds wait_for(const Response& response) {
    if constexpr (std::is_same_v<Response, fetch_response>) {
      const auto is_idle = [](const fetch_response_partition& each) {
        return each.error_code == error_code::none && each.records->empty();
      };
      if (response.responses.empty() ||
          std::ranges::all_of(response.responses[0].partitions, is_idle)) {
        return 500ms;
      }
    }
    return 0ms;
  }

  template <class Request, class Response>
  void answer(const outgoing<Request>& sent, const reply_to<Response>& reply) {
    if constexpr (std::is_same_v<Request, find_coordinator_request>) {
      if (sent.version.value < 4) return reply({.node_id = coordinator_});
      reply({.coordinators = {{.key = "g", .node_id = coordinator_}}});
    } else if constexpr (requires { logs_.answer(0, sent.request, sent.version); }) {
      reply(logs_.answer(sent.broker, sent.request, sent.version));
    } else if (sent.broker == coordinator_) {
      group_.handle(sent.request, sent.version, reply);
    } else if constexpr (std::is_same_v<Request, offset_commit_request>) {
      reply({.topics = {{.name = "t", .partitions = {{0, error_code::not_coordinator}}}}});
    } else {
      reply({.error_code = error_code::not_coordinator});
    }
  }

  detail::seeded_random random_;
  std::uint64_t seed_;
  bool has_faults_;
  bool is_faulty_;
  negotiated_versions versions_;
  time_point now_ = time_point() + 1h;
  std::list<client> clients_;
  std::multimap<time_point, std::function<void()>> events_;
  model_logs logs_;
  model_group group_;
  std::int32_t coordinator_ = 0;
  std::vector<progress> partitions_;
  int turns_ = 0;
};

void simulate_groups(bool has_faults) {
  const char* asked = std::getenv("KWIRE_SEEDS");
  const std::uint64_t count = asked != nullptr ? std::stoull(asked) : 12;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    group_simulation(seed, has_faults).run();
  }
}

TEST_CASE("while members come and go, every record is read exactly once" *
          doctest::test_suite("simulation")) {
  simulate_groups(false);
}

TEST_CASE("under faults, no partition has two owners and no record is lost or reordered" *
          doctest::test_suite("simulation")) {
  simulate_groups(true);
}

}  // namespace
}  // namespace kwire::test
