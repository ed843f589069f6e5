#include "table/rows/sort_keys.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "base/decimal.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/column_builder.h"
#include "codec/avro/binary.h"
#include "table/rows/file_scan.h"

namespace freshet::table {
namespace {

constexpr char kNull = '\0';
constexpr char kPresent = '\1';
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

template <class Unsigned>
void add_big_endian(std::string& out, Unsigned value) {
  value = std::byteswap(value);
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void add_signed(std::string& out, std::int64_t value) {
  add_big_endian(out, static_cast<std::uint64_t>(value) ^ kSignBit);
}

// The nearest double, and then by how much an integer above 2^53 differs from that.
void add_number(std::string& out, double nearest, int excess = 0) {
  const auto bits =
      std::bit_cast<std::uint64_t>(std::isnan(nearest) ? std::numeric_limits<double>::quiet_NaN() : nearest + 0.0);
  add_big_endian(out, (bits & kSignBit) != 0 ? ~bits : bits | kSignBit);
  add_big_endian(out, static_cast<std::uint16_t>(excess + 0x8000));
}

void add_integer(std::string& out, std::int64_t value) {
  const auto nearest = static_cast<double>(value);
  add_number(out, nearest, std::abs(nearest) < 0x1p53 ? 0 : static_cast<int>(value - static_cast<Int128>(nearest)));
}

// A text ends in two zero bytes, and a zero inside it is followed by 0xff. So the next column's bytes are never
// compared with the rest of a longer text.
void add_text(std::string& out, std::string_view bytes) {
  for (std::size_t zero = bytes.find('\0'); zero != std::string_view::npos; zero = bytes.find('\0')) {
    out.append(bytes.substr(0, zero + 1)).push_back('\xff');
    bytes.remove_prefix(zero + 1);
  }
  out.append(bytes).append(2, '\0');
}

void add_value(std::string& out, const arrow::Array& values, std::int64_t row) {
  const arrow::ArrayData& data = *values.data();
  switch (values.type_id()) {
    case arrow::Type::BOOL:
      out += static_cast<char>(arrow::bit_util::GetBit(data.buffers[1]->data(), data.offset + row));
      break;
    case arrow::Type::INT32: add_integer(out, data.GetValues<std::int32_t>(1)[row]); break;
    case arrow::Type::INT64: add_integer(out, data.GetValues<std::int64_t>(1)[row]); break;
    case arrow::Type::FLOAT: add_number(out, data.GetValues<float>(1)[row]); break;
    case arrow::Type::DOUBLE: add_number(out, data.GetValues<double>(1)[row]); break;
    case arrow::Type::DATE32: add_signed(out, data.GetValues<std::int32_t>(1)[row]); break;
    case arrow::Type::TIMESTAMP: add_signed(out, data.GetValues<std::int64_t>(1)[row]); break;
    case arrow::Type::DECIMAL128: {
      const auto* halves = data.GetValues<std::int64_t>(1, 2 * (data.offset + row));
      add_signed(out, halves[1]);
      add_big_endian(out, static_cast<std::uint64_t>(halves[0]));
      break;
    }
    default: add_text(out, static_cast<const arrow::BinaryArray&>(values).GetView(row));
  }
}

Kind sorted_as(Kind kind) {
  if (kind == Kind::int32 || kind == Kind::int64 || kind == Kind::float32) return Kind::float64;
  return kind == Kind::timestamp ? Kind::timestamptz : kind;
}

template <class Unsigned>
Unsigned take_big_endian(codec::avro::Reader& in) {
  Unsigned value = 0;
  for (const unsigned char byte : in.raw(sizeof value)) value = (value << 8) | byte;
  return value;
}

std::int64_t take_signed(codec::avro::Reader& in) {
  return static_cast<std::int64_t>(take_big_endian<std::uint64_t>(in) ^ kSignBit);
}

void take_number(codec::avro::Reader& in, codec::ColumnBuilder& values) {
  const auto bits = take_big_endian<std::uint64_t>(in);
  const auto nearest = std::bit_cast<double>((bits & kSignBit) != 0 ? bits ^ kSignBit : ~bits);
  const int excess = take_big_endian<std::uint16_t>(in) - 0x8000;
  switch (values.field().kind) {
    case Kind::int32: return values.add(static_cast<std::int32_t>(nearest));
    case Kind::int64: return values.add(static_cast<std::int64_t>(static_cast<Int128>(nearest) + excess));
    case Kind::float32: return values.add(static_cast<float>(nearest));
    default: return values.add(nearest);
  }
}

// The reverse of add_value.
void take_value(codec::avro::Reader& in, codec::ColumnBuilder& values) {
  switch (sorted_as(values.field().kind)) {
    case Kind::boolean: return values.add(take_big_endian<std::uint8_t>(in) != 0);
    case Kind::float64: return take_number(in, values);
    case Kind::date: return values.add(static_cast<std::int32_t>(take_signed(in)));
    case Kind::timestamptz: return values.add(take_signed(in));
    case Kind::decimal: {
      const Int128 high = take_signed(in);
      return values.add((high << 64) | take_big_endian<std::uint64_t>(in));
    }
    default: break;
  }
  std::string bytes;
  while (!in.failed()) {
    bytes += in.raw(static_cast<std::int64_t>(std::min(in.rest().find('\0'), in.rest().size())));
    if (take_big_endian<std::uint16_t>(in) == 0) break;
    bytes += '\0';
  }
  values.add_bytes(bytes);
}

}  // namespace

Result<std::vector<codec::ArrayPtr>> SortKeys::columns(const arrow::RecordBatch& rows, const Schema& schema,
                                                       const std::vector<std::string>& names) {
  const Schema holders = columns_holding(schema, names);
  TRY_ASSIGN(const codec::BatchPtr conformed, codec::conform(rows, codec::to_arrow(holders)));
  std::vector<codec::ArrayPtr> columns;
  for (const std::string& name : names) {
    const std::vector<int> path = find_path(holders, name);
    if (path.empty()) {
      columns.push_back(std::make_shared<arrow::NullArray>(rows.num_rows()));
    } else if (is_nested(field_at(holders, path).kind)) {
      return invalid(
          "'{}' is a struct, list or map, and rows cannot be keyed or ordered by one; name a field inside it", name);
    } else {
      TRY_ASSIGN(columns.emplace_back(), codec::column_at(*conformed, path));
    }
  }
  return columns;
}

Result<SortKeys> SortKeys::of(const arrow::RecordBatch& rows, const Schema& schema,
                              const std::vector<std::string>& names) {
  TRY_ASSIGN(const auto arrays, columns(rows, schema, names));
  SortKeys keys;
  keys.starts_.reserve(rows.num_rows() + 1);
  for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
    bool any = false;
    for (const codec::ArrayPtr& values : arrays) {
      const bool present = values->IsValid(row);
      keys.bytes_ += present ? kPresent : kNull;
      if (present) add_value(keys.bytes_, *values, row);
      any |= present;
    }
    if (!any) keys.bytes_.resize(keys.starts_.back());
    keys.starts_.push_back(keys.bytes_.size());
  }
  return keys;
}

bool sorts_alike(const Field& a, const Field& b) {
  return sorted_as(a.kind) == sorted_as(b.kind) && a.scale == b.scale;
}

std::string sort_key_of(std::string_view words) {
  std::string key(1, kPresent);
  add_text(key, words);
  return key;
}

std::string sort_key_of(std::chrono::sys_time<std::chrono::microseconds> time) {
  std::string key(1, kPresent);
  add_signed(key, time.time_since_epoch().count());
  return key;
}

std::optional<std::string> sort_key_of(const Field& field, std::string_view written) {
  if (field.kind == Kind::string) return sort_key_of(written);
  std::string key(1, kPresent);
  if (const auto number = field.kind == Kind::int64 ? parse_number<std::int64_t>(written) : std::nullopt) {
    add_integer(key, *number);
    return key;
  }
  codec::ColumnBuilder value(field, "");
  if (!value.add_parsed(written)) return std::nullopt;
  add_value(key, *arrow::MakeArray(value.finish(1, codec::to_arrow(field)->type())), 0);
  return key;
}

Result<codec::BatchPtr> rows_of_keys(std::span<const std::string> keys, const std::vector<const Field*>& columns) {
  Field row{.kind = Kind::structure};
  for (const Field* column : columns) {
    if (column != nullptr) row.children.push_back(*column);
  }
  codec::ColumnBuilder rows(row, "");
  for (const std::string& key : keys) {
    codec::avro::Reader in(key);
    auto values = rows.children().begin();
    for (const Field* column : columns) {
      const bool is_present = !key.empty() && in.raw(1) == std::string_view(&kPresent, 1);
      if (column == nullptr) continue;
      values->pad(rows.length());
      if (is_present) take_value(in, *values);
      ++values;
    }
    if (in.failed()) return invalid("a stored key does not fit the key's columns");
    rows.end_struct();
  }
  return rows.finish_rows();
}

}  // namespace freshet::table
