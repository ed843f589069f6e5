#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

// A version 4 UUID from the system's secure generator.
std::string random_uuid();
// 16 bytes in a UUID's usual spelling.
std::string format_uuid(std::string_view bytes);

// A positive 63-bit number from the system's secure generator.
std::int64_t random_id();

}  // namespace freshet
