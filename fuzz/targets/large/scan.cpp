// The one-pass reader against `decode`, on whole messages and on their starts.
#include <kwire/messages/consumer_group_heartbeat.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/protocol/recognise.hpp>

#include "bodies.hpp"
#include "support/scan_check.hpp"

namespace kwire::fuzz {
namespace {

constexpr const struct_info* scan_tables[] = {&info_of<fetch_response>,
                                              &info_of<consumer_group_heartbeat_response>};
constexpr test::scan_check::tracer scan_tracers[] = {
    test::trace_of<fetch_response>, test::trace_of<consumer_group_heartbeat_response>};

/// The high byte of the table's number places the cut.
void check_scan(bytes_view input) {
  const table_input chosen(scan_tables, input);
  const test::scan_check check(scan_tracers[chosen.index], chosen.rest, chosen.version);
  const std::size_t cut = chosen.rest.size() * take_choice(input) / 256;
  for (const std::string& fault :
       {check.find_difference_from_decode(), check.find_fault_in_prefix(cut)}) {
    if (!fault.empty()) fail("a scan delivers what decode gives", fault);
  }
  require(looks_like_request(chosen.rest.substr(0, cut), stream_place::start) != likeness::no ||
              looks_like_request(chosen.rest, stream_place::start) == likeness::no,
          "more bytes never take back a no");
}

const registration scan_target({"scan", check_scan, [] { return table_seeds(scan_tables, 4); },
                                [](std::string& input) {
                                  repair_table_input(scan_tables, input);
                                }});

}  // namespace
}  // namespace kwire::fuzz
