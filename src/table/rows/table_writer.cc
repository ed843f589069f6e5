#include "table/rows/table_writer.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/columns.h"
#include "model/schema/schema_growth.h"
#include "table/layout.h"
#include "table/rows/foreign_writer.h"

namespace freshet::table {
namespace {

// The first few partitions are written as their rows come. The rest wait in the spill.
constexpr std::int32_t kOpenPartitions = 4;
// Short-lived files need no large row groups, so more of them fit in memory.
constexpr std::int32_t kOpenShortLivedPartitions = 16;
constexpr Bytes kShortLivedRowGroup = 2 * kMiB;
// Shared by the open files, and measured before compression.
constexpr Bytes kRowGroupBudget = 128 * kMiB;
constexpr int kWideTableColumns = 200;

std::vector<int> key_ids_of(const TableLayout& layout) {
  std::vector<int> ids;
  for (const std::string& name : layout.key) {
    if (const auto path = find_path(layout.schema, name); !path.empty())
      ids.push_back(field_at(layout.schema, path).id);
  }
  return ids;
}

}  // namespace

TableWriter::TableWriter(storage::Store& store, TableLayout layout, Bytes file_size)
    : store_(store),
      layout_(std::move(layout)),
      file_size_(file_size),
      most_open_partitions_(layout_.is_short_lived ? kOpenShortLivedPartitions : kOpenPartitions),
      arrow_schema_(codec::to_arrow(layout_.schema)),
      stored_schema_(layout_.stored_schema()),
      partitioner_(layout_.schema, layout_.spec) {
  if (count_columns(layout_.schema) >= kWideTableColumns) wide_spill_.emplace(layout_.schema);
}

TableWriter::~TableWriter() {
  for (const DataFile& file : finished_) store_.discard(file.path);
}

Result<void> TableWriter::append(const arrow::RecordBatch& unconformed) {
  if (unconformed.num_rows() == 0) return {};
  TRY_ASSIGN(const codec::BatchPtr rows, codec::conform(unconformed, arrow_schema_));
  TRY_ASSIGN(row_partitions_, partitioner_.assign(*rows));
  const std::vector<std::int32_t>& partitions = row_partitions_;
  // Once one wide row has been set aside, all later ones are, so that each partition's rows keep their order.
  if (wide_spill_ && (!wide_spill_->empty() || std::ranges::max(partitions) >= most_open_partitions_))
    return wide_spill_->add(*rows, partitions);

  std::vector<std::vector<std::int32_t>> destinations(most_open_partitions_ + 1);
  std::vector<std::int32_t> spilled;
  for (std::int32_t row = 0; row < std::ssize(partitions); ++row) {
    destinations[std::min(partitions[row], most_open_partitions_)].push_back(row);
    if (partitions[row] >= most_open_partitions_) spilled.push_back(partitions[row]);
  }
  for (std::int32_t partition = 0; partition <= most_open_partitions_; ++partition) {
    const auto& indexes = destinations[partition];
    if (indexes.empty()) continue;
    TRY_ASSIGN(const codec::BatchPtr part,
               indexes.size() == partitions.size() ? rows : codec::take_rows(rows, indexes));
    TRY(partition < most_open_partitions_ ? write(partition, *part) : spill_.add(part, spilled));
  }
  return {};
}

Result<std::vector<DataFile>> TableWriter::finish() {
  const auto write_spilled = [&](std::int32_t partition, const codec::BatchPtr& rows) {
    return (open_.contains(partition) ? Result<void>() : close_files()).and_then([&] {
      return write(partition, *rows);
    });
  };
  TRY(wide_spill_ ? wide_spill_->drain(write_spilled) : spill_.drain(write_spilled));
  TRY(close_files());
  return std::exchange(finished_, {});
}

Result<void> TableWriter::write(std::int32_t partition, const arrow::RecordBatch& rows) {
  auto& file = open_[partition];
  if (!file) {
    const bool shares_memory = !layout_.spec.fields.empty() && partition < most_open_partitions_;
    // A file's size is known only as its row groups end.
    const Bytes row_group =
        layout_.is_short_lived
            ? kShortLivedRowGroup
            : std::min(shares_memory ? kRowGroupBudget / most_open_partitions_ : kRowGroupBudget, file_size_ / 2);
    TRY_ASSIGN(file, create_data_file(store_, new_data_path(layout_.location, layout_.instant), stored_schema_,
                                      row_group, key_ids_of(layout_), layout_.is_short_lived));
  }
  if (layout_.stored_names.empty()) {
    TRY(file->append(rows));
  } else {
    TRY_ASSIGN(const codec::BatchPtr renamed, codec::view_as(rows, codec::to_arrow(stored_schema_)->fields()));
    TRY(file->append(*renamed));
  }
  return file->size() >= file_size_ ? close_file(partition) : Result<void>();
}

Result<void> TableWriter::close_files() {
  while (!open_.empty()) TRY(close_file(open_.begin()->first));
  return {};
}

Result<void> TableWriter::close_file(std::int32_t partition) {
  TRY_ASSIGN(DataFile file, open_.extract(partition).mapped()->finish());
  file.spec_id = layout_.spec.id;
  file.partition = partitioner_.values(partition);
  finished_.push_back(std::move(file));
  file_partitions_.push_back(partition);
  return {};
}

}  // namespace freshet::table
