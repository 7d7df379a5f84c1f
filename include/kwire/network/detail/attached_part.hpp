// A part as the network client sees it, whatever its type.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>

#include <kwire/cluster/client_error.hpp>
#include <kwire/cluster/detail/failures.hpp>
#include <kwire/cluster/detail/throttle.hpp>
#include <kwire/cluster/exchange.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A set of connections, one to each broker. A broker answers a connection's requests one at a
/// time, so a part whose requests it may hold has a set to itself.
using connection_set_id = std::uint64_t;
inline constexpr connection_set_id shared_set = 0;

constexpr bool may_be_held(api_key key) noexcept {
  return key == api_key::fetch || key == api_key::share_fetch || key == api_key::join_group ||
         key == api_key::sync_group;
}

/// Its calls are made once for a turn or a request, and never for a record.
class attached_part {
 public:
  attached_part() = default;
  attached_part(const attached_part&) = delete;
  attached_part& operator=(const attached_part&) = delete;
  virtual ~attached_part() = default;

  /// False once the part is detached or destroyed. Nothing else may be called then.
  [[nodiscard]] virtual bool is_attached() const noexcept = 0;
  [[nodiscard]] virtual std::span<const api_range> apis() const noexcept = 0;
  [[nodiscard]] virtual bool wants(std::int32_t broker) const = 0;

  /// Queues the next request for this broker on `connection`, and returns whether there was one.
  virtual result<bool, client_error> send_next(std::int32_t broker, client_connection& connection,
                                               const negotiated_versions& versions,
                                               time_point now) = 0;

  /// Takes a broker's responses in the order of the requests, and returns each one's throttle.
  virtual result<std::chrono::milliseconds> receive(std::int32_t broker,
                                                    const response_frame& frame,
                                                    const limits& bounds, time_point now) = 0;

  virtual void on_disconnect(std::int32_t broker, time_point now, const client_error& reason) = 0;
  virtual void on_timeout(time_point now) = 0;

  /// Nothing if the part keeps no timeouts of its own.
  [[nodiscard]] virtual std::optional<bool> is_overdue(std::int32_t broker,
                                                       time_point now) const = 0;
  [[nodiscard]] virtual time_point next_deadline() const = 0;

  connection_set_id set = shared_set;
  const void* address = nullptr;  ///< Of the user's part, by which `detach` finds it.
  bool is_detached = false;
};

template <class Part>
class attachment final : public attached_part {
 public:
  explicit attachment(Part& part) : part_(&part), lifetime_(response_routing::lifetime_of(part)) {
    address = &part;
  }

  [[nodiscard]] bool is_attached() const noexcept override {
    return !is_detached && (!std::derived_from<Part, request_sender> || !lifetime_.expired());
  }

  [[nodiscard]] std::span<const api_range> apis() const noexcept override { return Part::apis; }

  [[nodiscard]] bool wants([[maybe_unused]] std::int32_t broker) const override {
    if constexpr (requires { part_->wants(broker); }) {
      return part_->wants(broker);
    } else {
      return false;
    }
  }

  result<bool, client_error> send_next(std::int32_t broker, client_connection& connection,
                                       const negotiated_versions& versions,
                                       time_point now) override {
    const auto next = part_->next_request(broker, versions, now);
    if (!next) return false;
    const auto send = [&](const auto& each) -> result<bool, client_error> {
      const auto sent = connection.send(each.request, each.version);
      if (sent) return true;
      return cannot_encode(key_of<std::remove_cvref_t<decltype(each.request)>>, sent.error());
    };
    return std::visit(send, *next);
  }

  result<std::chrono::milliseconds> receive(std::int32_t broker, const response_frame& frame,
                                            const limits& bounds, time_point now) override {
    std::chrono::milliseconds pause{0};
    const auto handle = [&](const response_header& /*header*/, const auto& response) {
      pause = throttle_of(response);
      part_->on_response(broker, response, now);
    };
    const std::type_identity<typename Part::request> requests;
    if (auto handled = dispatch_response(requests, frame, handle, bounds); !handled) {
      return handled.error();
    }
    return pause;
  }

  void on_disconnect(std::int32_t broker, time_point now,
                     [[maybe_unused]] const client_error& reason) override {
    if constexpr (requires { part_->on_disconnect(broker, now, reason); }) {
      part_->on_disconnect(broker, now, reason);
    } else {
      part_->on_disconnect(broker, now);
    }
  }

  void on_timeout([[maybe_unused]] time_point now) override {
    if constexpr (requires { part_->on_timeout(now); }) part_->on_timeout(now);
  }

  [[nodiscard]] std::optional<bool> is_overdue([[maybe_unused]] std::int32_t broker,
                                               [[maybe_unused]] time_point now) const override {
    if constexpr (requires { part_->is_overdue(broker, now); }) {
      return part_->is_overdue(broker, now);
    } else {
      return std::nullopt;
    }
  }

  [[nodiscard]] time_point next_deadline() const override { return part_->next_deadline(); }

 private:
  Part* part_;
  std::weak_ptr<const void> lifetime_;
};

}  // namespace KWIRE_NAMESPACE::detail
