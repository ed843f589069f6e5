#include "worker/upsert/change_log.h"

#include <arrow/record_batch.h>

#include <utility>

#include "base/text.h"
#include "table/layout.h"
#include "table/live_files.h"
#include "table/rows/sort_keys.h"

namespace freshet::worker {

ChangeLog::ChangeLog(storage::Store& store, const TableLayout& table, Merging merging)
    : schema_(table.schema),
      merging_(std::move(merging)),
      log_(store, table::side_file_path(table.side_folder, new_key_file_name("changes")), 16 * kMiB) {}

Result<void> ChangeLog::add(const codec::BatchPtr& rows, const RowChanges& changes,
                            std::span<const std::int32_t> records, std::int64_t first_record,
                            table::TableWriter& writer) {
  std::vector<std::int32_t> kept;
  for (std::int32_t row = 0; row < rows->num_rows(); ++row) {
    if (!removes(changes.kinds[row])) kept.push_back(row);
  }
  TRY_ASSIGN(const codec::BatchPtr written, std::ssize(kept) == rows->num_rows() ? rows : codec::take_rows(rows, kept));
  TRY(writer.append(*written));
  TRY_ASSIGN(const table::SortKeys keys, table::SortKeys::of(*rows, schema_, merging_.key));
  TRY_ASSIGN(const table::SortKeys orders, table::SortKeys::of(*rows, schema_, merging_.order_by));
  auto partition = writer.row_partitions().begin();
  for (std::size_t row = 0; row < records.size(); ++row) {
    codec::avro::Writer detail;
    detail.integer(std::to_underlying(changes.kinds[row]));
    detail.integer(first_record + records[row]);
    if (!removes(changes.kinds[row])) {
      if (*partition >= std::ssize(partition_rows_)) partition_rows_.resize(*partition + 1);
      detail.integer(*partition);
      detail.integer(partition_rows_[*partition++]++);
    }
    for (const std::string& name :
         changes.unchanged.empty() ? std::span<const std::string>() : changes.unchanged[row]) {
      if (const Field* column = find_field(schema_, name)) detail.integer(column - schema_.data());
    }
    TRY(log_.add({keys[row], orders[row], log_.entries(), detail.written()}));
  }
  return {};
}

Result<void> ChangeLog::remove(std::string_view key) {
  codec::avro::Writer detail;
  detail.integer(std::to_underlying(ChangeKind::removal));
  detail.integer(0);
  return log_.add({key, "", log_.entries(), detail.written()});
}

Result<ShardChanges> ChangeLog::finish(const table::TableWriter& writer, const std::vector<DataFile>& files) {
  if (log_.entries() == 0) return ShardChanges{};
  TRY(log_.finish());
  ShardChanges changes{.log = log_.path(), .partitions = writer.file_partitions()};
  for (const DataFile& file : files) changes.files.push_back(table::without_statistics({file}).data);
  return changes;
}

}  // namespace freshet::worker
