// One connection of a network client: its setup, its bytes, and who waits for each response.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/network/detail/attached_part.hpp>
#include <kwire/network/detail/connection_setup.hpp>
#include <kwire/network/network_action.hpp>

namespace KWIRE_NAMESPACE::detail {

using part_pointer = std::shared_ptr<attached_part>;

/// After any error, close it.
class broker_connection {
 public:
  using stage = connection_setup::stage;
  using outcome = result<void, client_error>;

  struct response {
    response_frame frame;
    part_pointer part;
  };

  broker_connection(connection_id id, const network_settings& settings, connection_setup setup,
                    std::int16_t api_versions_version, time_point now)
      : id_(id),
        settings_(&settings),
        setup_(std::move(setup)),
        protocol_(every_api(api_versions_version), setup_.protocol_settings()),
        progress_at_(now),
        used_at_(now) {}

  [[nodiscard]] connection_id id() const noexcept { return id_; }
  [[nodiscard]] const broker_info& broker() const noexcept { return setup_.broker(); }
  [[nodiscard]] stage current_stage() const noexcept { return setup_.current(); }
  [[nodiscard]] bool is_ready() const noexcept { return setup_.current() == stage::ready; }
  [[nodiscard]] std::size_t in_flight() const noexcept { return senders_.size(); }
  [[nodiscard]] frame_reader& input() noexcept { return protocol_.input(); }

  [[nodiscard]] bool has_unwritten_bytes() const noexcept {
    return !being_written_.empty() || !protocol_.output().empty();
  }

  /// Whether nothing would be lost if it were closed.
  [[nodiscard]] bool is_idle() const noexcept {
    return is_ready() && senders_.empty() && !has_unwritten_bytes();
  }

  /// A part is asked only when its bytes can go at once: with acks=0, being asked is success.
  [[nodiscard]] bool can_send(time_point now) const noexcept {
    return is_ready() && being_written_.empty() && now < setup_.renew_at();
  }

  void on_connected(time_point now) noexcept {
    if (setup_.current() != stage::connecting) return;
    setup_.on_connected();
    progress_at_ = now;
  }

  /// Queues all that `part` has for this broker, and returns how many requests that was.
  result<std::size_t, client_error> send(const part_pointer& part, time_point now) {
    const negotiated_versions& versions = versions_for(part);
    for (std::size_t count = 0;; ++count) {
      if (is_idle()) progress_at_ = now;
      const auto sent = part->send_next(broker().id, protocol_, versions, now);
      if (!sent) return sent.error();
      if (!*sent) return count;
      used_at_ = now;
      if (protocol_.waiting() > senders_.size()) senders_.push_back(part);
      if (!part->is_attached()) return count + 1;
    }
  }

  /// The bytes for the next write, if there are any and the last write has ended.
  std::optional<bytes_view> start_write() noexcept {
    const bool may_write = setup_.current() != stage::connecting && being_written_.empty();
    if (!may_write || protocol_.output().empty()) return std::nullopt;
    protocol_.take_output(being_written_);
    return being_written_.view();
  }

  /// Returns how many bytes the write had.
  std::size_t on_written(time_point now) noexcept {
    if (senders_.empty()) progress_at_ = (std::max)(progress_at_, now);
    const std::size_t size = being_written_.size();
    being_written_.clear();
    return size;
  }

  /// The next response for a part. Those of the setup are handled here.
  result<std::optional<response>, client_error> next_response(time_point now) {
    while (setup_.current() != stage::connecting) {
      const auto frame = protocol_.next_response();
      if (!frame) return unreadable(frame.error());
      if (setup_.current() == stage::negotiating && protocol_.ready()) {
        progress_at_ = now;
        if (const outcome begun = setup_.authenticate(protocol_); !begun) return begun.error();
      }
      if (!*frame) break;

      progress_at_ = (std::max)(progress_at_, now);
      if (!senders_.empty()) return take_sender(**frame, now);
      if (const outcome taken = setup_.on_response(**frame, protocol_, now); !taken) {
        return taken.error();
      }
    }
    return std::nullopt;
  }

  /// The broker reads nothing more until then, so the requests behind get that much longer.
  void on_throttle(time_point until) noexcept {
    if (senders_.empty()) return;
    progress_at_ = (std::max)(progress_at_, until);
    is_behind_throttle_ = true;
  }

