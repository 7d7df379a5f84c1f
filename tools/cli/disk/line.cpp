// Spells the values of a line.
#include "disk/line.hpp"

#include "common/long_strings.hpp"
#include "disk/times.hpp"

namespace kwire::cli {

namespace {

void write_quoted(output& out, const nullable<bytes_view>& value) {
  if (!value) return out.write("null");
  out.buffer().append("\"");
  write_printable(out, *value);
  out.write("\"");
}

}  // namespace

line::line(output& out, bool as_json, std::string_view type, int depth)
    : out_(out), as_json_(as_json), json_(out.buffer()) {
  if (as_json) {
    json_.begin_object();
    json_.key("type").text(type);
    return;
  }
  for (; depth > 0; --depth) out.buffer().append("  ");
  out.buffer().append(type);
}

line& line::number(std::string_view name, std::int64_t value) {
  member(name).integer(value);
  return *this;
}

line& line::text(std::string_view name, any_bytes value) {
  if (!as_json_) return quoted(name, bytes_view(value.data(), value.size()));
  json_.key(name).text(value);
  return *this;
}

line& line::word(std::string_view name) {
  out_.buffer().append(" ");
  out_.buffer().append(name);
  return *this;
}

line& line::time(std::string_view name, std::int64_t milliseconds) {
  label(name);
  append_time(out_.buffer(), milliseconds);
  return *this;
}

line& line::quoted(std::string_view name, const nullable<bytes_view>& value) {
  label(name);
  write_quoted(out_, value);
  return *this;
}

line& line::quoted_pair(std::string_view name, bytes_view key, const nullable<bytes_view>& value) {
  quoted(name, key);
  out_.buffer().append(":");
  write_quoted(out_, value);
  return *this;
}

json_writer& line::member(std::string_view name) {
  if (as_json_) return json_.key(name);
  label(name);
  json_ = json_writer(out_.buffer());
  return json_;
}

void line::end() {
  if (as_json_) json_.end_object();
  out_.end_line();
}

void line::label(std::string_view name) {
  word(name);
  out_.buffer().append("=");
}

}  // namespace kwire::cli
