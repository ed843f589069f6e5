// Writes data files again, for compaction, retention, a rewind, a column's new type or rows that another engine added.
#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "base/arrow_result.h"
#include "base/calendar.h"
#include "storage/prefetcher.h"
#include "table/deletes/position_deletes.h"
#include "table/rows/file_scan.h"
#include "table/rows/sorter.h"
#include "table/rows/table_writer.h"
#include "worker/task.h"

namespace freshet::worker {
namespace {

// A row without a time is kept, and a date lasts to its end.
Result<codec::BatchPtr> retained(const codec::BatchPtr& rows, const Schema& schema, const Cutoff& cutoff) {
  TRY_ASSIGN(const codec::ArrayPtr times, codec::column_at(*rows, find_path(schema, cutoff.field_id)));
  const auto* dates = dynamic_cast<const arrow::Date32Array*>(times.get());
  std::vector<std::int32_t> kept;
  for (std::int32_t row = 0; row < rows->num_rows(); ++row) {
    const std::int64_t micros = dates != nullptr ? ((dates->Value(row) + 1) * kMicrosPerDay) - 1
                                                 : times->data()->GetValues<std::int64_t>(1)[row];
    if (times->IsNull(row) || micros >= to_micros(cutoff.time)) kept.push_back(row);
  }
  return codec::take_rows(rows, kept);
}

Result<codec::BatchPtr> without_commits(const codec::BatchPtr& rows, const TakenCommits& taken) {
  const auto commits = std::static_pointer_cast<arrow::Int64Array>(rows->GetColumnByName(std::string(kCommitColumn)));
  std::vector<std::int32_t> kept;
  for (std::int32_t row = 0; row < rows->num_rows(); ++row) {
    if (commits->IsNull(row) || !taken.has(commits->Value(row))) kept.push_back(row);
  }
  return codec::take_rows(rows, kept);
}

// Gives the rows without a `_commit` that of the stamp, and its `_time`. Adds their number to `count`.
Result<codec::BatchPtr> stamped(codec::BatchPtr rows, const RowStamp& stamp, std::int64_t& count) {
  const codec::ArrayPtr commits = rows->GetColumnByName(std::string(kCommitColumn));
  count += commits->null_count();
  for (const auto& [name, value] :
       {std::pair(kCommitColumn, stamp.commit), std::pair(kTimeColumn, to_micros(stamp.time))}) {
    const int index = rows->schema()->GetFieldIndex(std::string(name));
    const arrow::ArrayData& column = *rows->column_data(index);
    std::vector<std::int64_t> values(rows->num_rows(), value);
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      if (commits->IsValid(row)) values[row] = column.GetValues<std::int64_t>(1)[row];
    }
    const auto filled = arrow::ArrayData::Make(column.type, rows->num_rows(),
                                               {nullptr, arrow::Buffer::FromVector(std::move(values))}, 0);
    TRY_ASSIGN(rows, checked(rows->SetColumn(index, rows->schema()->field(index), arrow::MakeArray(filled))));
  }
  return rows;
}

}  // namespace

Result<RewriteResult> run_rewrite(const RewriteRequest& request, storage::Store& store, const Heartbeat& heartbeat) {
  const Schema& schema = request.table.schema;
  RewriteResult result;
  table::TableWriter writer(store, request.table, request.file_size);
  table::Sorter sorter(schema, request.sort_by);
  const auto write = [&](const codec::BatchPtr& rows) { return heartbeat(0) ? writer.append(*rows) : cancelled(); };
  const auto take = [&](const codec::BatchPtr& live, std::int64_t /*first*/) -> Result<void> {
    TRY_ASSIGN(codec::BatchPtr rows, request.cutoff ? retained(live, schema, *request.cutoff) : live);
    if (request.taken) {
      TRY_ASSIGN(rows, without_commits(rows, *request.taken));
    }
    result.removed_rows += live->num_rows() - rows->num_rows();
    if (request.stamp) {
      TRY_ASSIGN(rows, stamped(rows, *request.stamp, result.stamped_rows));
    }
    return request.sort_by.empty() ? write(rows) : sorter.add(rows);
  };
  const table::FileScan scan{store, request.former_columns.empty() ? schema : request.former_columns};
  storage::Prefetcher ahead(store, request.files);
  for (const LiveFile& file : request.files) {
    ahead.reach(file);
    TRY_ASSIGN(const table::RowSet deleted, table::read_deletes(store, file.data, file.deletes));
    TRY(scan.except(file.data, deleted, take));
  }
  TRY(sorter.drain(write));
  TRY_ASSIGN(result.files, writer.finish());
  for (DataFile& file : result.files) file.sort_order_id = request.sort_order_id;
  return result;
}

}  // namespace freshet::worker
