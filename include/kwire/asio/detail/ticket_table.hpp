// Who awaits the result of each record, and which flush it holds up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A record has a ticket from the call that gives it to its result. Tickets are used again, so
/// this allocates only when more records are under way than ever before.
class ticket_table {
 public:
  struct ticket {
    std::uint64_t holder;  ///< An operation's id, or else the caller's token.
    std::uint32_t round;
    bool is_operation;
  };

  std::size_t issue(std::uint64_t holder, bool is_operation) {
    if (first_free_ == tickets_.size()) tickets_.push_back({first_free_ + 1, 0, false});
    const std::size_t number = first_free_;
    first_free_ = static_cast<std::size_t>(tickets_[number].holder);
    tickets_[number] = {holder, round_, is_operation};
    ++in_this_round_;
    return number;
  }

  ticket redeem(std::size_t number) {
    const ticket redeemed = tickets_[number];
    tickets_[number].holder = std::exchange(first_free_, number);
    const std::uint32_t age = round_ - redeemed.round;
    --(age == 0 ? in_this_round_ : in_ended_rounds_[in_ended_rounds_.size() - age]);
    return redeemed;
  }

  /// The tickets issued since the last call make up one round.
  void end_round() {
    in_ended_rounds_.push_back(std::exchange(in_this_round_, 0));
    ++round_;
  }

  /// Forgets the oldest round that has ended, if all its tickets are back.
  bool take_settled_round() {
    if (in_ended_rounds_.empty() || in_ended_rounds_.front() > 0) return false;
    in_ended_rounds_.pop_front();
    return true;
  }

 private:
  std::vector<ticket> tickets_;  // The `holder` of a free one is the next free one.
  std::size_t first_free_ = 0;
  std::deque<std::size_t> in_ended_rounds_;
  std::size_t in_this_round_ = 0;
  std::uint32_t round_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