  /// Lets time pass. Fails if the broker has taken too long.
  outcome on_timeout(time_point now) {
    if (is_overdue(now)) {
      const bool is_connecting = setup_.current() == stage::connecting;
      return client_error(error_code::request_timed_out,
                          is_connecting ? "no connection within socket_connection_setup_timeout_ms"
                                        : awaited_name() + " got no answer within its timeout",
                          local_error::timed_out);
    }
    if (is_idle() && now >= setup_.renew_at()) {
      progress_at_ = now;
      return setup_.authenticate(protocol_);
    }
    return setup_.resume(protocol_, now);
  }

  /// When it has carried no request for `connections_max_idle_ms`.
  [[nodiscard]] time_point unused_at() const noexcept {
    if (!is_idle() || settings_->connections_max_idle_ms.count() < 0) return never;
    const std::chrono::milliseconds least(1000);  // Or it would close before its first request.
    return later(used_at_, (std::max)(settings_->connections_max_idle_ms, least));
  }

  [[nodiscard]] time_point next_deadline(time_point now) const {
    if (is_idle()) return (std::min)(setup_.renew_at(), unused_at());
    return timed_by_part(now) ? never : overdue_at();
  }

  /// Adds to the program's own account of a lost connection what the stage suggests.
  [[nodiscard]] client_error explain_loss(const client_error& reason) const {
    if (reason.local() != local_error::connection_failed) return reason;
    if (setup_.sasl().is_refused_by_closing()) {
      return {error_code::sasl_authentication_failed,
              "the broker closed the connection during SASL, so it refuses the credentials",
              local_error::authentication};
    }
    if (setup_.current() == stage::connecting) return reason;
    const char* hint = "";
    if (setup_.current() == stage::negotiating) {
      hint = "; no answer came to ApiVersions, so the listener may need TLS";
    } else if (protocol_.waiting() > 0 && !has_served_ && settings_->sasl.name.empty()) {
      hint = "; no answer came to the first request, so the listener may need SASL";
    }
    return {reason.code(), reason.cause() + hint, reason.local()};
  }

 private:
  struct part_versions {
    std::weak_ptr<attached_part> part;
    negotiated_versions versions;
  };

  const negotiated_versions& versions_for(const part_pointer& part) {
    for (const part_versions& each : versions_) {
      if (!each.part.owner_before(part) && !part.owner_before(each.part)) return each.versions;
    }
    std::erase_if(versions_, [](const part_versions& each) { return each.part.expired(); });
    versions_.push_back({part, protocol_.versions().narrowed_to(part->apis())});
    return versions_.back().versions;
  }

  std::optional<response> take_sender(const response_frame& frame, time_point now) {
    response next{frame, std::move(senders_.front())};
    senders_.pop_front();
    if (senders_.empty()) is_behind_throttle_ = false;
    has_served_ = true;
    used_at_ = now;
    return next;
  }

  /// The verdict of the part that has waited longest, if its own timeout is the one that counts.
  /// A part knows nothing of a throttle that another part has earned.
  [[nodiscard]] std::optional<bool> timed_by_part(time_point now) const {
    if (senders_.empty() || is_behind_throttle_ || !senders_.front()->is_attached()) {
      return std::nullopt;
    }
    return senders_.front()->is_overdue(broker().id, now);
  }

  [[nodiscard]] time_point overdue_at() const noexcept {
    const bool is_connecting = setup_.current() == stage::connecting;
    return later(progress_at_, is_connecting ? settings_->socket_connection_setup_timeout_ms
                                             : settings_->request_timeout_ms);
  }

  [[nodiscard]] bool is_overdue(time_point now) const {
    return !is_idle() && timed_by_part(now).value_or(now >= overdue_at());
  }

  [[nodiscard]] std::string awaited_name() const {
    if (setup_.current() == stage::authenticating) return "SASL authentication";
    const std::optional<api_key> key = protocol_.awaited_key();
    return key ? to_string(*key) : "a write";
  }

  [[nodiscard]] client_error unreadable(const error& failure) const {
    if (protocol_.versions_refusal() == error_code::rebootstrap_required) {
      return {error_code::rebootstrap_required,
              "ApiVersions failed: this address leads to another cluster or another broker",
              local_error::wrong_cluster};
    }
    return {error_code::network_exception, awaited_name() + " failed: " + failure.message(),
            local_error::bad_response};
  }

  connection_id id_;
  const network_settings* settings_;
  connection_setup setup_;
  client_connection protocol_;
  byte_buffer being_written_;
  std::deque<part_pointer> senders_;  // Of the requests in flight, in the order of their ids.
  std::vector<part_versions> versions_;
  time_point progress_at_;  // From when the broker's next step is timed.
  time_point used_at_;
  bool is_behind_throttle_ = false;
  bool has_served_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
