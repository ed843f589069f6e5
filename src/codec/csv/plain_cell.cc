#include "codec/csv/plain_cell.h"

#include <array>

#include "base/calendar.h"
#include "codec/bytes/short_number.h"

namespace freshet::codec::csv {
namespace {

struct PlainNumber {
  bool is_negative = false;
  std::int64_t digits = 0;
  std::size_t scale = 0;  // How many of the digits follow the dot.
};

// Up to 15 characters, so that a double holds the digits exactly. A zero in front makes a code of it.
std::optional<PlainNumber> read_plain_number(std::string_view cell) {
  if (!is_small_integer(cell)) return std::nullopt;
  PlainNumber number{.is_negative = cell.starts_with('-')};
  cell.remove_prefix(number.is_negative ? 1 : 0);
  const auto take_digits = [&](std::size_t at) {
    for (; at < cell.size() && cell[at] >= '0' && cell[at] <= '9'; ++at)
      number.digits = (number.digits * 10) + (cell[at] - '0');
    return at;
  };
  const std::size_t dot = take_digits(0);
  if (dot == 0 || (dot > 1 && cell[0] == '0')) return std::nullopt;
  if (dot == cell.size()) return number;
  number.scale = cell.size() - dot - 1;
  if (cell[dot] != '.' || number.scale == 0 || take_digits(dot + 1) != cell.size()) return std::nullopt;
  return number;
}

bool add_plain_integer(ColumnBuilder& column, std::string_view cell) {
  if (const ShortNumber quick(cell); quick.is_integer()) {
    column.add(quick.integer());
    return true;
  }
  const auto number = read_plain_number(cell);
  if (!number || number->scale > 0) return false;
  column.add(number->is_negative ? -number->digits : number->digits);
  return true;
}

// Whether a dot with that many digits after it surely starts a fraction. In 1.234 it may group thousands.
bool is_fraction(std::size_t digits, const Style& style) {
  return style.decimal ? style.decimal == '.' : digits != 3 || style.dot_is_usual;
}

// Both sides of the division are exact, so it rounds as the decimal would.
bool add_plain_double(ColumnBuilder& column, std::string_view cell, const Style& style) {
  static constexpr std::array kPowers{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13};
  if (const ShortNumber quick(cell); quick.is_number() && is_fraction(quick.scale(), style)) {
    column.add(quick.real());
    return true;
  }
  const auto number = read_plain_number(cell);
  if (!number || (number->scale > 0 && !is_fraction(number->scale, style))) return false;
  const double magnitude = static_cast<double>(number->digits) / kPowers[number->scale];
  column.add(number->is_negative ? -magnitude : magnitude);
  return true;
}

bool add_plain_timestamp(ColumnBuilder& column, std::string_view cell) {
  const auto timestamp = parse_timestamp(cell);
  if (!timestamp || timestamp->has_finer_digits) return false;
  if (timestamp->has_zone && column.field().kind != Kind::timestamptz) return false;
  column.add(timestamp->micros);
  return true;
}

}  // namespace

bool add_plain_cell(ColumnBuilder& column, std::string_view cell, const Style& style) {
  const Kind kind = column.field().kind;
  if (kind == Kind::int64) return add_plain_integer(column, cell);
  if (kind == Kind::float64) return add_plain_double(column, cell, style);
  if (kind == Kind::timestamp || kind == Kind::timestamptz) return add_plain_timestamp(column, cell);
  // Both words are compared, as a branch on the value would often be guessed wrong.
  const bool is_true = (cell.size() == 4) & (std::string_view(cell.begin(), 4) == "true");
  const bool is_false = (cell.size() == 5) & (std::string_view(cell.begin(), 5) == "false");
  if (kind != Kind::boolean || is_true == is_false) return false;
  column.add(is_true);
  return true;
}

}  // namespace freshet::codec::csv
