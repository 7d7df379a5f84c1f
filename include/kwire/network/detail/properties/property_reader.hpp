// Turns properties into values, and gathers what is wrong with them.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <kwire/cluster/client_error.hpp>
#include <kwire/core/detail/algorithms.hpp>
#include <kwire/core/detail/trimmed.hpp>
#include <kwire/network/detail/properties/property_list.hpp>
#include <kwire/network/detail/sasl_secrets.hpp>

namespace KWIRE_NAMESPACE::detail {

/// The entries of a list with commas, less the empty ones.
inline std::vector<std::string_view> entries_of(std::string_view list) {
  std::vector<std::string_view> entries;
  while (!list.empty()) {
    const std::string_view entry = trimmed(take_until(list, ","));
    if (!entry.empty()) entries.push_back(entry);
  }
  return entries;
}

/// Asking for a name makes it known, so ask for every name, whatever the other properties say.
/// A target keeps its value if its property is absent or bad.
class property_reader {
 public:
  explicit property_reader(const property_list& list) : list_(&list) {}

  /// Null if it is absent. `name` is a literal.
  const client_property* find(std::string_view name) {
    known_.push_back(name);
    const auto found = list_->properties().find(name);
    return found == list_->properties().end() ? nullptr : &found->second;
  }

  /// Null if it is absent or empty.
  const client_property* find_filled(std::string_view name) {
    const client_property* property = find(name);
    return property == nullptr || trimmed(property->value).empty() ? nullptr : property;
  }

  /// As `find_filled`, for a value that could swallow the next line unnoticed.
  const client_property* find_text(std::string_view name) {
    const client_property* property = find_filled(name);
    if (property == nullptr || !property->has_loose_backslash) return property;
    refuse(*property,
           "a blank follows a backslash at the end of a line; remove the blank to go on "
           "with the next line, or write a space as \\u0020");
    return nullptr;
  }

  void refuse(const client_property& property, std::string_view cause) {
    faults_.push_back({property.line, (property.name + ": ").append(cause)});
  }

  /// Not for a secret. A value with `=` may have run into the next line, so that is not shown.
  void refuse_value(const client_property& property, std::string_view expected) {
    const std::string_view value = trimmed(property.value);
    std::string cause = std::string("expected ").append(expected);
    if (value.find_first_of("=@") == std::string_view::npos && !property.has_loose_backslash) {
      cause += ", but found \"" + printable(value, longest_shown) + '"';
    }
    refuse(property, cause);
  }

  /// Refuses `one` if `other` is given too. Returns whether it did.
  bool refuse_both(const client_property* one, const client_property* other) {
    if (one == nullptr || other == nullptr) return false;
    refuse(*one, other->name + " is set too; keep one of them");
    return true;
  }

  /// Refuses the first of these that is given, if any is.
  void refuse_first(std::initializer_list<const client_property*> suspects,
                    std::string_view cause) {
    for (const client_property* each : suspects) {
      if (each != nullptr) return refuse(*each, cause);
    }
  }

  template <class... Target>
  void text(std::string_view name, Target&... targets) {
    if (const client_property* property = find_text(name)) {
      ((targets = std::string(trimmed(property->value))), ...);
    }
  }

  /// For integers and milliseconds.
  template <class... Target>
  void number(std::string_view name, std::int64_t least, std::int64_t most, Target&... targets) {
    const client_property* property = find(name);
    if (property == nullptr) return;
    const auto value = parse_integer<std::int64_t>(trimmed(property->value));
    if (!value || *value < least || *value > most) {
      return refuse_value(*property, "a whole number from " + std::to_string(least) + " to " +
                                         std::to_string(most));
    }
    ((targets = static_cast<Target>(*value)), ...);
  }

  /// Capitals do not matter.
  template <class Value, class Target>
  void choice(std::string_view name,
              std::initializer_list<std::pair<std::string_view, Value>> choices, Target& target) {
    const client_property* property = find(name);
    if (property == nullptr) return;
    std::string expected;
    for (const auto& [word, value] : choices) {
      if (in_capitals(word) == in_capitals(trimmed(property->value))) {
        target = value;
        return;
      }
      expected.append(expected.empty() ? "one of " : ", ").append(word);
    }
    refuse_value(*property, expected);
  }

  template <class Target>
  void flag(std::string_view name, Target& target) {
    choice<bool>(name, {{"true", true}, {"false", false}}, target);
  }

  /// For a setting that kwire lacks, but whose value `only` says what kwire does.
  void fixed(std::string_view name, std::string_view only) {
    const client_property* property = find(name);
    if (property == nullptr || in_capitals(trimmed(property->value)) == in_capitals(only)) return;
    const std::string_view allowed = only.empty() ? "an empty value" : only;
    refuse(*property,
           std::string("Kafka has this setting, but kwire supports only ").append(allowed));
  }

  /// All the faults, with those of the names that nobody has asked for.
  [[nodiscard]] std::optional<client_error> finish() {
    // What follows from a line that could not be read would only mislead.
    if (list_->syntax_fault()) return report({*list_->syntax_fault()}, 1);

    std::vector<const client_property*> unknown;
    for (const auto& [name, property] : list_->properties()) {
      if (!has_element(known_, name)) unknown.push_back(&property);
    }
    const std::size_t count = faults_.size() + unknown.size();
    if (count == 0) return std::nullopt;
    sort_by(unknown, [](const client_property* each) { return std::tie(each->line, each->name); });
    unknown.resize((std::min)(unknown.size(), most_reported));
    for (const client_property* each : unknown) faults_.push_back({each->line, explain(*each)});
    return report(std::move(faults_), count);
  }

 private:
  static constexpr std::size_t most_reported = 10;
  static constexpr std::size_t longest_shown = 100;

  [[nodiscard]] std::string explain(const client_property& unknown) const {
    const std::string name = printable(unknown.name, longest_shown);
    if (is_lacking(unknown.name)) {
      return name + ": Kafka has this setting, but kwire does not support it";
    }
    std::string cause = unknown.is_pair ? "unknown setting \"" + name + '"'
                                        : "expected NAME=VALUE, or a backslash at the end of the "
                                          "line before";
    const std::string_view meant = nearest_name(unknown.name, known_);
    if (!meant.empty()) cause.append("; did you mean ").append(meant).append("?");
    return cause;
  }

  static client_error report(std::vector<property_fault> faults, std::size_t count) {
    sort_by(faults, [](const property_fault& each) { return std::tie(each.line, each.cause); });
    faults.resize((std::min)(faults.size(), most_reported));
    std::string text;
    for (const property_fault& fault : faults) {
      if (!text.empty()) text += '\n';
      if (fault.line != 0) text += "line " + std::to_string(fault.line) + ": ";
      text += fault.cause;
    }
    if (count > faults.size()) text += "\nand " + std::to_string(count - faults.size()) + " more";
    return {error_code::invalid_config, std::move(text), local_error::bad_settings};
  }

  const property_list* list_;
  std::vector<std::string_view> known_;
  std::vector<property_fault> faults_;
};

}  // namespace KWIRE_NAMESPACE::detail
