// The list of subjects, and the checks that every use of one makes.
#include "messages/any_message.hpp"

#include <map>

#include "messages/digest.hpp"
#include "support/check.hpp"

namespace kwire::test {
namespace {

std::map<std::string_view, subject>& subjects() {
  static std::map<std::string_view, subject> by_name;
  return by_name;
}

std::vector<pairing> pair_up() {
  std::vector<pairing> all;
  for (const kafka_release& release : kafka_releases()) {
    for (const kafka_message& kafka : release.messages) {
      if (kafka.name.ends_with("Header"))
        continue;  // They are written by hand: see header_test.cpp.
      REQUIRE_MESSAGE(subjects().contains(kafka.name), "kwire lacks ", kafka.name);
      all.push_back({release, kafka, subjects().at(kafka.name)});
    }
  }
  return all;
}

}  // namespace

void add_subject(const subject& added) {
  subjects().emplace(added.info->name, added);
}

const std::vector<pairing>& pairings() {
  static const std::vector<pairing> all = pair_up();
  return all;
}

decoded<> any_message::decode(std::string_view bytes, api_version version) {
  if (form_->decode != nullptr) return form_->decode(get(), bytes, version);
  object_.reset(form_->create());
  return decode_into(bytes, version);
}

decoded<> any_message::decode_into(std::string_view bytes, api_version version) {
  return form_->decode_into(get(), bytes, version);
}

result<std::string> any_message::encode(api_version version) const {
  std::string bytes;
  const result<std::size_t> written = form_->encode(get(), bytes, version);
  CHECK(form_->encoded_size(get(), version).value_or(SIZE_MAX) == written.value_or(SIZE_MAX));
  CHECK(bytes.size() == written.value_or(0));
  if (!written) return written.error();
  return bytes;
}

std::string any_message::digest(const field_paths& known) const {
  digester sum(known);
  form_->digest(get(), sum);
  return sum.digest();
}

void check_values(const any_message& message, const any_message& owning, const field_paths& known,
                  const std::string& digest) {
  const form_functions& form = message.form();
  if (form.digest != nullptr) CHECK(message.digest(known) == digest);
  if (form.equals_owning != nullptr) CHECK(form.equals_owning(message.get(), owning.get()));
}

}  // namespace kwire::test
