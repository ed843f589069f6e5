#include "codec/avro/logical_types.h"

#include <openssl/bn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/calendar.h"
#include "base/decimal.h"
#include "base/handle.h"
#include "base/ids.h"
#include "base/text.h"
#include "codec/avro/binary.h"

namespace freshet::codec::avro {
namespace {

// Past this many digits or places, spelling a number would take long. PostgreSQL's own limit is 147,455 digits.
constexpr std::int64_t kMostDecimalDigits = 150'000;
constexpr int kDurationSize = 12;

bool has_spelled_bytes(const Node& node) {
  if (node.logical_type == "duration") return node.type == Type::fixed && node.size == kDurationSize;
  return (node.type == Type::bytes || node.type == Type::fixed) &&
         (node.logical_type == "decimal" || node.logical_type == "big-decimal");
}

void free_digits(char* digits) { OPENSSL_free(digits); }

void apply_logical_type(const Node& node, const Field* known, const std::string& path, Field& column,
                        std::vector<std::string>& warnings) {
  const auto known_child = [&](const Field& child) {
    return known == nullptr ? nullptr : find_field(known->children, child.name);
  };
  if (column.kind == Kind::json) return;
  if (node.type == Type::choice) {
    const auto branch = std::ranges::find_if(node.children, [](const Node& each) { return each.type != Type::null; });
    return apply_logical_type(*branch, known, path, column, warnings);
  }
  if (node.type == Type::array || node.type == Type::map) {
    Field& item = column.children.back();
    return apply_logical_type(node.children.front(), known_child(item), path, item, warnings);
  }
  for (std::size_t index = 0; node.type == Type::record && index < node.children.size(); ++index) {
    Field& child = column.children[index];
    apply_logical_type(node.children[index], known_child(child), child_path(path, child.name), child, warnings);
  }
  // All other kinds already have the type's meaning, or its text.
  const bool is_as_stored = column.kind == Kind::binary || column.kind == Kind::int32 || column.kind == Kind::int64;
  if (node.logical_type.empty() || !is_as_stored) return;
  const bool is_nanos = node.type == Type::int64 && node.logical_type.ends_with("timestamp-nanos");
  if ((!is_nanos && !has_spelled_bytes(node)) || (known != nullptr && known->kind == column.kind)) {
    warnings.push_back(text("the column '{}' has Avro's logical type '{}', but holds the {} that Avro stores for it",
                            excerpt(path), excerpt(node.logical_type), type_name(column)));
  } else if (is_nanos) {
    column.kind = node.logical_type.starts_with("local") ? Kind::timestamp : Kind::timestamptz;
  } else {
    column.kind = Kind::string;
  }
}

template <class Unit>
std::optional<std::string> spell_timestamp(std::int64_t ticks, bool has_zone) {
  constexpr std::int64_t kYear10000 = 253'402'300'800;
  constexpr std::int64_t kYear1 = -62'135'596'800;
  const std::int64_t seconds = ticks / Unit::period::den;
  if (seconds <= kYear1 || seconds >= kYear10000) return std::nullopt;
  const std::int64_t fraction = ticks % Unit::period::den;
  const std::chrono::sys_seconds whole(std::chrono::seconds(seconds - (fraction < 0 ? 1 : 0)));
  const std::string digits =
      std::to_string(Unit::period::den + (fraction < 0 ? fraction + Unit::period::den : fraction));
  return text("{:%FT%T}.{}{}", whole, digits.substr(1), has_zone ? "Z" : "");
}

}  // namespace

std::vector<std::string> apply_logical_types(const Node& record, const Schema& known, Schema& columns) {
  std::vector<std::string> warnings;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    Field& column = columns[index];
    apply_logical_type(record.children[index], find_field(known, column.name), column.name, column, warnings);
  }
  return warnings;
}

std::optional<std::string> spell_decimal(std::string_view bytes, std::int64_t scale) {
  if (2 * std::ssize(bytes) > kMostDecimalDigits || scale > kMostDecimalDigits || scale < -kMostDecimalDigits)
    return std::nullopt;
  const Handle<BIGNUM, BN_free> number(
      BN_signed_bin2bn(reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()), nullptr));
  const Handle<char, free_digits> digits(number ? BN_bn2dec(number.get()) : nullptr);
  return digits ? std::optional(decimal_text(digits.get(), static_cast<int>(scale))) : std::nullopt;
}

std::optional<std::string> spell_bytes(const Node& node, std::string_view bytes) {
  if (node.logical_type == "uuid" && bytes.size() == 16) return format_uuid(bytes);
  if (!has_spelled_bytes(node)) return std::nullopt;
  if (node.logical_type == "decimal") return spell_decimal(bytes, node.scale);
  if (node.logical_type == "big-decimal") {
    // Java writes the unscaled value as bytes, and then the scale as an int.
    Reader in(bytes);
    const std::string_view unscaled = in.bytes();
    const std::int64_t scale = in.integer();
    return in.failed() ? std::nullopt : spell_decimal(unscaled, scale);
  }
  std::array<std::uint32_t, 3> parts{};  // Months, days and milliseconds, each little-endian.
  bytes.copy(reinterpret_cast<char*>(parts.data()), kDurationSize);
  return text("P{}M{}DT{}.{:03}S", parts[0], parts[1], parts[2] / 1000, parts[2] % 1000);
}

std::optional<std::string> spell_ticks(const Node& node, std::int64_t ticks) {
  using std::chrono::microseconds;
  const std::string& logical = node.logical_type;
  const bool has_zone = !logical.starts_with("local");
  if (logical.ends_with("timestamp-millis")) return spell_timestamp<Duration>(ticks, has_zone);
  if (logical.ends_with("timestamp-micros")) return spell_timestamp<microseconds>(ticks, has_zone);
  if (logical.ends_with("timestamp-nanos")) return spell_timestamp<std::chrono::nanoseconds>(ticks, has_zone);
  if (logical == "date" && std::in_range<std::int32_t>(ticks)) {
    return spell_timestamp<Duration>(ticks * (kMicrosPerDay / 1000), has_zone).transform([](const std::string& time) {
      return time.substr(0, time.find('T'));
    });
  }
  if (logical == "time-millis" && ticks >= 0 && ticks < kMicrosPerDay / 1000) return text("{:%T}", Duration(ticks));
  if (logical == "time-micros" && ticks >= 0 && ticks < kMicrosPerDay) return text("{:%T}", microseconds(ticks));
  return std::nullopt;
}

}  // namespace freshet::codec::avro
