// The small files of a log directory: as people edit them, and damaged.
#include <array>
#include <string>

#include <kwire/log/checkpoints.hpp>
#include <kwire/log/clean_shutdown.hpp>
#include <kwire/log/file_names.hpp>
#include <kwire/log/kraft_snapshot.hpp>
#include <kwire/log/meta_properties.hpp>
#include <kwire/log/partition_metadata.hpp>
#include <kwire/log/producer_snapshot.hpp>
#include <kwire/log/quorum_state.hpp>
#include <kwire/record/batch_reader.hpp>

#include "support/broker_directories/directories.hpp"

namespace kwire::test {
namespace {

std::string as_windows_saves(std::string_view text) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char symbol : text) saved += symbol == '\n' ? "\r\n" : std::string(1, symbol);
  return saved;
}

/// Calls `visit(read)` with the reader of a text file.
template <class Visitor>
void with_text_reader(file_kind kind, const Visitor& visit) {
  if (kind == file_kind::leader_epoch_checkpoint) visit(read_leader_epoch_checkpoint);
  if (kind == file_kind::high_watermark_checkpoint) visit(read_offset_checkpoint);
  if (kind == file_kind::partition_metadata) visit(read_partition_metadata);
  if (kind == file_kind::quorum_state) visit(read_quorum_state);
  if (kind == file_kind::meta_properties) visit(read_meta_properties);
  if (kind == file_kind::clean_shutdown) visit(read_clean_shutdown);
}

TEST_CASE("a text file means the same with CRLF, a byte order mark or blank lines at its end") {
  for (const broker_file& source : broker_files()) {
    INFO(source.path.string());
    with_text_reader(source.name.kind, [&](auto read) {
      const auto expected = ok(read(source.bytes));
      CHECK(ok(read(as_windows_saves(source.bytes))) == expected);
      CHECK(ok(read(source.bytes + "\n \n")) == expected);
      CHECK(failure(read("\xFF\xFE" + source.bytes)).cause().find("UTF-16") != std::string::npos);
    });
  }
}

TEST_CASE("a text file that is cut or altered anywhere is read, or refused at one of its bytes") {
  for (const broker_file& source : broker_files()) {
    if (source.path.string().find("stopped") == std::string::npos) continue;
    with_text_reader(source.name.kind, [&](auto read) {
      const auto check = [&](const std::string& text) {
        const auto outcome = read(text);
        if (!outcome) CHECK(outcome.error().offset().value() <= text.size());
      };
      for (std::size_t at = 0; at < source.bytes.size(); ++at) {
        check(source.bytes.substr(0, at));
        for (const char byte : {'\\', '"', '[', '\n', '9', '\xff'}) {
          check(std::string(source.bytes).replace(at, 1, 1, byte));
        }
      }
    });
  }
}

TEST_CASE("file names") {
  constexpr file_name swap{file_kind::time_index, 12, 0, file_state::swap};
  static_assert(parse_file_name("00000000000000000012.timeindex.swap") == swap);
  static_assert(parse_file_name("09223372036854775807.log").value().offset == INT64_MAX);
  static_assert(parse_file_name("00000000000000000007-00000000039912.checkpoint.part") ==
                file_name{file_kind::kraft_snapshot, 7, 3, file_state::partial});
  for (const char* name :
       {"", ".log", "12.log", "09223372036854775808.log", "server.log", "-0000000000000000001.log",
        "00000000000000000007.checkpoint", "00000000000000000000.log.cut-at-7"}) {
    CHECK_MESSAGE(!parse_file_name(name), name);
  }
}

TEST_CASE("the names of cached remote indexes") {
  constexpr uuid id = parse_uuid("_a-b_cdefghijklmnopq_w").value();
  static_assert(parse_remote_index_name("20__a-b_cdefghijklmnopq_w.timeindex") ==
                remote_index_name{{file_kind::time_index, 20}, id});
  for (const char* name : {"0__a-b_cdefghijklmnopq_w.index", "7__a-b_cdefghijklmnopq_w.index.tmp",
                           "9223372036854775807__a-b_cdefghijklmnopq_w.txnindex.deleted"}) {
    CHECK(to_string(parse_remote_index_name(name).value()) == name);
    CHECK(!parse_file_name(name));
  }
  for (const char* name :
       {"", "_", "0_.index", "00000000000000000000.index", "0_short.index", "a.b_c",
        "0__a-b_cdefghijklmnopq_w", "0__a-b_cdefghijklmnopq_w.log",
        "-1__a-b_cdefghijklmnopq_w.index", "0__a-b_cdefghijklmnopq_w.index.swap"}) {
    CHECK_MESSAGE(!parse_remote_index_name(name), name);
  }
  CHECK(!parse_directory_name(remote_index_cache_name));
}

TEST_CASE("directory names") {
  CHECK(parse_directory_name("a-1.b-2") == directory_name{"a-1.b", 2});
  CHECK(parse_directory_name("a-delete-0") == directory_name{"a-delete", 0});
  CHECK(parse_directory_name("a.b-2.0f-future") ==
        directory_name{"a.b", 2, directory_state::future, "0f"});
  for (const char* name : {"", "a", "-1", "a-", "a-+1", "a-2147483648", "a-1-delete"}) {
    CHECK_MESSAGE(!parse_directory_name(name), name);
  }
  const std::string id(32, 'f');
  const directory_name stray{std::string(249, 't'), 10, directory_state::stray, id};
  CHECK(to_string(stray) == std::string(213, 't') + "-10." + id + "-stray");
}

