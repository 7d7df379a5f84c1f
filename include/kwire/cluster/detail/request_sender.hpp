// What lets a response find the part that asked for it.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <memory>

#include <kwire/protocol/detail/sender_id.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The base of each of the library's parts.
class request_sender {
  friend class response_routing;

  std::size_t serial_ = 0;
  std::shared_ptr<const void> lifetime_;
};

class response_routing {
 public:
  /// The id to send a part's requests under.
  template <class Part>
  static sender_id enrol(Part& part) noexcept {
    if constexpr (std::derived_from<Part, request_sender>) {
      request_sender& base = part;
      if (base.serial_ == 0) base.serial_ = next_serial();
    }
    return id_of(part);
  }

  /// Whether the response to a request of `sender` can be for `part`.
  template <class Part>
  static constexpr bool may_be_for(const Part& part, sender_id sender) noexcept {
    if (sender == unknown_sender) return true;
    const sender_id own = id_of(part);
    // A part that was never enrolled has its requests sent by the program.
    return sender == sent_by_hand ? own.serial == 0 : sender == own;
  }

  /// Expires when a part of the library is destroyed. It is empty for a user's own part.
  template <class Part>
  static std::weak_ptr<const void> lifetime_of([[maybe_unused]] Part& part) {
    if constexpr (std::derived_from<Part, request_sender>) {
      request_sender& base = part;
      if (!base.lifetime_) base.lifetime_ = std::make_shared<char>();
      return base.lifetime_;
    } else {
      return {};
    }
  }

 private:
  template <class Part>
  static constexpr sender_id id_of(const Part& part) noexcept {
    if constexpr (std::derived_from<Part, request_sender>) {
      const request_sender& base = part;
      return {&base, base.serial_};
    } else {
      return {&part};
    }
  }

  static std::size_t next_serial() noexcept {
    static std::atomic<std::size_t> last = 0;
    return last.fetch_add(1, std::memory_order_relaxed) + 1;
  }
};

}  // namespace KWIRE_NAMESPACE::detail
