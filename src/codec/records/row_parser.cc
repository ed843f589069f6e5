#include "codec/records/row_parser.h"

namespace freshet::codec {
namespace {

class LineParser final : public RowParser {
 public:
  LineParser() : RowParser({{"line", Kind::string}}) {}

 private:
  Result<void> parse(std::string_view record, ColumnBuilder& row) override {
    row.children()[0].add_bytes(record);
    row.end_struct();
    return {};
  }
};

}  // namespace

RowParser::RowParser(Schema columns)
    : row_type_{.kind = Kind::structure, .children = std::move(columns)}, rows_(row_type_, "") {}

Result<void> RowParser::append(std::string_view record) {
  const std::int64_t length = rows_.length();
  auto parsed = parse(record, rows_);
  if (!parsed) rows_.truncate(length);
  return parsed;
}

std::shared_ptr<arrow::RecordBatch> RowParser::finish() { return rows_.finish_rows(); }

std::unique_ptr<RowParser> make_line_parser() { return std::make_unique<LineParser>(); }

}  // namespace freshet::codec
