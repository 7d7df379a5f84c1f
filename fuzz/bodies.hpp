// Valid message bodies out of any bytes, by the run-time tables.
#pragma once

#include <span>

#include <kwire/schema/field_info.hpp>

#include "target.hpp"

namespace kwire::fuzz {

/// Keeps what it can of `bytes`, and makes every length, count and tag valid.
std::string repaired_body(const struct_info& info, api_version version, std::string_view bytes);
std::string sample_body(const struct_info& info, api_version version, std::uint32_t seed);

/// The tables of every request and response, and of the keys and values of internal topics.
std::span<const struct_info* const> every_table();

/// An input whose first two bytes choose one of several tables, and whose third chooses a version.
struct table_input {
  table_input(std::span<const struct_info* const> tables, bytes_view input);

  std::size_t index;
  const struct_info* info;
  api_version version;
  bytes_view rest;

  static constexpr std::size_t prefix_size = 3;
};

/// Valid inputs for each version of each table.
seed_list table_seeds(std::span<const struct_info* const> tables, std::uint32_t per_version);
void repair_table_input(std::span<const struct_info* const> tables, std::string& input);

/// A valid body as JSON.
std::string json_of(const struct_info& info, api_version version, std::string_view body);
/// A valid body, written as JSON and encoded again. No compiled codec has a part in that.
std::string through_json(const struct_info& info, api_version version, std::string_view body);

}  // namespace kwire::fuzz
