// Writes what one commit did to a table with a key: a row for each key that was inserted, updated or deleted.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codec/arrow/columns.h"
#include "model/messages/merge_task.h"
#include "table/deletes/row_set.h"
#include "table/parquet/writer.h"
#include "worker/ledger/ledger.h"

namespace freshet::worker {

// One change set's file. Unless it is finished, nothing of it stays.
class ChangeSetFile {
 public:
  ChangeSetFile(storage::Store& store, const TableLayout& table);

  // The table's columns, and the kind of each change.
  [[nodiscard]] const Schema& columns() const { return columns_; }
  Result<void> append(const arrow::RecordBatch& rows);
  // Nothing if there were no rows. The caller fills in the commits and times.
  Result<std::optional<ChangeSet>> finish();

 private:
  storage::Store& store_;
  Schema columns_;
  std::string path_;
  std::unique_ptr<table::ParquetWriter> file_;
};

// Call went() for all rows that left the table, and only then came() for the new ones. A key with both was updated.
class ChangeSetWriter {
 public:
  // `table` must outlive it.
  ChangeSetWriter(storage::Store& store, const TableLayout& table, std::vector<std::string> key, RowStamp stamp,
                  const std::string& cache_folder, const Ledger::GoesOn& goes_on);

  // The row is read only if its key turns out to be deleted. `file` must outlive the writer.
  Result<void> went(std::string_view key, const DataFile& file, std::int64_t position);
  // A key that was deleted after retention had removed its row. Readers still have that row.
  Result<void> went_without_row(std::string_view key);
  // The file's rows but those that are left out. A row that then comes again just as it was is no change.
  Result<void> went(const DataFile& file, const table::RowSet& left_out);

  enum class Rows : std::uint8_t { all, of_this_commit };
  Result<void> came(const DataFile& file, const table::RowSet& left_out, Rows which);

  Result<std::optional<ChangeSet>> finish();
  [[nodiscard]] std::int64_t deleted_rows() const { return deleted_rows_; }

 private:
  Result<void> note(std::string_view key, const DataFile& file, std::int64_t position, std::string_view content);
  Result<void> add_new_rows(const codec::BatchPtr& rows, Rows which);
  Result<void> add_deleted_rows(const DataFile& file, const table::RowSet& positions);
  Result<void> add_deleted_keys(std::span<const std::string> keys);
  Result<void> append(const codec::BatchPtr& rows, std::span<const std::string_view> kinds);

  storage::Store& store_;
  const Schema& columns_;
  std::vector<std::string> key_;
  RowStamp stamp_;
  Ledger::GoesOn goes_on_;
  std::unique_ptr<Ledger> gone_;  // By key: the row's file, its position, and a digest of its content.
  std::vector<const DataFile*> files_;
  std::map<const DataFile*, std::int64_t> file_numbers_;
  ChangeSetFile file_;
  std::int64_t deleted_rows_ = 0;
};

}  // namespace freshet::worker
