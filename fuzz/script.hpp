// An input that is read as a series of choices, to drive a state machine.
#pragma once

#include <initializer_list>
#include <limits>

#include <kwire/cluster/time.hpp>
#include <kwire/messages/error_code.hpp>

#include "target.hpp"

namespace kwire::fuzz {

/// Most bytes stand for the usual choice, so that a random input gets far.
class script {
 public:
  explicit script(bytes_view input) : input_(input) {}

  [[nodiscard]] bool has_ended() const { return input_.empty(); }
  std::uint8_t next() { return take_choice(input_); }
  bool is_rare() { return next() >= 224; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[next() % choices.size()];
  }

  template <class Integer>
  Integer number(Integer usual) {
    using bounds = std::numeric_limits<Integer>;
    constexpr Integer odd[] = {bounds::min(),     Integer(-2),  Integer(-1), 0, 1, 3,
                               bounds::max() - 1, bounds::max()};
    const std::uint8_t chosen = next();
    return chosen < 240 ? usual : odd[chosen % std::size(odd)];
  }

  error_code code() {
    const std::uint8_t chosen = next();
    if (chosen < 224) return error_code::none;
    return static_cast<error_code>(next() % (chosen < 240 ? 140 : 32) -
                                   1);  // The first matter most.
  }

  /// By anything from a millisecond to half a minute, or up to a deadline within the hour.
  void let_time_pass(time_point deadline = never) {
    const std::uint8_t chosen = next();
    const bool sleeps = chosen >= 224 && deadline > now && deadline < now + std::chrono::hours(1);
    now = sleeps ? deadline : now + std::chrono::milliseconds(1 << (chosen % 16));
  }

  time_point now = time_point{} + std::chrono::hours(1);

 private:
  bytes_view input_;
};

inline seed_list script_seeds() {
  seed_list seeds = {std::string(200, '\x0a'), std::string(200, '\x0b')};
  for (std::uint32_t seed = 1; seed <= 4; ++seed) seeds.push_back(noise(600, seed));
  return seeds;
}

}  // namespace kwire::fuzz
