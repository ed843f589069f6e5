#pragma once

#include <zlib.h>

#include <cstdint>
#include <string_view>

namespace freshet {

// The checksum of gzip and zip, continued from `before`.
inline std::uint32_t crc32_of(std::string_view bytes, std::uint32_t before = 0) {
  // Without data, zlib would start anew.
  return bytes.empty() ? before : crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace freshet
