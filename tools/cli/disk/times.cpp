// Reads a date with the C library, and its fraction and zone by hand.
#include "disk/times.hpp"

#include <charconv>
#include <chrono>
#include <ctime>
#include <optional>

#include "common/failure.hpp"

namespace kwire::cli {

namespace {

/// Advances `rest` only if the format matches.
bool take_time_part(const char*& rest, const char* format, std::tm& parts) {
  std::tm attempt = parts;
  const char* after = strptime(rest, format, &attempt);
  if (after == nullptr) return false;
  parts = attempt;
  rest = after;
  return true;
}

std::optional<std::int64_t> parse_iso_time(const char* rest) {
  namespace chrono = std::chrono;
  std::tm parts{};
  if (!take_time_part(rest, "%Y-%m-%d", parts)) return std::nullopt;
  const auto date = chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (take_time_part(rest, "T%H:%M", parts) || take_time_part(rest, " %H:%M", parts)) {
    take_time_part(rest, ":%S", parts);
  }
  chrono::milliseconds since_1970 = chrono::sys_days(date).time_since_epoch() +
                                    chrono::hours(parts.tm_hour) + chrono::minutes(parts.tm_min) +
                                    chrono::seconds(parts.tm_sec);
  if (*rest == '.' || *rest == ',') {
    ++rest;
    for (int weight = 100; *rest >= '0' && *rest <= '9'; weight /= 10) {
      since_1970 += chrono::milliseconds(weight * (*rest++ - '0'));
    }
  }
  if (take_time_part(rest, "%z", parts)) since_1970 -= chrono::seconds(parts.tm_gmtoff);
  if (*rest != '\0' || !date.ok()) return std::nullopt;
  return since_1970.count();
}

std::optional<std::int64_t> parse_milliseconds(const std::string& text) {
  std::int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, number);
  if (problem != std::errc() || stop != end) return std::nullopt;
  return number;
}

/// Writes backwards from `last`, over zeros.
void put_digits(char* last, std::int64_t number) {
  for (; number != 0; number /= 10) *last-- = static_cast<char>('0' + number % 10);
}

}  // namespace

std::int64_t parse_time(const std::string& text) {
  if (const auto milliseconds = parse_milliseconds(text)) return *milliseconds;
  // With a shorter year, 01-02-03 would be read in one of several ways.
  if (text.find('-') == 4) {
    if (const auto milliseconds = parse_iso_time(text.c_str())) return *milliseconds;
  }
  throw usage_failure(text + " is not a time; write 2024-05-17T09:30:00Z, or milliseconds");
}

std::optional<std::string> doubt_about_unit(const std::string& text) {
  constexpr std::int64_t march_1973 = 100'000'000'000;
  const std::int64_t number = parse_milliseconds(text).value_or(0);
  if (number <= 0 || number == INT64_MAX) return std::nullopt;  // These stand for no bound.
  if (number >= 1000 * march_1973)
    return text + " is after the year 5000; the unit is milliseconds";
  if (number >= march_1973) return std::nullopt;

  const std::time_t seconds = number / 1000;
  std::tm parts{};
  char month[32] = {};
  std::strftime(month, sizeof month, "%B %Y", gmtime_r(&seconds, &parts));
  return text + " is in " + month + "; the unit is milliseconds, not seconds";
}

void append_time(byte_buffer& out, std::int64_t milliseconds) {
  namespace chrono = std::chrono;
  constexpr std::int64_t year_10000 = 253'402'300'800'000;
  if (milliseconds < 0 || milliseconds >= year_10000) {
    return out.append(std::to_string(milliseconds));
  }
  const chrono::sys_time<chrono::milliseconds> moment{chrono::milliseconds(milliseconds)};
  const auto day = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(moment - day);
  char text[] = "0000-00-00T00:00:00.000Z";
  put_digits(text + 3, static_cast<int>(date.year()));
  put_digits(text + 6, static_cast<unsigned>(date.month()));
  put_digits(text + 9, static_cast<unsigned>(date.day()));
  put_digits(text + 12, clock.hours().count());
  put_digits(text + 15, clock.minutes().count());
  put_digits(text + 18, clock.seconds().count());
  put_digits(text + 22, clock.subseconds().count());
  out.append({text, sizeof text - 1});
}

}  // namespace kwire::cli
