#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "model/schema/data_file.h"
#include "model/schema/table_layout.h"
#include "table/parquet/writer.h"
#include "table/rows/partitioner.h"
#include "table/rows/spill.h"
#include "table/rows/wide_spill.h"

namespace freshet::table {

// Writes rows to a table's data files: one file per partition, unless it grows large, in bounded memory however
// many partitions there are. Unless it is finished, nothing of it stays.
class TableWriter {
 public:
  static constexpr Bytes kLargestFile = 512 * kMiB;

  TableWriter(storage::Store& store, TableLayout layout, Bytes file_size = kLargestFile);
  ~TableWriter();

  // Columns are matched by name; the table's others are null.
  Result<void> append(const arrow::RecordBatch& unconformed);
  Result<std::vector<DataFile>> finish();

  // A partition's rows keep their order from file to file, so these tell where each row went: the partition of each
  // row last appended, and of each finished file.
  [[nodiscard]] const std::vector<std::int32_t>& row_partitions() const { return row_partitions_; }
  [[nodiscard]] const std::vector<std::int32_t>& file_partitions() const { return file_partitions_; }

 private:
  Result<void> write(std::int32_t partition, const arrow::RecordBatch& rows);
  Result<void> close_files();
  Result<void> close_file(std::int32_t partition);

  storage::Store& store_;
  TableLayout layout_;
  Bytes file_size_;
  std::int32_t most_open_partitions_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  Schema stored_schema_;
  Partitioner partitioner_;
  std::map<std::int32_t, std::unique_ptr<ParquetWriter>> open_;
  Spill spill_;
  std::optional<WideSpill> wide_spill_;  // Used instead of spill_ in a table of very many columns.
  std::vector<DataFile> finished_;
  std::vector<std::int32_t> row_partitions_;
  std::vector<std::int32_t> file_partitions_;
};

}  // namespace freshet::table
