// Bytes to a message.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kwire/core/limits.hpp>
#include <kwire/core/result.hpp>
#include <kwire/schema/detail/blank.hpp>
#include <kwire/schema/detail/read.hpp>
#include <kwire/schema/detail/refusals.hpp>
#include <kwire/schema/detail/wire_walker.hpp>
#include <kwire/schema/forms.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {
struct decoded_access;
}

/// A `result` that also tells how much of the input was left over.
template <class Message = void>
class [[nodiscard]] decoded : public result<Message> {
 public:
  using result<Message>::result;

  /// The bytes after the message. Kafka ignores them, and some real clients send them.
  [[nodiscard]] constexpr std::size_t spare_bytes() const noexcept { return spare_bytes_; }

 private:
  friend detail::decoded_access;

  std::size_t spare_bytes_ = 0;
};

namespace detail {

struct decoded_access {
  template <class Message>
  static constexpr std::size_t& spare_bytes(decoded<Message>& outcome) noexcept {
    return outcome.spare_bytes_;
  }
};

/// Says why the compiled decoder refused `bytes`.
KWIRE_COLD constexpr error explain(const struct_info& info, std::string_view bytes,
                                   api_version version, const limits& bounds,
                                   const char* out_of_memory_at) noexcept {
  if (!info.versions.contains(version)) return unknown_version(info, version);
  wire_listener nobody;
  wire_walker<> walker(bytes, version, info.flexible_versions.contains(version), nobody);
  const error over_limit = too_much_memory(bounds);
  if (out_of_memory_at != nullptr) {
    walker.stop_at(static_cast<std::size_t>(out_of_memory_at - bytes.data()), over_limit);
  }
  const bool accepted = walker.walk_struct(info);
  precondition(!accepted, "the decoder refused bytes that its tables accept");
  return walker.failure();
}

/// What came of one pass. Small enough to return in registers.
struct decode_pass {
  std::size_t used;  ///< `refused` after a failure.
  const char* out_of_memory_at;

  static constexpr std::size_t refused = SIZE_MAX;
};

template <class Message>
constexpr decode_pass read_message(Message& message, std::string_view bytes, api_version version,
                                   std::size_t memory, void* arena) {
  constexpr const struct_info& info = info_of<Message>;
  if (!info.versions.contains(version)) return {decode_pass::refused, nullptr};
  // Null is how the decoder's loops say no, so an empty input must not be null.
  const char* first = bytes.empty() ? "" : bytes.data();
  decode_context context{.memory_left = memory, .arena = arena};
  cursor<true> in{first, first + bytes.size(), &context, version.value};
  constexpr bool has_no_choice = has_one_encoding(info);
  const bool accepted = has_no_choice || info.flexible_versions.contains(version)
                            ? reader_for<&info, true, Message>::read(in, message)
                            : reader_for<&info, false, Message>::read(in, message);
  if (accepted) return {static_cast<std::size_t>(in.at - first), nullptr};
  return {decode_pass::refused, context.out_of_memory_at};
}

template <class Message, class Arena>
KWIRE_INLINE constexpr decoded<Message> blank_outcome([[maybe_unused]] Arena* arena) {
  if constexpr (std::is_trivially_copyable_v<Message>) {
    return decoded<Message>(std::in_place);
  } else {
    return decoded<Message>(std::in_place, blank_of<Message, Arena>{arena});
  }
}

template <class Message, class Arena = void>
KWIRE_INLINE constexpr decoded<Message> decode_new(std::string_view bytes, api_version version,
                                                   const limits& bounds, Arena* arena = nullptr) {
  decoded<Message> outcome = blank_outcome<Message>(arena);
  const decode_pass pass = read_message(*outcome, bytes, version, bounds.max_message_memory, arena);
  if (pass.used == decode_pass::refused) [[unlikely]] {
    outcome = explain(info_of<Message>, bytes, version, bounds, pass.out_of_memory_at);
  } else {
    decoded_access::spare_bytes(outcome) = bytes.size() - pass.used;
  }
  return outcome;
}

template <class Message>
KWIRE_COLD constexpr void start_afresh(Message& message) {
  [[maybe_unused]] const Message with_the_memory = std::move(message);
}

}  // namespace detail

/// Decodes a message body, checking all of it. A view borrows from `bytes`, which must outlive it.
/// Bad bytes give an error with their field and offset, an unknown version
/// errc::unsupported_version, and too much memory errc::limit_exceeded.
template <message_struct Message>
constexpr decoded<Message> decode(detail::input_for<Message> bytes, api_version version,
                                  const limits& bounds = {}) {
  return detail::decode_new<Message>(bytes, version, bounds);
}

/// Decodes a message body into a form that has an arena, such as `pmr_form`. The arena must outlive
/// the message. Bad bytes give an error with their field and offset, an unknown version
/// errc::unsupported_version, and too much memory errc::limit_exceeded.
template <message_struct Message>
decoded<Message> decode(detail::input_for<Message> bytes, api_version version,
                        typename form_of<Message>::arena& arena, const limits& bounds = {}) {
  return detail::decode_new<Message>(bytes, version, bounds, &arena);
}

/// Decodes over an existing message, reusing its memory and leaving nothing of its old value. A
/// view borrows from `bytes`. It fails as `decode` does, and then the message is valid, but its
/// value is not specified.
template <message_struct Message>
constexpr decoded<> decode_into(Message& message, detail::input_for<Message> bytes,
                                api_version version, const limits& bounds = {}) {
  auto pass = detail::read_message(message, bytes, version, bounds.max_message_memory, nullptr);
  if (pass.out_of_memory_at != nullptr) [[unlikely]] {
    // Capacity from earlier messages counts towards the limit, and must not fail this one.
    detail::start_afresh(message);
    pass = detail::read_message(message, bytes, version, bounds.max_message_memory, nullptr);
  }
  decoded<> outcome;
  if (pass.used == detail::decode_pass::refused) [[unlikely]] {
    outcome = detail::explain(info_of<Message>, bytes, version, bounds, pass.out_of_memory_at);
  } else {
    detail::decoded_access::spare_bytes(outcome) = bytes.size() - pass.used;
  }
  return outcome;
}

}  // namespace KWIRE_NAMESPACE
