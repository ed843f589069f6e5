#pragma once
// Single rows as bytes, which is how aggregate states, spilled wide rows and other rows outside Parquet are stored.
// docs/formats.md has the layout.

#include <memory>
#include <string_view>

#include "codec/arrow/column_builder.h"
#include "codec/arrow/columns.h"
#include "codec/avro/binary.h"

namespace freshet::codec {

// The rows are of types that a table can store.
void encode_row(const arrow::RecordBatch& rows, std::int64_t row, avro::Writer& out);

class RowDecoder {
 public:
  explicit RowDecoder(Schema schema);

  Result<void> add(std::string_view row);
  [[nodiscard]] std::int64_t size() const { return columns_.length(); }
  // Hands over the rows that were added, and leaves the decoder empty.
  BatchPtr finish();

 private:
  std::unique_ptr<Field> type_;
  ColumnBuilder columns_;
};

}  // namespace freshet::codec
