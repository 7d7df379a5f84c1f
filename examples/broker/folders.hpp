// The folders of the data directory: which topics they stand for, and how a topic's are removed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/core/uuid.hpp>
#include <kwire/io/file.hpp>

namespace broker {

struct stored_topic {
  std::string name;
  std::int32_t partitions = 0;
  kwire::uuid id = {};  ///< Zero if its folders have none.
};

class topic_folders {
 public:
  /// Makes the directory if there is none, and locks it, or throws.
  explicit topic_folders(std::string root);

  [[nodiscard]] std::string path_of(std::string_view topic, std::int32_t partition) const;

  /// Finishes the deletions that a crash cut short, and gives the topics that are left, of which no
  /// two have the same id. It throws if it cannot.
  [[nodiscard]] std::vector<stored_topic> recover(std::int32_t max_partitions) const;

  /// Fails if the topic has a folder with this number or a higher one.
  [[nodiscard]] kwire::file_result<> check_vacant(std::string_view topic, std::int32_t from) const;

  /// Deletes a topic in one step, which either happens or fails. `finish_deletion` frees its space.
  [[nodiscard]] kwire::file_result<> begin_deletion(const stored_topic& topic) const;
  [[nodiscard]] kwire::file_result<> finish_deletion(const stored_topic& topic) const;

 private:
  [[nodiscard]] std::string deleted_path_of(const stored_topic& topic, std::int32_t index) const;
  [[nodiscard]] kwire::file_result<> mark_deleted(const stored_topic& topic,
                                                  std::int32_t index) const;
  std::int64_t read_id(stored_topic& topic) const;
  void remove_id(stored_topic& topic) const;

  std::string root_;
  kwire::file lock_;
};

}  // namespace broker