TEST_CASE("a checkpoint's errors name the line") {
  const auto message = [](const char* text) {
    return failure(read_leader_epoch_checkpoint(text)).message();
  };
  CHECK(message("1\n0\n") == "line 1: version 1 is unknown, at byte 0");
  CHECK(message("0\r\n-1\r\n") == "line 2: expected the number of entries, at byte 3");
  CHECK(message("0\n2147483647\n1 2\n") == "line 4: expected 2147483646 more entries, at byte 17");
  CHECK(message("0\n1\n1 2\n3 4") == "line 4: more entries than the count of 1, at byte 8");
  CHECK(message("0\n1\n1 9223372036854775808") ==
        "line 3: expected an epoch and an offset, at byte 4");
  CHECK(ok(read_leader_epoch_checkpoint("")).empty());
  CHECK(ok(read_offset_checkpoint("0\n1\n t \t3  -9223372036854775808 ")) ==
        std::vector<offset_checkpoint_entry>{{"t", 3, INT64_MIN}});
}

TEST_CASE("what could not be read back is not written") {
  std::string out;
  const offset_checkpoint_entry entries[] = {{"a", 0, 0}, {"b c", 0, 0}};
  CHECK(failure(write_offset_checkpoint(out, entries)).field() == "entries[1].topic");
  CHECK(failure(write_partition_metadata(out, {})).field() == "topic_id");
  CHECK(failure(write_meta_properties(out, {.cluster_id = "c"})).field() == "node.id");
  CHECK(failure(write_meta_properties(out, {.version = 0, .comments = {"a\nb"}})).field() ==
        "comments");
  CHECK(failure(write_quorum_state(out, {.version = 1, .cluster_id = "c"})).field() ==
        "cluster_id");
  CHECK(out.empty());
  std::array<char, 9> small{};
  CHECK(failure(write_producer_snapshot(small, {})).code() == errc::output_too_small);
}

TEST_CASE("no bit of a producer snapshot can change unnoticed") {
  std::string bytes;
  const std::vector<producer_snapshot_entry> entries = {{1, 2, 3, 4, 5, 6, 7, 8}, {}};
  ok(write_producer_snapshot(bytes, entries));
  CHECK(ok(read_producer_snapshot(bytes)) == entries);
  for (std::size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    CHECK_FALSE(read_producer_snapshot(damaged));
    CHECK_FALSE(read_producer_snapshot(bytes.substr(0, bit / 8)));
  }
}

TEST_CASE("meta.properties has the syntax of Java's properties") {
  meta_properties_file file = ok(read_meta_properties(
      "! old\n broker.id : 7 \ncluster.id a\\\n   \\u00e9\xe9\\ud83d\\ude00\\=\nmy\\ key=\\ x\n"));
  CHECK(file.version == 0);
  CHECK(file.node_id == 7);
  CHECK(file.cluster_id == "a\xc3\xa9\xc3\xa9\xf0\x9f\x98\x80=");

  file.node_id = 8;
  std::string out;
  ok(write_meta_properties(out, file));
  CHECK(out ==
        "# old\nbroker.id=8\ncluster.id=a\\u00E9\\u00E9\\uD83D\\uDE00\\=\nmy\\ key=\\ x\n"
        "version=0\n");
  CHECK(failure(read_meta_properties("#\nbroker.id=one")).cause() == "line 2: expected a number");
  CHECK(ok(read_meta_properties("broker.id=one\nnode.id=1\ncluster.id=c\nversion=1")).node_id == 1);
  CHECK(failure(read_meta_properties("a=\\ud83d")).cause() == "line 1: a \\u escape is malformed");
  CHECK(failure(read_meta_properties("version=1\nnode.id=1")).field() == "cluster.id");
}

TEST_CASE("the JSON files may be laid out freely, and have members from a later release") {
  CHECK(ok(read_clean_shutdown("")) == clean_shutdown_file{});
  CHECK(ok(read_clean_shutdown(R"({ "new": [{"a": "}\""}, 1.5], "brokerEpoch": 9 })")) ==
        clean_shutdown_file{0, 9});
  CHECK(failure(read_clean_shutdown("{\n\"version\": 1.5}")).message() ==
        "line 2: expected an integer of at most 32 bits, at byte 13");
  CHECK(failure(read_clean_shutdown("{\"a\":" + std::string(100'000, '['))).cause() ==
        "line 1: nested deeper than 32");
  CHECK(failure(read_quorum_state(R"({"data_version":1,"leaderId":1})")).field() ==
        "votedDirectoryId");
  CHECK(failure(read_quorum_state(R"({"data_version":2})")).code() == errc::unsupported_version);
}

TEST_CASE("a KRaft snapshot is whole only with each of its batches, once and in order") {
  byte_buffer bytes;
  kraft_snapshot_builder builder(bytes, 3);
  const bytes_view values[] = {"one", "two"};
  ok(builder.begin({.header = {.last_contained_log_timestamp = 5}}, 6));
  CHECK_FALSE(builder.append({}, 7));
  ok(builder.append(values, 7));
  ok(builder.finish(8));
  std::vector<batch_view> batches;
  for (const batch_view& batch : batch_reader(bytes)) batches.push_back(batch);

  const auto verdict = [&](std::initializer_list<std::size_t> order) -> std::string {
    kraft_snapshot_checker checker;
    for (const std::size_t slot : order) {
      if (const result<> added = checker.add(batches.at(slot)); !added)
        return added.error().cause();
    }
    return checker.finish() ? "whole" : checker.finish().error().cause();
  };
  CHECK(verdict({0, 1, 2}) == "whole");
  CHECK(verdict({0, 1}) == "the snapshot ends without a footer");
  CHECK(verdict({0, 2}) == "offset 3 should be 1");
  CHECK(verdict({0, 1, 2, 2}) == "a batch follows the snapshot's footer");
}

}  // namespace
}  // namespace kwire::test
