#include "coordinator/sync/change_sets.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/damage.h"
#include "base/text.h"
#include "connectors/flow/upstream.h"

namespace freshet::coordinator {
namespace {

Result<void> commit_kept_changes(const FlowWork& work, MainTable& table, std::optional<KeptChanges> changes,
                                 const Counts& counts = {}) {
  Batch batch = table.empty_batch(std::string(ChangeSetRequest::kTag));
  batch.sort_by = work.flow.sort_by;
  batch.stops_keeping_changes = !changes;
  batch.changes = std::move(changes);
  batch.counts = counts;
  batch.has_examined_outside_changes = table.checkpoint().changes.has_value();
  return table.commit(batch);
}

// The files that `others` lacks, or has with other delete files.
std::vector<LiveFile> files_not_in(const table::LiveFiles& own, const table::LiveFiles& others) {
  std::map<std::string_view, const LiveFile*> by_path;
  for (const LiveFile& file : others.files) by_path[file.data.path] = &file;
  std::vector<LiveFile> files;
  for (const LiveFile& file : own.files) {
    const auto other = by_path.find(file.data.path);
    if (other == by_path.end() ||
        !std::ranges::equal(file.deletes, other->second->deletes, {}, &DataFile::path, &DataFile::path))
      files.push_back(table::without_statistics(file));
  }
  return files;
}

Result<ChangeSetResult> compare_with(const FlowWork& work, const MainTable& table, const iceberg::Snapshot& earlier,
                                     Time time) {
  TRY_ASSIGN(const table::LiveFiles before, table::live_files(table.lake().store, &earlier));
  TRY_ASSIGN(const auto after, table.live_files());
  return write_difference(work, table.empty_batch("").layout, {table.next_commit(), next_change_time(table, time)},
                          before, *after);
}

// Without the earlier snapshot, only the number of rows can tell an engine that compacted from one that deleted.
Result<void> judge_by_count(const FlowWork& work, MainTable& table) {
  TRY_ASSIGN(const auto by_commit, lake::count_rows_by_commit(table.lake(), table.metadata(), table.columns()));
  const std::int64_t rows = std::ranges::fold_left(by_commit | std::views::values, std::int64_t{0}, std::plus());
  const Counts& totals = table.checkpoint().totals;
  if (rows == totals.rows - totals.removed) return commit_kept_changes(work, table, table.checkpoint().changes);
  work.report.warnings.insert(
      "another engine changed the rows and expired the snapshot before that, so the flows that read this one need a "
      "reset");
  return commit_kept_changes(work, table, KeptChanges{.complete_after = table.next_commit()});
}

}  // namespace

Result<ChangeSetResult> write_difference(const FlowWork& work, const TableLayout& layout, RowStamp stamp,
                                         const table::LiveFiles& before, const table::LiveFiles& after) {
  return work.executor.run_one(ChangeSetRequest{.table = layout,
                                                .cache_folder = work.flow.merging.cache_folder,
                                                .stamp = stamp,
                                                .before = files_not_in(before, after),
                                                .after = files_not_in(after, before)},
                               work.stop);
}

KeptChanges with_change_set(const FlowWork& work, const MainTable& table, const std::optional<ChangeSet>& added) {
  const Checkpoint& checkpoint = table.checkpoint();
  KeptChanges changes = checkpoint.changes.value_or(KeptChanges{.complete_after = checkpoint.last_change()});
  std::int64_t read = table.state().last_commit;
  for (const Position& position : work.reader_positions())
    read = std::min(read, connectors::changes_read(table.name(), table.state().generation, position));
  std::erase_if(changes.sets, [&](const ChangeSet& set) {
    if (set.last_commit <= read) changes.complete_after = set.last_commit;
    return set.last_commit <= read;
  });
  if (added) changes.sets.push_back(*added);
  return changes;
}

Time next_change_time(const MainTable& table, Time changed_at) {
  const std::optional<KeptChanges>& changes = table.checkpoint().changes;
  return changes && !changes->sets.empty() ? std::max(changed_at, changes->sets.back().newest) : changed_at;
}

Result<void> catch_up_change_sets(const FlowWork& work, MainTable& table, Time time) {
  if (!table.metadata().exists()) return {};
  if (work.flow.keeps_changes != table.checkpoint().changes.has_value()) {
    const KeptChanges first{.complete_after = table.checkpoint().last_change()};
    TRY(commit_kept_changes(work, table, work.flow.keeps_changes ? std::optional(first) : std::nullopt));
  }
  const std::optional<std::int64_t> examined = lake::last_examined_snapshot(table.state());
  if (!work.flow.keeps_changes || !examined) return {};
  const auto earlier = table.metadata().snapshots.find(*examined);
  if (earlier == table.metadata().snapshots.end()) return judge_by_count(work, table);

  TRY_ASSIGN(const ChangeSetResult result, compare_with(work, table, earlier->second, time));
  TRY(commit_kept_changes(work, table, with_change_set(work, table, result.set), {.removed = result.deleted_rows}));
  if (result.set)
    work.report.done.push_back(text("passed on {} that another engine made", counted(result.set->rows, "change")));
  return {};
}

}  // namespace freshet::coordinator
