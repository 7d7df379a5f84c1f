// Reads the words of a command.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <deque>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <kwire/testing/test_cluster.hpp>

namespace test_server {

/// A line that does not have the form of its command.
struct bad_usage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Each call takes the next word, and throws `bad_usage` if that is missing or is something else.
class words {
 public:
  /// A word in double quotes may have spaces, and one that starts with `#` begins a comment.
  words(std::string_view line, std::int32_t brokers) : brokers_(brokers) {
    std::istringstream stream{std::string(line)};
    while (!(stream >> std::ws).eof() && stream.peek() != '#') {
      if (!(stream >> std::quoted(rest_.emplace_back()))) throw bad_usage("a quote is not closed");
    }
  }

  [[nodiscard]] bool empty() const { return rest_.empty(); }

  void expect_end() const {
    if (!empty()) throw bad_usage("'" + rest_.front() + "' is a word too many");
  }

  /// Takes the next word only if it is this one, in any case.
  bool skip(std::string_view keyword) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    if (empty() || !std::ranges::equal(rest_.front(), keyword, {}, lower, lower)) return false;
    rest_.pop_front();
    return true;
  }

  [[noreturn]] void reject(const std::string& wanted) const {
    if (empty()) throw bad_usage("the line ends before " + wanted);
    throw bad_usage("'" + rest_.front() + "' is not " + wanted);
  }

  std::string text(const std::string& what) {
    if (empty()) reject(what);
    std::string word = std::move(rest_.front());
    rest_.pop_front();
    return word;
  }

  /// Makes two words of the next, which is NAME=VALUE.
  void split_setting() {
    const std::size_t sign = empty() ? std::string::npos : rest_.front().find('=');
    if (sign == std::string::npos) reject("NAME=VALUE");
    rest_.push_front(rest_.front().substr(0, sign));
    rest_[1].erase(0, sign + 1);
  }

  std::int32_t number(const std::string& what, std::int32_t least, std::int32_t most = INT32_MAX) {
    const std::string_view word = empty() ? std::string_view() : rest_.front();
    const char* const end = word.data() + word.size();
    std::int32_t value = 0;
    const auto [stop, failure] = std::from_chars(word.data(), end, value);
    if (failure != std::errc() || stop != end || value < least || value > most) {
      reject(what + " from " + std::to_string(least) + " to " + std::to_string(most));
    }
    rest_.pop_front();
    return value;
  }

  std::int32_t broker() { return number("a broker", 1, brokers_); }

  std::chrono::milliseconds time() {
    return std::chrono::milliseconds(number("a number of milliseconds", 0));
  }

  std::int32_t link_end() {
    if (skip("controller")) return kwire::test_cluster::controller;
    if (skip("clients")) return kwire::test_cluster::clients;
    if (skip("everyone")) return kwire::test_cluster::everyone;
    return number("clients, controller, everyone or a broker", 1, brokers_);
  }

  std::int8_t coordinator_type() {
    if (skip("group")) return kwire::coordinator_type::group;
    if (skip("transaction")) return kwire::coordinator_type::transaction;
    reject("group or transaction");
  }

  kwire::api_key api() {
    for (const kwire::api_info& known : kwire::known_apis) {
      if (skip(known.name)) return known.key;
    }
    reject("the name of an API, such as ListOffsets");
  }

  kwire::error_code error() {
    for (const kwire::error_code_info& known : kwire::known_error_codes) {
      if (skip(known.name)) return known.code;
    }
    reject("the name of an error, such as NOT_LEADER_OR_FOLLOWER");
  }

 private:
  std::int32_t brokers_;
  std::deque<std::string> rest_;
};

}  // namespace test_server
