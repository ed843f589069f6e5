#include "codec/replication/binlog_values.h"

#include <array>
#include <bit>
#include <charconv>
#include <chrono>
#include <utility>

namespace freshet::codec::binlog {
namespace {

constexpr unsigned kMostFractionDigits = 6;
constexpr int kFractionBits = 24;

void append_number(auto number, std::string& out) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append_padded(std::uint64_t number, std::size_t width, std::string& out) {
  const std::size_t start = out.size();
  append_number(number, out);
  if (out.size() - start < width) out.insert(start, width - (out.size() - start), '0');
}

void append_integer(const Column& column, int size, WireReader& in, std::string& out) {
  const std::uint64_t bits = in.little_endian(size);
  const int unused = 64 - (8 * size);
  if (column.is_unsigned) {
    append_number(bits, out);
  } else {
    append_number(static_cast<std::int64_t>(bits << unused) >> unused, out);
  }
}

void append_date(std::uint64_t year, std::uint64_t month, std::uint64_t day, std::string& out) {
  append_padded(year, 4, out);
  append_padded(month, 2, out += '-');
  append_padded(day, 2, out += '-');
}

void append_clock(std::uint64_t hours, std::uint64_t minutes, std::uint64_t seconds, std::uint64_t micros,
                  unsigned digits, std::string& out) {
  append_padded(hours, 2, out);
  append_padded(minutes, 2, out += ':');
  append_padded(seconds, 2, out += ':');
  if (digits == 0) return;
  append_padded(micros, kMostFractionDigits, out += '.');
  out.resize(out.size() - (kMostFractionDigits - digits));
}

// A fraction takes a byte for each two digits.
unsigned fraction_size(const Column& column) { return (column.size + 1) / 2; }
std::uint64_t micros_per_unit(const Column& column) { return column.size > 4 ? 1 : column.size > 2 ? 100 : 10'000; }
std::uint64_t read_micros(const Column& column, WireReader& in) {
  return in.big_endian(fraction_size(column)) * micros_per_unit(column);
}

void append_datetime(const Column& column, WireReader& in, std::string& out) {
  constexpr std::uint64_t kSignBit = 0x80'0000'0000;
  const std::uint64_t whole = in.big_endian(5) & ~kSignBit;
  append_packed_datetime(static_cast<std::int64_t>((whole << kFractionBits) + read_micros(column, in)), column.size,
                         out);
}

// The session's zone is UTC. Second 0 stands for the zero date.
void append_timestamp(const Column& column, WireReader& in, std::string& out) {
  using namespace std::chrono;
  const std::uint64_t second = in.big_endian(4);
  if (const year_month_day day{floor<days>(sys_seconds(seconds(second)))}; second == 0) {
    append_date(0, 0, 0, out);
  } else {
    append_date(static_cast<int>(day.year()), static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                out);
  }
  append_clock(second / 3600 % 24, second / 60 % 60, second % 60, read_micros(column, in), column.size, out += ' ');
}

// A time and its fraction are stored as one number, whose highest bit is set unless the time is negative.
void append_time(const Column& column, WireReader& in, std::string& out) {
  const unsigned fraction_bits = 8 * fraction_size(column);
  const std::int64_t stored =
      static_cast<std::int64_t>(in.big_endian(3 + fraction_size(column))) - (std::int64_t{1} << (fraction_bits + 23));
  const std::uint64_t length = std::abs(stored);
  const std::uint64_t fraction = length & ((std::uint64_t{1} << fraction_bits) - 1);
  const auto packed =
      static_cast<std::int64_t>((length >> fraction_bits << kFractionBits) + (fraction * micros_per_unit(column)));
  append_packed_time(stored < 0 ? -packed : packed, column.size, out);
}

void append_labels(const Column& column, WireReader& in, std::string& out) {
  const std::uint64_t stored = in.little_endian(column.size);
  if (column.type == Type::enumeration) {
    if (stored > column.labels.size()) in.set_failed();
    // 0 is the empty text, which MySQL stores for a value that is no label.
    if (stored > 0 && !in.failed()) out += column.labels[stored - 1];
    return;
  }
  std::string_view separator;
  for (std::size_t bit = 0; bit < std::min<std::size_t>(column.labels.size(), 64); ++bit) {
    if ((stored >> bit & 1) != 0) out.append(std::exchange(separator, ",")).append(column.labels[bit]);
  }
}

}  // namespace

// Nine digits take four bytes. A negative number has all its bits inverted. In every number, the first bit is then
// inverted.
void append_decimal(unsigned precision, unsigned scale, WireReader& in, std::string& out) {
  constexpr unsigned kGroup = 9;
  constexpr std::array<unsigned, kGroup + 1> kSizes{0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
  if (scale > precision || in.rest().empty()) return in.set_failed();
  const bool is_negative = (in.rest().front() & 0x80) == 0;
  bool is_first = true;
  std::string digits;
  const auto read_group = [&](unsigned count) {
    if (count == 0) return;
    const unsigned bits = 8 * kSizes[count];
    std::uint64_t group = in.big_endian(kSizes[count]);
    if (std::exchange(is_first, false)) group ^= std::uint64_t{1} << (bits - 1);
    append_padded(is_negative ? group ^ ((std::uint64_t{1} << bits) - 1) : group, count, digits);
  };
  read_group((precision - scale) % kGroup);
  for (unsigned group = 0; group < (precision - scale) / kGroup; ++group) read_group(kGroup);
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) digits = "0";
  if (scale > 0) digits += '.';
  for (unsigned group = 0; group < scale / kGroup; ++group) read_group(kGroup);
  read_group(scale % kGroup);
  out.append(is_negative ? "-" : "").append(digits);
}

void append_packed_datetime(std::int64_t packed, unsigned fraction_digits, std::string& out) {
  const std::uint64_t whole = static_cast<std::uint64_t>(packed) >> kFractionBits;
  const std::uint64_t months = whole >> 22;  // A year has 13, as month 0 exists too.
  append_date(months / 13, months % 13, whole >> 17 & 31, out);
  append_clock(whole >> 12 & 31, whole >> 6 & 63, whole & 63, packed & 0xff'ffff, fraction_digits, out += ' ');
}

void append_packed_time(std::int64_t packed, unsigned fraction_digits, std::string& out) {
  const auto length = packed < 0 ? -static_cast<std::uint64_t>(packed) : static_cast<std::uint64_t>(packed);
  const std::uint64_t whole = length >> kFractionBits;
  if (packed < 0) out += '-';
  append_clock(whole >> 12 & 1023, whole >> 6 & 63, whole & 63, length & 0xff'ffff, fraction_digits, out);
}

void append_value(const Column& column, WireReader& in, std::string& out) {
  const bool has_fraction =
      column.type == Type::timestamp || column.type == Type::datetime || column.type == Type::time;
  if (has_fraction && column.size > kMostFractionDigits) return in.set_failed();
  switch (column.type) {
    case Type::tiny: return append_integer(column, 1, in, out);
    case Type::small: return append_integer(column, 2, in, out);
    case Type::medium: return append_integer(column, 3, in, out);
    case Type::integer: return append_integer(column, 4, in, out);
    case Type::big: return append_integer(column, 8, in, out);
    case Type::single: return append_number(std::bit_cast<float>(static_cast<std::uint32_t>(in.little_endian(4))), out);
    case Type::real: return append_number(std::bit_cast<double>(in.little_endian(8)), out);
    case Type::decimal: return append_decimal(column.size, column.scale, in, out);
    case Type::bit: return append_number(in.big_endian((column.size + 7) / 8), out);
    case Type::year: {
      const unsigned since_1900 = in.byte();
      return append_number(since_1900 == 0 ? 0 : 1900 + since_1900, out);
    }
    case Type::date: {
      const std::uint64_t date = in.little_endian(3);
      return append_date(date >> 9, date >> 5 & 15, date & 31, out);
    }
    case Type::timestamp: return append_timestamp(column, in, out);
    case Type::datetime: return append_datetime(column, in, out);
    case Type::time: return append_time(column, in, out);
    case Type::enumeration:
    case Type::set: return append_labels(column, in, out);
    case Type::varchar:
    case Type::fixed_text: out += in.bytes(in.little_endian(column.size > 255 ? 2 : 1)); return;
    case Type::blob:
    case Type::vector:
    case Type::geometry: out += in.bytes(in.little_endian(column.size)); return;
    case Type::json:
      if (!append_json(in.bytes(in.little_endian(column.size)), out)) in.set_failed();
      return;
    case Type::old_timestamp:  // From before MySQL 5.6, and gone since 8.0.
    case Type::old_time:
    case Type::old_datetime: break;
  }
  in.set_failed();
}

}  // namespace freshet::codec::binlog
