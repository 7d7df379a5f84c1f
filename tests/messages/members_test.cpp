// Each field's table entry belongs to the member of that name. The codec and the visitor both go
// by the tables, so Kafka's digests would not notice two members of one type changing places.
#include <cctype>
#include <string>
#include <string_view>

#include <kwire/messages/all.hpp>

#include "support/all_records.hpp"
#include "support/check.hpp"

namespace kwire::test {
namespace {

std::string letters_of(std::string_view name) {
  std::string letters;
  for (const char symbol : name) {
    if (symbol != '_') letters += static_cast<char>(std::tolower(symbol));
  }
  return letters;
}

/// `spelling` is how the compiler prints the list of members: `&type::first, &type::second`.
void check_names(const struct_info& info, std::string_view spelling) {
  constexpr std::string_view before_member = ">::";
  for (const field_info& field : info.fields) {
    INFO(info.name, ".", field.name);
    const std::size_t start = spelling.find(before_member, spelling.find('&'));
    REQUIRE(start != std::string_view::npos);
    spelling.remove_prefix(start + before_member.size());
    CHECK(spelling.substr(0, spelling.find_first_of(",>}")) == field.name);
    CHECK(letters_of(field.name) == letters_of(field.json_name));
  }
}

template <class T>
void check_members();

template <class Struct, class T>
T member_type(T Struct::* member);

template <auto... Member>
void check_member_list(const struct_info& info, detail::member_list<Member...> /*members*/) {
  check_names(info, __PRETTY_FUNCTION__);
  (check_members<decltype(member_type(Member))>(), ...);
}

template <class T>
void check_members() {
  if constexpr (message_struct<T>) {
    check_member_list(info_of<T>, detail::members_of<T>{});
  } else if constexpr (requires { typename T::value_type; }) {
    check_members<typename T::value_type>();
  }
}

template <class... Request>
struct members_of_apis {
  static void check() {
    (check_members<view_of<Request>>(), ...);
    (check_members<view_of<response_to<Request>>>(), ...);
  }
};

template <class... Record>
struct members_of_records {
  members_of_records() { (check_members<view_of<Record>>(), ...); }
};

TEST_CASE("every member has the name of its field") {
  for_all_records<members_of_records>();
  all_requests<members_of_apis>::check();
}

}  // namespace
}  // namespace kwire::test
