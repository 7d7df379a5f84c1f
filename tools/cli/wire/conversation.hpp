// Pairs the responses of one connection with its requests, as a bystander sees them.
#pragma once

#include <cstdint>
#include <list>
#include <optional>

#include "wire/frame_printer.hpp"

namespace kwire::cli {

/// A client has `request_tracker`, and may insist on order. A recording can lack any frame, and
/// nothing in it says when bare SASL tokens end.
class conversation {
 public:
  explicit conversation(frame_printer& printer) : printer_(printer) {}

  frame_context context;

  /// A frame that is cut before its correlation id gives errc::truncated.
  result<> on_request(captured_bytes frame);

  /// Requests before the one that it answers are given up.
  result<> on_response(captured_bytes frame);

  /// `frame` need hold only its correlation id.
  [[nodiscard]] bool awaits(bytes_view frame) const;
  [[nodiscard]] bool awaits_sasl_token() const { return awaits_sasl_token_; }
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }
  [[nodiscard]] std::size_t memory() const { return memory_; }
  void forget_requests() { forget_before(waiting_.end()); }

  /// Whether `response` has the correlation id of `request`.
  [[nodiscard]] static bool answers(bytes_view response, bytes_view request);

 private:
  struct pending {
    api_key key;
    api_version version;
    std::int32_t correlation_id;
    request_facts facts;

    [[nodiscard]] std::size_t memory() const;
  };

  [[nodiscard]] std::list<pending>::const_iterator find_request(bytes_view response) const;
  void remember(pending request);
  void forget_before(std::list<pending>::const_iterator kept);
  pending take_oldest();

  frame_printer& printer_;
  std::list<pending> waiting_;
  std::size_t memory_ = 0;
  bool sends_sasl_tokens_ = false;
  bool awaits_sasl_token_ = false;
};

}  // namespace kwire::cli
