// A message of any type and form, paired with what Kafka said about that type.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "messages/subject.hpp"
#include "messages/vectors.hpp"

namespace kwire::test {

class any_message {
 public:
  explicit any_message(const form_functions& form)
      : form_(&form), object_(form.create(), form.destroy) {}

  [[nodiscard]] const form_functions& form() const { return *form_; }
  [[nodiscard]] void* get() const { return object_.get(); }

  /// Into a new object. A view borrows from `bytes`.
  decoded<> decode(std::string_view bytes, api_version version);
  decoded<> decode_into(std::string_view bytes, api_version version);

  /// Also checks that `encoded_size` agrees, and that a refusal writes nothing.
  [[nodiscard]] result<std::string> encode(api_version version) const;
  [[nodiscard]] std::string digest(const field_paths& known) const;

 private:
  const form_functions* form_;
  std::unique_ptr<void, void (*)(void*)> object_;
};

/// A message that one of the releases has.
struct pairing {
  const kafka_release& release;
  const kafka_message& kafka;
  const subject& ours;
};

const std::vector<pairing>& pairings();

/// Checks the values of a message in any form: against Kafka's digest, or else against an
/// `owning` message that has been checked against it.
void check_values(const any_message& message, const any_message& owning, const field_paths& known,
                  const std::string& digest);

}  // namespace kwire::test
