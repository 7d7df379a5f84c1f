// Keeps passwords and tokens out of errors that quote a broker.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/core/base64.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/core/detail/unicode.hpp>
#include <kwire/schema/json_writer.hpp>

namespace KWIRE_NAMESPACE::detail {

inline std::string unpadded_base64(std::string_view bytes) {
  std::string text(unpadded_base64_size(bytes.size()), '\0');
  store_base64(text.data(), bytes, base64_standard);
  return text;
}

inline std::string padded_base64(std::string_view bytes) {
  std::string text = unpadded_base64(bytes);
  text.resize((text.size() + 3) / 4 * 4, '=');
  return text;
}

/// About `most` bytes of the text, on one line, with `?` for what a terminal should not get.
inline std::string printable(std::string_view text, std::size_t most) {
  std::string shown;
  while (!text.empty() && shown.size() < most) {
    const utf8_character next = first_character(text);
    const bool is_safe = next.is_valid && !is_unsafe_to_show(next.code);
    shown += is_safe ? text.substr(0, next.size) : "?";
    text.remove_prefix(next.size);
  }
  return text.empty() ? shown : shown + "...";
}

/// The secrets of one authentication.
class sasl_secrets {
 public:
  void add(std::string_view secret) {
    if (secret.empty()) return;
    secrets_.push_back(without_backslashes(secret));
    add_as_base64(secret);
  }

  /// For a token that holds a secret among other things, which may be shown.
  void add_as_base64(std::string_view token) {
    if (token.size() >= shortest_encoded) secrets_.push_back(unpadded_base64(token));
  }

  /// The broker's words, fit for an error. If they echo a secret they go whole, since a gap in a
  /// well-known sentence would tell what stood there.
  [[nodiscard]] std::string quote(std::string_view words) const {
    const std::string searched = without_backslashes(words.substr(0, most_searched));
    const auto is_echoed = [&](const std::string& secret) { return echoes(searched, secret); };
    if (any_of(secrets_, is_echoed)) return "its words are left out, as they hold a secret";
    return printable(words, most_shown);
  }

 private:
  static constexpr std::size_t most_shown = 500;
  static constexpr std::size_t most_searched = 2000;
  static constexpr std::size_t shortest_encoded = 4;  // Fewer digits turn up in any sentence.
  /// A broker may cut a token short. Smaller pieces, such as `password`, match by chance.
  static constexpr std::size_t telling_size = 16;

  /// So that a secret is found in a JSON string too.
  static std::string without_backslashes(std::string_view text) {
    std::string plain(text);
    std::erase(plain, '\\');
    return plain;
  }

  static bool echoes(std::string_view words, std::string_view secret) {
    const std::size_t size = (std::min)(secret.size(), telling_size);
    for (std::size_t at = 0; at + size <= words.size(); ++at) {
      if (secret.find(words.substr(at, size)) != std::string_view::npos) return true;
    }
    return false;
  }

  std::vector<std::string> secrets_;
};

}  // namespace KWIRE_NAMESPACE::detail
