// Reads a data file, whichever engine wrote it and whatever the schema was then, as the table's columns. It follows the
// specification's "Column Projection", so it takes files as live_files() describes them.
#pragma once

#include <functional>

#include "codec/arrow/columns.h"
#include "model/schema/data_file.h"
#include "model/schema/schema.h"
#include "storage/store.h"
#include "table/deletes/row_set.h"

namespace freshet::table {

class FileCursor {
 public:
  virtual ~FileCursor() = default;
  // Null at the end.
  virtual Result<codec::BatchPtr> next() = 0;
  // The position of the next row in the file.
  [[nodiscard]] virtual std::int64_t position() const = 0;
};

struct FileScan {
  // Is given some rows, and the position of the first in the file.
  using Visit = std::function<Result<void>(const codec::BatchPtr& rows, std::int64_t first)>;

  storage::Store& store;
  Schema columns;  // Some of the table's. They are found by field id, so they may have been renamed.
  // Matches a column by name if its id is unknown. Widening gives a column a new id, and some files, such as change
  // sets, are not written again then.
  bool falls_back_to_names = false;

  // The cursor starts at the row group that holds row `from`, so it may start before that row.
  [[nodiscard]] Result<std::unique_ptr<FileCursor>> open(const DataFile& file, std::int64_t from) const;
  [[nodiscard]] Result<void> all(const DataFile& file, const Visit& visit) const;
  // Visits all rows but those that are left out. The position that `visit` is given then means nothing.
  [[nodiscard]] Result<void> except(const DataFile& file, const RowSet& left_out, const Visit& visit) const;
};

// The top-level columns that hold these paths.
Schema columns_holding(const Schema& schema, const std::vector<std::string>& paths);

}  // namespace freshet::table
