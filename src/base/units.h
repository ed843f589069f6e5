// Sizes, durations and instants, and how people write them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace freshet {

using Bytes = std::int64_t;
constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// "64MiB", "1.5GB", "100".
Result<Bytes> parse_size(std::string_view written);
// "500ms", "10s", "5m", "2h", "7d".
Result<Duration> parse_duration(std::string_view written);

// Rounded, for people: "1.2GiB", "4m".
std::string format_size(Bytes size);
std::string format_duration(Duration duration);

inline double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
inline std::int64_t to_micros(Time time) { return std::chrono::microseconds(time.time_since_epoch()).count(); }
inline Time from_micros(std::int64_t micros) { return Time(Duration(micros / 1000)); }

}  // namespace freshet
