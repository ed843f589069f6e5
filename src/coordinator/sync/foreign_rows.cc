#include "coordinator/sync/foreign_rows.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "coordinator/services/serviced_table.h"
#include "table/deletes/position_deletes.h"
#include "table/iceberg/adoption.h"
#include "table/rows/file_scan.h"

namespace freshet::coordinator {
namespace {

Result<bool> has_foreign_rows(const MainTable& table, const LiveFile& file) {
  const int commit_id = table.own_columns().commit;
  const auto nulls = file.data.null_counts.find(commit_id);
  if (nulls != file.data.null_counts.end() && (nulls->second == 0 || file.deletes.empty())) return nulls->second > 0;
  storage::Store& store = table.lake().store;
  TRY_ASSIGN(const table::RowSet deleted, table::read_deletes(store, file.data, file.deletes));
  bool found = false;
  const table::FileScan scan{store, {*find_field(table.columns(), kCommitColumn)}};
  TRY(scan.except(file.data, deleted, [&](const codec::BatchPtr& rows, std::int64_t /*first*/) {
    found |= rows->column(0)->null_count() > 0;
    return Result<void>();
  }));
  return found;
}

// When another engine compacts adopted files, their rows come back without a `_commit`, but are not new. Returns the
// stamp that they had, if the table has no more rows than it should.
Result<std::optional<RowStamp>> stamp_of_adopted_rows(const FlowWork& work, const MainTable& table) {
  const auto adoption = iceberg::parse_adoption(iceberg::property(table.metadata().properties, iceberg::kAdoptedKey));
  if (!adoption) return std::nullopt;
  TRY_ASSIGN(auto by_commit, lake::count_rows_by_commit(table.lake(), table.metadata(), table.columns()));
  const Counts& totals = table.checkpoint().totals;
  const std::int64_t further =
      std::ranges::fold_left(by_commit | std::views::values, totals.removed - totals.rows, std::plus());
  if (further <= 0) return RowStamp{iceberg::kAdoptionCommit, from_micros(adoption->time_micros)};
  if (by_commit[0] > further) {
    work.report.warnings.insert(
        "another engine has both added rows and compacted adopted ones, which cannot be told apart; readers and "
        "targets get them all as new rows");
  }
  return std::nullopt;
}

}  // namespace

bool may_have_foreign_rows(const lake::FlowTable& table, std::int64_t after_sequence_number) {
  const auto is_own_and_later = [&](const iceberg::Snapshot& snapshot) {
    return snapshot.sequence_number > after_sequence_number && snapshot.summary.contains(lake::kCheckpointKey);
  };
  return std::ranges::count_if(table.metadata.snapshots | std::views::values, is_own_and_later) <
         table.metadata.last_sequence_number - after_sequence_number;
}

Result<std::vector<LiveFile>> files_with_foreign_rows(const MainTable& table) {
  std::vector<LiveFile> files;
  const OwnColumns own = table.own_columns();
  if (own.commit == 0 || own.time == 0 || table.state().columns.was_dropped(kCommitColumn)) return files;
  TRY_ASSIGN(const auto live, table.live_files());
  for (const LiveFile& file : live->files) {
    TRY_ASSIGN(const bool has_some, has_foreign_rows(table, file));
    if (has_some) files.push_back(file);
  }
  return files;
}

Result<void> take_in_foreign_rows(const FlowWork& work, MainTable& table, Time time) {
  TRY_ASSIGN(const std::vector<LiveFile> files, files_with_foreign_rows(table));
  if (files.empty()) return {};
  const ServicedTable serviced{work, table, table};
  const std::int64_t commit = table.next_commit();
  RewriteRequest request = serviced.rewrite_request("taking in rows");
  TRY_ASSIGN(const std::optional<RowStamp> adopted, stamp_of_adopted_rows(work, table));
  request.stamp = adopted.value_or(RowStamp{commit, time});
  std::vector<table::FileGroup> groups(std::min<std::size_t>(files.size(), work.executor.units()));
  for (std::size_t index = 0; index < files.size(); ++index) groups[index % groups.size()].push_back(files[index]);

  TRY_ASSIGN(Batch batch, serviced.rewrite(request, groups));
  if (adopted) {
    batch.counts.rows = 0;
    return serviced.commit_rewrite(batch);
  }
  batch.stream_time = time;
  batch.foreign_rows = batch.counts.rows;
  if (work.flow.target) batch.undelivered = table.undelivered_with({commit, time});
  TRY(serviced.commit_rewrite(batch));
  serviced.report(text("took in {} that another engine added", counted(batch.foreign_rows, "row")));
  return {};
}

}  // namespace freshet::coordinator
