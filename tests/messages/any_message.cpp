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
#if defined(KWIRE_SAMPLE)
      if (!subjects().contains(kafka.name)) continue;
#endif
      REQUIRE_MESSAGE(subjects().contains(kafka.name), "kwire lacks ", kafka.name);
      all.push_back({release, kafka, subjects().at(kafka.name)});
    }
  }
  REQUIRE_FALSE(all.empty());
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
  // Each span is a block of its own, so that ASan sees a write past the room that was reserved.
  const result<std::size_t> size = form_->encoded_size(get(), version);
  const std::size_t whole = size.value_or(std::size_t{1} << 16);
  for (const std::size_t part : {whole / 3, whole / 2, whole * 7 / 8}) {
    std::vector<char> too_little(part);
    if (part < whole) CHECK(!form_->encode(get(), too_little, version));
  }
  std::vector<char> room(whole);
  const result<std::size_t> written = form_->encode(get(), room, version);
  CHECK(size.value_or(SIZE_MAX) == written.value_or(SIZE_MAX));
  if (!written) return written.error();
  return std::string(room.begin(), room.end());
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
