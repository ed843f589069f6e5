#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "codec/arrow/column_builder.h"

namespace freshet::codec {

constexpr const char* kNanosecondsWarning = "timestamps are cut to microseconds, which is all that a table holds";

// Turns records into rows of one fixed schema.
class RowParser {
 public:
  explicit RowParser(Schema columns);
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  virtual ~RowParser() = default;

  // Adds nothing if it fails.
  Result<void> append(std::string_view record);
  std::shared_ptr<arrow::RecordBatch> finish();

  [[nodiscard]] const Schema& columns() const { return row_type_.children; }
  // What the rows leave out of their records, if anything.
  [[nodiscard]] virtual std::string warning() const { return {}; }

 protected:
  // Fills `row`'s children, and ends it.
  virtual Result<void> parse(std::string_view record, ColumnBuilder& row) = 0;

 private:
  Field row_type_;
  ColumnBuilder rows_;
};

// Each record is the string `line`.
std::unique_ptr<RowParser> make_line_parser();

}  // namespace freshet::codec
