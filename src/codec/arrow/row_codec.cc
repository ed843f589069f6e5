#include "codec/arrow/row_codec.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <cstring>

#include "base/decimal.h"
#include "codec/arrow/arrow_schema.h"

namespace freshet::codec {
namespace {

void encode_value(const arrow::ArrayData& values, std::int64_t row, avro::Writer& out);

// Small enough to be inlined, because most values of a wide row are null.
inline void encode(const arrow::ArrayData& values, std::int64_t row, avro::Writer& out) {
  const auto& validity = values.buffers[0];
  const bool is_valid = validity ? arrow::bit_util::GetBit(validity->data(), values.offset + row) : !values.IsNull(row);
  out.boolean(is_valid);
  if (is_valid) encode_value(values, row, out);
}

void encode_value(const arrow::ArrayData& values, std::int64_t row, avro::Writer& out) {
  const std::int64_t at = values.offset + row;
  switch (values.type->id()) {
    case arrow::Type::BOOL: return out.boolean(arrow::bit_util::GetBit(values.buffers[1]->data(), at));
    case arrow::Type::INT32:
    case arrow::Type::DATE32: return out.integer(values.GetValues<std::int32_t>(1)[row]);
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP: return out.integer(values.GetValues<std::int64_t>(1)[row]);
    case arrow::Type::STRING:
    case arrow::Type::BINARY: {
      const auto* offsets = values.GetValues<std::int32_t>(1) + row;
      return out.bytes({values.GetValues<char>(2, offsets[0]), static_cast<std::size_t>(offsets[1] - offsets[0])});
    }
    case arrow::Type::STRUCT:
      for (const auto& child : values.child_data) encode(*child, at, out);
      return;
    case arrow::Type::LIST:
    case arrow::Type::MAP: {
      const auto* offsets = values.GetValues<std::int32_t>(1) + row;
      out.integer(offsets[1] - offsets[0]);
      const arrow::ArrayData& items = *values.child_data[0];
      for (std::int64_t item = offsets[0]; item < offsets[1]; ++item) {
        if (values.type->id() == arrow::Type::LIST) {
          encode(items, item, out);
        } else {
          for (const auto& child : items.child_data) encode(*child, items.offset + item, out);
        }
      }
      return;
    }
    default: {
      const int width = values.type->byte_width();
      out.raw({values.GetValues<char>(1, at * width), static_cast<std::size_t>(width)});
    }
  }
}

template <class T>
T fixed(avro::Reader& in) {
  T value{};
  if (const std::string_view bytes = in.raw(sizeof value); !bytes.empty())
    std::memcpy(&value, &bytes.front(), sizeof value);
  return value;
}

void decode_value(avro::Reader& in, ColumnBuilder& column);

// A field gets its nulls all at once, before its next value.
void decode_fields(avro::Reader& in, ColumnBuilder& column) {
  for (ColumnBuilder& child : column.children()) {
    if (fixed<char>(in) == 0) continue;
    child.pad(column.length());
    decode_value(in, child);
  }
  column.end_struct();
}

void decode(avro::Reader& in, ColumnBuilder& column) {
  fixed<char>(in) == 0 ? column.pad(column.length() + 1) : decode_value(in, column);
}

void decode_value(avro::Reader& in, ColumnBuilder& column) {
  switch (column.field().kind) {
    case Kind::boolean: return column.add(fixed<char>(in) != 0);
    case Kind::int32:
    case Kind::date: return column.add(static_cast<std::int32_t>(in.integer()));
    case Kind::int64:
    case Kind::timestamp:
    case Kind::timestamptz: return column.add(in.integer());
    case Kind::float32: return column.add(fixed<float>(in));
    case Kind::float64: return column.add(fixed<double>(in));
    case Kind::decimal: return column.add(fixed<Int128>(in));
    case Kind::structure: return decode_fields(in, column);
    case Kind::list:
    case Kind::map:
      for (std::int64_t count = in.integer(); count > 0 && !in.failed(); --count) {
        for (ColumnBuilder& child : column.children()) decode(in, child);
      }
      return column.end_list();
    case Kind::string:
    case Kind::json:
    case Kind::binary: return column.add_bytes(in.bytes());
  }
}

}  // namespace

void encode_row(const arrow::RecordBatch& rows, std::int64_t row, avro::Writer& out) {
  for (const auto& column : rows.column_data()) encode(*column, row, out);
}

RowDecoder::RowDecoder(Schema schema)
    : type_(std::make_unique<Field>(Field{.kind = Kind::structure, .children = std::move(schema)})),
      columns_(*type_, "") {}

Result<void> RowDecoder::add(std::string_view row) {
  avro::Reader in(row);
  decode_fields(in, columns_);
  return in.failed() || !in.rest().empty() ? invalid("a stored state is damaged") : Result<void>();
}

BatchPtr RowDecoder::finish() { return columns_.finish_rows(); }

}  // namespace freshet::codec
