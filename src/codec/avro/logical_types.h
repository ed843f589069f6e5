// The logical types that need more than their stored value's own column type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codec/avro/schema.h"

namespace freshet::codec::avro {

// `columns` is what declare() makes of `record`. Timestamps in nanoseconds become timestamps, and decimals that are
// too wide and durations become text. A column that `known` has in its stored type keeps that. Returns a warning for
// each logical type that is not applied.
std::vector<std::string> apply_logical_types(const Node& record, const Schema& known, Schema& columns);

// `bytes` is an integer in two's complement, the high byte first. Nothing if it has very many digits.
std::optional<std::string> spell_decimal(std::string_view bytes, std::int64_t scale);
// A UUID, a decimal, a big-decimal or a duration as exact text. Nothing if it is none of these, or the bytes are not
// one.
std::optional<std::string> spell_bytes(const Node& node, std::string_view bytes);
// A date, a time of day or a timestamp in ISO 8601. Nothing if it is none of these, or is out of range.
std::optional<std::string> spell_ticks(const Node& node, std::int64_t ticks);

}  // namespace freshet::codec::avro
