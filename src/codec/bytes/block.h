#pragma once

#include <emmintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace freshet::codec {

// Sixteen bytes that are compared all at once. They are signed, so those beyond ASCII are negative.
using Bytes16 = signed char __attribute__((vector_size(16)));

// Thirty-two bytes of text, all of which must be readable.
class Block {
 public:
  static constexpr std::size_t kSize = 32;

  Block() = default;
  explicit Block(const char* bytes) {
    std::memcpy(&low_, bytes, sizeof low_);
    std::memcpy(&high_, bytes + sizeof low_, sizeof high_);
  }

  // A bit for each byte that passes the test, with the first byte's lowest.
  [[nodiscard]] std::uint32_t where(const auto& test) const { return bits_of(test(low_), test(high_)); }
  [[nodiscard]] std::uint32_t where_equal(const Block& other) const {
    return bits_of(low_ == other.low_, high_ == other.high_);
  }

 private:
  static std::uint32_t bits_of(Bytes16 low, Bytes16 high) {
    const auto bits = [](Bytes16 half) -> std::uint32_t { return _mm_movemask_epi8(reinterpret_cast<__m128i>(half)); };
    return bits(low) | (bits(high) << sizeof low);
  }

  Bytes16 low_{};
  Bytes16 high_{};
};

}  // namespace freshet::codec
