#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace freshet::codec {

// A number as JSON spells it, of at most eight characters after its sign and without an exponent. Most are such, and
// are read here as one word: a loop over digits ends where the processor does not expect it, which costs more than the
// digits do.
class ShortNumber {
 public:
  // Nine bytes from the token's start must be readable.
  [[gnu::always_inline]] explicit ShortNumber(std::string_view token) : negative_(token[0] == '-') {
    constexpr std::uint64_t kEachByte = 0x0101010101010101;
    token.remove_prefix(negative_ ? 1 : 0);
    if (token.size() - 1 >= sizeof(std::uint64_t)) return;
    std::uint64_t word = 0;
    std::memcpy(&word, token.data(), sizeof word);
    // Digits become their values, with the last in the highest byte and zeros before the first.
    word = (word ^ (kEachByte * '0')) << (64 - (8 * token.size()));
    const std::uint64_t others = ((word + (kEachByte * (0x80 - 10))) | word) & (kEachByte * 0x80);
    if (others != 0) {
      const int point = std::countr_zero(others) - 7;
      if ((others & (others - 1)) != 0 || point == 56 || ((word >> point) & 0xff) != ('.' ^ '0')) return;
      const std::uint64_t before = (std::uint64_t{1} << point) - 1;
      word = (word & (~before << 8)) | ((word & before) << 8);
      scale_ = 7 - (point / 8);
    }
    const std::size_t whole_digits = token.size() - (scale_ == 0 ? 0 : scale_ + 1);
    valid_ = whole_digits >= 1 && (whole_digits == 1) | (token[0] != '0');
    word = ((word * 10) + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = ((word * 100) + (word >> 16)) & 0x0000ffff0000ffff;
    digits_ = static_cast<std::uint32_t>((word * 10'000) + (word >> 32));
  }

  [[nodiscard]] bool is_number() const { return valid_; }
  [[nodiscard]] bool is_integer() const { return valid_ && scale_ == 0; }
  // How many digits follow the dot.
  [[nodiscard]] int scale() const { return scale_; }
  [[nodiscard]] std::int64_t integer() const { return negative_ ? -digits_ : digits_; }
  // Both sides of the division are exact, so it rounds as the decimal would.
  [[nodiscard]] double real() const {
    static constexpr std::array kPowers{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    const auto magnitude = std::bit_cast<std::uint64_t>(static_cast<double>(digits_) / kPowers[scale_]);
    return std::bit_cast<double>(magnitude | (std::uint64_t{negative_} << 63));
  }

 private:
  bool negative_;
  bool valid_ = false;
  int scale_ = 0;
  std::int64_t digits_ = 0;
};

}  // namespace freshet::codec
