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

  result<> on_request(bytes_view frame);

  /// Requests before the one that it answers are given up.
  result<> on_response(bytes_view frame);

  /// `frame` need hold only its correlation id.
  [[nodiscard]] bool awaits(bytes_view frame) const;
  [[nodiscard]] bool awaits_sasl_token() const { return awaits_sasl_token_; }
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }
  void forget_requests() { waiting_.clear(); }

  /// Whether `response` has the correlation id of `request`.
  [[nodiscard]] static bool answers(bytes_view response, bytes_view request);

 private:
  struct pending {
    api_key key;
    api_version version;
    std::int32_t correlation_id;
  };

  [[nodiscard]] std::list<pending>::const_iterator find_request(bytes_view response) const;

  frame_printer& printer_;
  std::list<pending> waiting_;
  bool sends_sasl_tokens_ = false;
  bool awaits_sasl_token_ = false;
};

}  // namespace kwire::cli
