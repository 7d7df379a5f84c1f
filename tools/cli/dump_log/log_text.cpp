// The lines of a segment or a KRaft snapshot.
#include "dump_log/batch_text.hpp"
#include "dump_log/decoders.hpp"
#include "dump_log/file_records.hpp"
#include "dump_log/files.hpp"
#include "dump_log/java_text.hpp"
#include "dump_log/lines_ahead.hpp"

namespace kwire::cli::dump_log {

namespace {

std::string heading_of(const java_file& source) {
  const std::string_view name = source.name;
  if (name.ends_with(".log")) return joined("Log starting offset: ", source.base_offset(), "\n");
  if (name == "bootstrap.checkpoint") return "KRaft bootstrap snapshot\n";
  const auto offset = parse_number<std::int64_t>(name.substr(0, 20));
  const auto epoch =
      name.size() > 31 ? parse_number<std::int32_t>(name.substr(21, 10)) : std::nullopt;
  if (!offset || !epoch) throw data_failure(source.path + ": its name has no offset and epoch");
  return joined("Snapshot end offset: ", *offset, ", epoch: ", *epoch, "\n");
}

std::int64_t size_or_minus_one(const nullable<bytes_view>& bytes) {
  return bytes ? std::ssize(*bytes) : -1;
}

class log_printer {
 public:
  log_printer(job& work, const java_file& source, record_decoder decoder)
      : work_(work),
        source_(source),
        out_(work.screen.out.buffer()),
        decoder_(std::move(decoder)),
        log_(source.path, work.options.bounds) {}

  void run(std::int32_t max_bytes) {
    const std::int64_t end = log_.slice_end(0, max_bytes);
    work_.screen.expect_work(static_cast<std::uint64_t>(end));
    const bool prints_records = decoder_ || work_.options.iterates_deeply;
    lines_ahead ahead(log_, end, prints_records ? 1 : job_count(work_.options.jobs));
    std::int64_t position = 0;
    while (true) {
      if (const std::optional<stretch> lines = ahead.take_at(position)) {
        work_.screen.out.write(lines->text);
        work_.screen.advance(static_cast<std::uint64_t>(lines->end - position));
        position = lines->end;
        continue;
      }
      const std::optional<batch_place> next = log_.find_batch(position, end);
      if (!next) break;
      place_ = *next;
      const loaded_batch loaded = log_.load(place_);
      print_batch(out_, log_, place_, loaded);
      work_.screen.out.flush_if_full();
      if (prints_records) print_records(loaded);
      work_.screen.advance(loaded.batch.size());
      position = place_.end();
    }
    if (position < end && max_bytes == INT32_MAX) {
      print(out_, "Found ", end - position, " invalid bytes at the end of ", source_.name, "\n");
    }
  }

 private:
  void print_records(const loaded_batch& loaded) {
    const batch_view& batch = loaded.batch;
    const bool prints_metadata = !work_.options.skips_record_metadata;
    inner_position_ = 0;
    log_.for_each_record(place_, batch, [&](const record_view& record) {
      if (record.offset != detail::wrapping_sum(last_offset_, 1)) {
        work_.found.gaps.add(source_.absolute_path, last_offset_, record.offset);
      }
      last_offset_ = record.offset;
      if (prints_metadata) print_metadata(loaded, record);
      const std::size_t contents_start = out_.size();
      result<> printed;
      if (batch.is_control()) {
        if (prints_metadata) printed = print_control_record(out_, record);
      } else if (decoder_) {
        printed = decoder_(out_, record, prints_metadata ? " " : "| ");
      }
      if (!printed) {
        out_.resize(contents_start);
        const std::int64_t slot = detail::wrapping_difference(record.offset, batch.base_offset());
        log_.fail(place_.position, printed.error().at(0).in("records", slot));
      }
      work_.screen.out.end_line();
    });
  }

  void print_metadata(const loaded_batch& loaded, const record_view& record) {
    const batch_view& batch = loaded.batch;
    print(out_, "| offset: ", record.offset, time_label(batch), record.timestamp);
    print(out_, " keySize: ", size_or_minus_one(record.key));
    print(out_, " valueSize: ", size_or_minus_one(record.value));
    if (batch.magic() < 2) return print_legacy_crc(loaded);
    print(out_, " sequence: ", batch.sequence_at(record.offset), " headerKeys: [");
    std::string_view separator;
    for (const record_header_view header : record.headers) {
      print(out_, std::exchange(separator, ","), as_string{header.key});
    }
    out_.append("]");
  }

  /// Each message inside a compressed one has a CRC of its own, which has been checked.
  void print_legacy_crc(const loaded_batch& loaded) {
    if (!loaded.batch.is_compressed()) {
      return print(out_, " isValid: ", loaded.is_valid, " crc: ", loaded.stored_crc);
    }
    const batch_view inner = read_batch(log_.decompressed().substr(inner_position_)).value();
    inner_position_ += inner.size();
    print(out_, " isValid: true crc: ", inner.crc());
  }

  job& work_;
  const java_file& source_;
  byte_buffer& out_;
  record_decoder decoder_;
  file_records log_;
  batch_place place_;
  std::int64_t last_offset_ = -1;
  std::size_t inner_position_ = 0;
};

}  // namespace

void print_log(job& work, const java_file& source) {
  record_decoder decoder = choose_decoder(work.options);
  const std::int32_t max_bytes = read_int_flag("--max-bytes", work.options.max_bytes);
  work.screen.out.write(heading_of(source));
  log_printer(work, source, std::move(decoder)).run(max_bytes);
}

}  // namespace kwire::cli::dump_log
