// Times one part of kwire while what it does not touch grows. The log's files go under TMPDIR.
// Usage: kwire_growth producer|consumer|group|segments|directory SIZE...
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "growth.hpp"

int main(int count, char** words) {
  using namespace kwire::bench;
  const std::map<std::string_view, void (*)(std::int32_t)> parts{{"producer", measure_producer},
                                                                 {"consumer", measure_consumer},
                                                                 {"group", measure_group},
                                                                 {"segments", measure_segments},
                                                                 {"directory", measure_directory}};
  require(count > 2 && parts.contains(words[1]),
          "producer, consumer, group, segments or directory, and then sizes");
  for (int word = 2; word < count; ++word) {
    const int size = std::stoi(words[word]);
    require(size >= broker_count, "a size of 10 or more");
    parts.at(words[1])(size);
  }
}
