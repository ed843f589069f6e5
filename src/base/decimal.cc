#include "base/decimal.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <utility>

#include "base/text.h"

namespace freshet {

std::optional<Int128> parse_decimal(std::string_view written, int precision, int scale) {
  const bool negative = written.starts_with('-');
  if (negative) written.remove_prefix(1);

  std::int64_t shift = scale;  // The result is `significant` times ten to this.
  if (const std::size_t mark = written.find_first_of("eE"); mark != std::string_view::npos) {
    const auto exponent = parse_number<int>(written.substr(mark + (written.substr(mark + 1).starts_with('+') ? 2 : 1)));
    if (!exponent) return std::nullopt;
    shift += *exponent;
    written = written.substr(0, mark);
  }
  if (written.empty() || written == ".") return std::nullopt;

  Int128 significant = 0;
  std::int64_t digits = 0;
  std::int64_t trailing_zeros = 0;
  bool in_fraction = false;
  for (const char c : written) {
    if (c == '.' && !std::exchange(in_fraction, true)) continue;
    if (c < '0' || c > '9') return std::nullopt;
    if (in_fraction) --shift;
    if (c == '0') {
      if (digits > 0) ++trailing_zeros;
      continue;
    }
    digits += trailing_zeros + 1;
    if (digits > precision) return std::nullopt;
    for (; trailing_zeros > 0; --trailing_zeros) significant *= 10;
    significant = (significant * 10) + (c - '0');
  }
  if (digits == 0) return 0;
  shift += trailing_zeros;
  if (shift < 0 || digits + shift > precision) return std::nullopt;
  for (; shift > 0; --shift) significant *= 10;
  return negative ? -significant : significant;
}

std::string decimal_text(std::string_view unscaled, int scale) {
  const std::string sign(unscaled.starts_with('-') ? 1 : 0, '-');
  std::string digits(unscaled.substr(sign.size()));
  if (scale <= 0) return sign + digits.append(digits == "0" ? 0 : -scale, '0');
  digits.insert(0, std::max<std::ptrdiff_t>(0, scale + 1 - std::ssize(digits)), '0');
  return sign + digits.insert(digits.size() - scale, ".");
}

bool loses_digits(std::string_view written, double value) {
  constexpr std::size_t kAlwaysKept = 15;
  constexpr std::size_t kLongest = 800;  // Every double is exact in fewer digits.
  if (written.size() <= kAlwaysKept || !std::isfinite(value)) return false;
  std::array<char, kLongest + 16> room;  // Not cleared: it is filled before it is read.
  const auto printed = [&](auto... how) {
    return std::string_view(room.data(), std::to_chars(room.begin(), room.end(), value, how...).ptr);
  };
  if (printed() == written) return false;
  const auto digits_of = [](std::string_view number) {
    std::string digits(number.substr(0, number.find_first_of("eE")));
    std::erase_if(digits, [](char c) { return c == '-' || c == '.'; });
    digits.erase(digits.find_last_not_of('0') + 1);
    return digits.erase(0, digits.find_first_not_of('0'));
  };
  const std::string digits = digits_of(written);
  if (digits.size() <= kAlwaysKept || digits == digits_of(printed(std::chars_format::scientific))) return false;
  return digits.size() > kLongest ||
         digits != digits_of(printed(std::chars_format::scientific, static_cast<int>(digits.size()) - 1));
}

}  // namespace freshet
