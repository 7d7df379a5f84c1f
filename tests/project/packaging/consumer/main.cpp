// A user's program: a message and a batch, there and back. It prints what came back.
#include <cstdio>
#include <string>

#include <kwire/messages/heartbeat.hpp>
#include <kwire/record/batch_builder.hpp>

#ifdef WITH_CODECS
#include <kwire/compression/all_codecs.hpp>
#endif
#ifdef WITH_LIBDEFLATE
#include <kwire/compression/libdeflate.hpp>
#endif
#ifdef WITH_ZSTD
#include <kwire/compression/zstd.hpp>
#endif
#ifdef WITH_JSON
#include <kwire/json/from_json.hpp>
#endif
#ifdef WITH_SASL
#include <kwire/sasl/scram.hpp>
#endif
#ifdef WITH_ASIO
#include <thread>

#include <asio/version.hpp>
#include <openssl/ssl.h>
#endif

namespace {

constexpr kwire::api_version version{4};

void pass_a_message() {
  std::string body;
  kwire::encode(body, kwire::heartbeat_request{.group_id = "billing"}, version).value();
  const auto request = kwire::decode<kwire::heartbeat_request>(body, version).value();
  std::printf("message of %zu bytes: %s\n", body.size(), request.group_id.c_str());
}

void pass_a_batch(kwire::codec_ref codecs, kwire::compression_type compression) {
  kwire::byte_buffer bytes;
  kwire::batch_builder builder(bytes);
  builder.append({.timestamp = 1700000000000, .key = "order-1", .value = "two coffees"});
  builder.finish(codecs, compression).value();

  kwire::byte_buffer scratch;
  const kwire::batch_view batch = kwire::read_batch(bytes).value();
  for (const kwire::record_view& record : batch.records(codecs, scratch).value()) {
    const std::string value(*record.value);
    std::printf("batch with codec %d: %s\n", static_cast<int>(batch.compression()), value.c_str());
  }
}

}  // namespace

int main() {
  std::puts("kwire " KWIRE_VERSION_TEXT);
  pass_a_message();
  pass_a_batch({}, kwire::compression_type::none);

#ifdef WITH_CODECS
  kwire::all_codecs codecs;
  using enum kwire::compression_type;
  for (const auto compression : {gzip, snappy, lz4, zstd}) pass_a_batch(codecs, compression);
#endif
#ifdef WITH_LIBDEFLATE
  kwire::libdeflate_codec other_gzip;
  pass_a_batch(other_gzip, kwire::compression_type::gzip);
#endif
#ifdef WITH_ZSTD
  kwire::zstd_codec codec;
  pass_a_batch(codec, kwire::compression_type::zstd);
#endif
#ifdef WITH_JSON
  const auto request = kwire::from_json<kwire::heartbeat_request>(R"({"groupId":"ads"})", version);
  std::printf("json: %s\n", request.value().group_id.c_str());
#endif
#ifdef WITH_SASL
  const kwire::sasl_exchange exchange = kwire::scram_sha_256("alice", "a password").start({});
  std::printf("sasl: %.10s\n", exchange({}).value().token.c_str());
#endif
#ifdef WITH_ASIO
  std::thread([] {
    if (ASIO_VERSION > 0 && TLS_client_method() != nullptr) std::puts("asio: threads and TLS");
  }).join();
#endif
}
