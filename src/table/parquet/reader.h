#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codec/arrow/columns.h"
#include "storage/store.h"

namespace parquet::arrow {
class FileReader;
}

namespace freshet::table {

// Reads a Parquet file from start to end, a few thousand rows at a time. It verifies every page that has a checksum,
// and fails with `damaged_file` if the bytes are at fault and not the store.
class ParquetReader {
 public:
  // Says whether to read a top-level column. Its field id is negative if it has none.
  using Filter = std::function<bool(const std::string& name, int field_id)>;

  static Result<std::unique_ptr<ParquetReader>> open(storage::Store& store, const std::string& path,
                                                     const Filter& wanted = {});
  // Who wrote the file. Another program's dictionaries may hold long values that many rows share, so the reader looks
  // at them before it chooses a batch size.
  enum class Writer : std::uint8_t { own, other };
  // `name` is for errors.
  static Result<std::unique_ptr<ParquetReader>> open(std::unique_ptr<storage::ObjectReader> object,
                                                     const std::string& name, const Filter& wanted = {},
                                                     Writer writer = Writer::own);
  ~ParquetReader();

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const;
  // Goes to the start of the row group that has this row, and says where that is.
  Result<std::int64_t> seek(std::int64_t row);
  // Null at the end.
  Result<codec::BatchPtr> next();

 private:
  ParquetReader() = default;
  [[nodiscard]] Result<void> check_status(const arrow::Status& status) const;

  std::string path_;
  bool store_failed_ = false;
  std::int64_t rows_left_ = 0;
  std::vector<int> columns_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

}  // namespace freshet::table
