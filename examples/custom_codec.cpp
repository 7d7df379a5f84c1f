// A codec of one's own: snappy as librdkafka writes it, in one bare block. Any type with these
// three members will do, so a faster library or a hardware engine plugs in the same way.
#include <cstddef>
#include <iostream>
#include <string>

#include <snappy.h>

#include <kwire/record/batch_builder.hpp>

namespace {

struct bare_snappy {
  static constexpr kwire::compression_type type = kwire::compression_type::snappy;

  static kwire::result<> compress(kwire::any_bytes input, kwire::byte_buffer& out) {
    const std::size_t start = out.size();
    std::size_t size = snappy::MaxCompressedLength(input.size());
    out.resize(start + size);
    snappy::RawCompress(input.data(), input.size(), out.data() + start, &size);
    out.resize(start + size);
    return {};
  }

  static kwire::result<> decompress(kwire::any_bytes input, kwire::byte_buffer& out,
                                    std::size_t max_size) {
    const kwire::error corrupt(kwire::errc::bad_compression, "this is not a bare snappy block");
    std::size_t size = 0;
    if (!snappy::GetUncompressedLength(input.data(), input.size(), &size)) return corrupt;
    if (size > max_size) {
      return kwire::error(kwire::errc::limit_exceeded, "{} bytes are more than {}", size, max_size);
    }
    const std::size_t start = out.size();
    out.resize(start + size);
    if (!snappy::RawUncompress(input.data(), input.size(), out.data() + start)) return corrupt;
    return {};
  }
};
static_assert(kwire::compression_codec<bare_snappy>);

int fail(const kwire::error& cause) {
  std::cerr << cause << '\n';
  return 1;
}

}  // namespace

int main() {
  bare_snappy codec;
  const std::string value(1000, 'x');

  kwire::byte_buffer bytes;
  kwire::batch_builder builder{bytes};
  builder.append({.value = value});
  builder.append({.value = value});
  const auto batch = builder.finish(codec);
  if (!batch) return fail(batch.error());
  std::cout << "the batch has " << batch->size() << " bytes\n";

  kwire::byte_buffer scratch;
  const auto records = batch->records(codec, scratch);
  if (!records) return fail(records.error());
  for (const kwire::record_view& record : *records) {
    std::cout << "offset " << record.offset << " has " << record.value->size() << " bytes\n";
  }
  if (std::cout.flush()) return 0;
  std::cerr << "standard output cannot be written\n";
  return 1;
}
