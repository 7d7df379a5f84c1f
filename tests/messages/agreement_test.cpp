// Every message reads and writes as Kafka's own classes do.
#include <cstdlib>
#include <fstream>

#include <kwire/core/base64.hpp>

#include "messages/any_message.hpp"
#include "messages/digest.hpp"
#include "messages/filler.hpp"
#include "support/allocations.hpp"
#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

any_message read_case(const form_functions& form, const kafka_case& sample) {
  any_message message(form);
  const decoded<> outcome = message.decode(sample.bytes, sample.version);
  ok(outcome);
  CHECK(outcome.spare_bytes() == 0);
  return message;
}

void check_case(const any_message& message, const any_message& owning, const kafka_message& kafka,
                const kafka_case& sample) {
  INFO("in the form: ", std::string_view(message.form().name));
  check_values(message, owning, kafka.fields, sample.digest);
  const std::string bytes = ok(message.encode(sample.version));
  if (bytes != sample.bytes) CHECK(to_hex(bytes) == to_hex(sample.bytes));
}

/// As the oracle writes it: "-" is a refusal, and "!" the one that only kwire makes.
std::string outcome_text(const result<std::string>& bytes) {
  if (bytes) return short_hash(*bytes);
  const errc code = bytes.error().code();
  if (code != errc::not_in_version && code != errc::unexpected_null) return bytes.error().message();
  return bytes.error().cause().ends_with("the id is zero") ? "!" : "-";
}

void check_conversions(const any_message& message, const kafka_message& kafka,
                       const kafka_case& sample) {
  auto expected = sample.conversions.begin();
  for (const api_version version : each_of(kafka.versions)) {
    const result<std::string> bytes = message.encode(version);
    const std::string outcome = outcome_text(bytes);
    const bool both_refuse = outcome == "!" && *expected == "-";  // We found the other fault first.
    CHECK_MESSAGE((outcome == *expected || both_refuse), std::string_view(message.form().name),
                  " to v", version.value, " should give ", *expected, ", but gives ",
                  (bytes ? to_hex(*bytes) : bytes.error().message()));
    ++expected;
  }
}

TEST_CASE("Kafka's bytes decode to Kafka's values, and encode to the same bytes") {
  for (const auto& [release, kafka, ours] : pairings()) {
    for (const kafka_case& sample : kafka.cases) {
      INFO(sample.where);
      const any_message owning = read_case(ours.owning(), sample);
      for (const form_functions& form : ours.forms)
        check_case(read_case(form, sample), owning, kafka, sample);
    }
  }
}

TEST_CASE("a message read in one version is written in another, or refused, as by Kafka") {
  for (const auto& [release, kafka, ours] : pairings()) {
    for (const kafka_case& sample : kafka.cases) {
      INFO(sample.where);
      for (const form_functions& form : ours.forms)
        check_conversions(read_case(form, sample), kafka, sample);
    }
  }
}

TEST_CASE("an untouched message has Kafka's defaults") {
  for (const auto& [release, kafka, ours] : pairings()) {
    INFO(kafka.untouched.where);
    const any_message owning(ours.owning());
    for (const form_functions& form : ours.forms) {
      const any_message untouched(form);
      check_values(untouched, owning, kafka.fields, kafka.untouched.digest);
      check_conversions(untouched, kafka, kafka.untouched);
    }
  }
}

TEST_CASE("a message keeps its values when it changes form") {
  for (const auto& [release, kafka, ours] : pairings()) {
    if (!ours.has_every_form()) continue;
    for (const kafka_case& sample : kafka.cases) {
      INFO(sample.where);
      const any_message owning = read_case(ours.owning(), sample);
      const any_message borrowed(ours.view());
      ours.to_view(owning.get(), borrowed.get());
      check_case(borrowed, owning, kafka, sample);

      const any_message copy(ours.owning());
      ours.to_owning(read_case(ours.view(), sample).get(), copy.get());
      check_case(copy, owning, kafka, sample);
    }
  }
}

TEST_CASE("decoding over an earlier message, or over a failed one, leaves nothing stale") {
  for (const auto& [release, kafka, ours] : pairings()) {
    std::vector<any_message> reused(ours.forms.begin(), ours.forms.end());
    // From both ends in turn, so that old versions follow new ones and new follow old.
    for (std::size_t step = 0; step < kafka.cases.size(); ++step) {
      const kafka_case& sample =
          kafka.cases[step % 2 == 0 ? step / 2 : kafka.cases.size() - 1 - step / 2];
      const kafka_case& torn = kafka.cases[step];
      INFO(sample.where);
      const any_message owning = read_case(ours.owning(), sample);
      for (any_message& message : reused) {
        if (step % 3 == 0 && !torn.bytes.empty()) {
          CHECK_FALSE(
              message.decode_into({torn.bytes.data(), torn.bytes.size() - 1}, torn.version));
        }
        ok(message.decode_into(sample.bytes, sample.version));
        check_case(message, owning, kafka, sample);
      }
    }
  }
}

TEST_CASE("a view allocates nothing to decode, compare and encode") {
  for (const auto& [release, kafka, ours] : pairings()) {
    const form_functions& view = ours.view();
    for (const kafka_case& sample : kafka.cases) {
      INFO(sample.where);
      const any_message owning = read_case(ours.owning(), sample);
      const any_message message(view);
      std::vector<char> out(sample.bytes.size());

      const std::size_t before = allocation_count();
      const bool worked = view.decode_into(message.get(), sample.bytes, sample.version) &&
                          view.equals_owning(message.get(), owning.get()) &&
                          view.encode(message.get(), out, sample.version);
      CHECK(allocation_count() == before);
      CHECK(worked);
    }
  }
}

std::string base64(std::string_view bytes) {
  std::string text(detail::unpadded_base64_size(bytes.size()), '\0');
  detail::store_base64(text.data(), bytes, detail::base64_standard);
  return text;
}

// With KWIRE_FILLED set to a folder, this also leaves the cases there for Kafka to read.
TEST_CASE("a message filled through the visitor reads back the same") {
  constexpr int cases_per_version = 4;
  const char* folder = std::getenv("KWIRE_FILLED");
  std::uint64_t seed = 0;
  for (const auto& [release, kafka, ours] : pairings()) {
    std::ofstream file;
    if (folder != nullptr) file.open(folder + ("/" + release.name), std::ios::app);
    for (const api_version version : each_of(kafka.versions)) {
      for (int round = 0; round < cases_per_version; ++round) {
        INFO(kafka.name, " v", version.value, " with seed ", seed);
        filler values(*ours.info, version, seed++);
        const any_message filled(ours.owning());
        ours.fill(filled.get(), values);

        const kafka_case sample{
            "", version, filled.digest(kafka.fields), {}, ok(filled.encode(version))};
        check_case(read_case(ours.view(), sample), filled, kafka, sample);
        file << kafka.name << ' ' << version.value << ' ' << sample.digest << ' '
             << base64(sample.bytes) << '\n';
      }
    }
  }
}

}  // namespace
}  // namespace kwire::test
