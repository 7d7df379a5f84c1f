// Who awaits the result of each record, and which flush it holds up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

/// A record has a ticket from the call that gives it to its result. Most tickets fit in their own
/// number. The others are stored, in places that are used again.
class ticket_table {
 public:
  struct ticket {
    std::uint64_t holder;  ///< An operation's id, or else the caller's token.
    std::uint32_t round;
    bool is_operation;
  };

  std::uint64_t issue(std::uint64_t holder, bool is_operation) {
    ++in_this_round_;
    if (is_operation || holder > UINT32_MAX) return store({holder, round_, is_operation});
    return self_contained | std::uint64_t{round_} << 32 | holder;
  }

  ticket redeem(std::uint64_t number) {
    const ticket redeemed = take(number);
    const std::uint32_t age = (round_ - redeemed.round) & round_bits;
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
  /// Marks a number that has the round in its next 31 bits, and the holder in its last 32.
  static constexpr std::uint64_t self_contained = std::uint64_t{1} << 63;
  static constexpr std::uint32_t round_bits = INT32_MAX;

  std::size_t store(const ticket& issued) {
    if (first_free_ == tickets_.size()) tickets_.push_back({first_free_ + 1, 0, false});
    const std::size_t place = first_free_;
    first_free_ = static_cast<std::size_t>(std::exchange(tickets_[place], issued).holder);
    return place;
  }

  ticket take(std::uint64_t number) noexcept {
    if (number >= self_contained) {
      return {number & UINT32_MAX, static_cast<std::uint32_t>(number >> 32), false};
    }
    const auto place = static_cast<std::size_t>(number);
    const ticket stored = tickets_[place];
    tickets_[place].holder = std::exchange(first_free_, place);
    return stored;
  }

  std::vector<ticket> tickets_;  // The `holder` of a free one is the next free one.
  std::size_t first_free_ = 0;
  std::deque<std::size_t> in_ended_rounds_;
  std::size_t in_this_round_ = 0;
  std::uint32_t round_ = 0;
};

}  // namespace KWIRE_NAMESPACE::detail
