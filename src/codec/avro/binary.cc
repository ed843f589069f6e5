#include "codec/avro/binary.h"

#include <cstdlib>

namespace freshet::codec::avro {

void Writer::integer(std::int64_t value) {
  auto zigzag = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) written_ += static_cast<char>(zigzag | 0x80);
  written_ += static_cast<char>(zigzag);
}

void Writer::bytes(std::string_view value) {
  integer(std::ssize(value));
  written_ += value;
}

std::int64_t Reader::integer() {
  std::uint64_t zigzag = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    zigzag |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return static_cast<std::int64_t>((zigzag >> 1) ^ -(zigzag & 1));
  }
  failed_ = true;
  return 0;
}

std::string_view Reader::raw(std::int64_t size) {
  failed_ |= size < 0 || size > std::ssize(rest_);
  if (failed_) return "";
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return value;
}

std::int64_t Reader::block_count() {
  const std::int64_t count = integer();
  failed_ |= count < -items_left_ || count > items_left_;
  if (failed_) return 0;
  items_left_ -= std::abs(count);
  if (count < 0) integer();  // A negative count is followed by the block's size in bytes.
  return std::abs(count);
}

}  // namespace freshet::codec::avro
