#include "base/calendar.h"

#include <array>
#include <cstring>

namespace freshet {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The two digits at `at`, or a number that no part of a time can be.
inline int two_digits(std::string_view written, std::size_t at) {
  constexpr int kNotDigits = 10'000;
  if (at + 2 > written.size() || !is_digit(written[at]) || !is_digit(written[at + 1])) return kNotDigits;
  return ((written[at] - '0') * 10) + (written[at + 1] - '0');
}

std::optional<int> zone_minutes(std::string_view zone) {
  if (zone.starts_with(' ')) zone.remove_prefix(1);
  if (zone == "Z" || zone == "z" || zone == "UTC") return 0;
  if (!zone.starts_with('+') && !zone.starts_with('-')) return std::nullopt;
  const bool has_minutes = zone.size() == 5 || (zone.size() == 6 && zone[3] == ':');
  const int hours = two_digits(zone, 1);
  const int minutes = has_minutes ? two_digits(zone, zone.size() - 2) : 0;
  if (hours > 23 || minutes > 59 || (!has_minutes && zone.size() != 3)) return std::nullopt;
  return (zone[0] == '-' ? -1 : 1) * ((hours * 60) + minutes);
}

// Adds a leading ".260514" to `timestamp`, and returns the rest.
std::string_view take_fraction(std::string_view rest, Timestamp& timestamp) {
  if (rest.size() < 2 || (rest[0] != '.' && rest[0] != ',') || !is_digit(rest[1])) return rest;
  static constexpr std::array kMicrosOfPlace{0, 100'000, 10'000, 1000, 100, 10, 1};
  std::size_t place = 1;
  for (; place < rest.size() && is_digit(rest[place]); ++place) {
    if (place < kMicrosOfPlace.size()) {
      timestamp.micros += std::int64_t{kMicrosOfPlace[place]} * (rest[place] - '0');
    } else {
      timestamp.has_finer_digits |= rest[place] != '0';
    }
  }
  return rest.substr(place);
}

// Neighbouring records are mostly of one day, so the last is remembered.
std::optional<std::int32_t> parse_day_of_timestamp(std::string_view written) {
  constexpr std::size_t kSize = 10;
  thread_local std::array<char, kSize> last_written{};
  thread_local std::optional<std::int32_t> last_day;
  if (std::memcmp(written.data(), last_written.data(), kSize) != 0) {
    written.copy(last_written.data(), kSize);
    last_day = parse_date(written.substr(0, kSize));
  }
  return last_day;
}

}  // namespace

std::optional<std::int32_t> parse_date(std::string_view written) {
  if (written.size() != 10 || written[4] != '-' || written[7] != '-') return std::nullopt;
  const int year = (two_digits(written, 0) * 100) + two_digits(written, 2);
  const int month = two_digits(written, 5);
  const int day = two_digits(written, 8);
  if (year < 1 || year > 9999 || month > 12 || day > 31) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<std::int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<Timestamp> parse_timestamp(std::string_view written) {
  if (written.size() < 16 || written[13] != ':') return std::nullopt;
  if (written[10] != 'T' && written[10] != ' ' && written[10] != 't') return std::nullopt;
  const auto days = parse_day_of_timestamp(written);
  const bool has_seconds = written.size() > 16 && written[16] == ':';
  const int hour = two_digits(written, 11);
  const int minute = two_digits(written, 14);
  const int second = has_seconds ? two_digits(written, 17) : 0;
  if (!days || hour > 23 || minute > 59 || second > 59) return std::nullopt;

  Timestamp timestamp{.micros = (*days * kMicrosPerDay) + (((hour * 3600) + (minute * 60) + second) * 1'000'000LL)};
  const std::string_view zone = has_seconds ? take_fraction(written.substr(19), timestamp) : written.substr(16);
  if (zone.empty()) return timestamp;
  const auto minutes = zone_minutes(zone);
  if (!minutes) return std::nullopt;
  timestamp.micros -= *minutes * 60'000'000LL;
  timestamp.has_zone = true;
  return timestamp;
}

std::string format_time(Time time) { return text("{:%FT%T}Z", time); }

}  // namespace freshet
