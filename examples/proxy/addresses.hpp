// Finds the addresses of brokers in any message, by what the schemas say of its fields.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>

#include <kwire/protocol/api_range.hpp>
#include <kwire/schema/visit.hpp>

namespace proxy {

/// The APIs whose responses the proxy may change, and the versions in which it can. Clients are
/// offered no others: a newer one might carry an address that it would not see.
inline constexpr kwire::api_range edited_apis[] = {
    {kwire::api_key::api_versions, 0, 5},     {kwire::api_key::metadata, 0, 13},
    {kwire::api_key::find_coordinator, 0, 6}, {kwire::api_key::describe_cluster, 0, 2},
    {kwire::api_key::produce, 0, 13},         {kwire::api_key::fetch, 0, 18},
    {kwire::api_key::share_fetch, 0, 2},      {kwire::api_key::share_acknowledge, 0, 2},
};

/// Takes a broker's id and its real address, and changes the address to the proxy's.
using address_map = std::function<void(std::int32_t broker, std::string& host, std::int32_t& port)>;

constexpr bool can_hold_address(const kwire::struct_info& info, kwire::api_version version) {
  return std::ranges::any_of(info.fields, [version](const kwire::field_info& field) {
    if (!field.versions.contains(version)) return false;
    if (field.nested != nullptr) return can_hold_address(*field.nested, version);
    return field.entity == kwire::entity_type::host;
  });
}

/// Returns whether the message had any.
template <class Message>
bool map_addresses(Message& message, const address_map& map) {
  bool has_any = false;
  kwire::for_each_struct(message, [&](auto& part) {
    std::int32_t broker = -1;
    std::string* host = nullptr;
    std::int32_t* port = nullptr;
    kwire::for_each_field(part, [&]<class T>(const kwire::field_info& field, T& member) {
      if constexpr (std::is_same_v<T, std::string>) {
        if (field.entity == kwire::entity_type::host) host = &member;
      } else if constexpr (std::is_same_v<T, std::int32_t>) {
        if (field.entity == kwire::entity_type::port) port = &member;
        if (field.entity == kwire::entity_type::broker_id) broker = member;
      }
    });
    // An answer with an error names no broker.
    if (host == nullptr || port == nullptr || host->empty() || broker < 0) return;
    map(broker, *host, *port);
    has_any = true;
  });
  return has_any;
}

}  // namespace proxy
