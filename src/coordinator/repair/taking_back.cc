#include "coordinator/repair/taking_back.h"

#include <algorithm>
#include <ranges>

#include "coordinator/repair/restore.h"
#include "coordinator/services/serviced_table.h"
#include "table/iceberg/snapshot.h"

namespace freshet::coordinator {
namespace {

// A batch that takes the rows of those commits out. Its `counts.removed` says how many rows go.
Result<Batch> without_commits(const ServicedTable& serviced, const TakenCommits& taken) {
  TRY_ASSIGN(const auto live, serviced.table.live_files());
  const int commit_id = serviced.table.own_columns().commit;
  std::vector<const DataFile*> dropped;
  std::vector<table::FileGroup> thinned;
  for (const LiveFile& file : live->files) {
    const auto [first, last] =
        iceberg::integer_bounds(file.data, commit_id).value_or(std::pair<std::int64_t, std::int64_t>(0, INT64_MAX));
    if (last <= taken.after || (first == last && !taken.has(first))) continue;
    const auto spared = std::ranges::lower_bound(taken.spared, first);
    if (first > taken.after && file.deletes.empty() && (spared == taken.spared.end() || *spared > last)) {
      dropped.push_back(&file.data);
    } else {
      thinned.push_back({file});
    }
  }
  RewriteRequest request = serviced.rewrite_request("rewind");
  request.taken = taken;
  TRY_ASSIGN(Batch batch, serviced.rewrite(request, thinned));
  for (const DataFile* file : dropped) {
    batch.replaced.insert(file->path);
    batch.counts.removed += file->records;
  }
  live->add_idle_deletes(batch.replaced);
  return batch;
}

Result<MainTable> staged_at(const lake::Lake& staging, lake::FlowTable state, Checkpoint checkpoint) {
  checkpoint.erased = state.checkpoint.erased;
  checkpoint.changes.reset();
  checkpoint.undelivered.clear();
  state.checkpoint = std::move(checkpoint);
  ++state.generation;
  return MainTable::continuing_from(staging, std::move(state));
}

// This tags the real quarantine, not the staged one: another engine may expire its snapshots while the rewind runs.
Result<std::string> hold_quarantine(const lake::Lake& real, const lake::FlowTable& main,
                                    std::optional<std::int64_t> snapshot_id, const Checkpoint& checkpoint) {
  TRY_ASSIGN(QuarantineTable quarantine, QuarantineTable::load(real, main.name));
  return quarantine.prepare_restore(quarantine.savepoint_at(main.metadata, snapshot_id), checkpoint);
}

}  // namespace

Result<void> take_back_rows(const FlowWork& work, const lake::Lake& real, const lake::Lake& staging,
                            const lake::FlowTable& began, const Mark& mark, bool has_retries_since) {
  Checkpoint checkpoint = began.checkpoint;
  checkpoint.position = mark.position;
  checkpoint.totals = mark.totals;
  checkpoint.last_commit_with_removals = began.last_commit + 1;
  TakenCommits taken{mark.commit};
  TRY_ASSIGN(const auto backfills, lake::load_backfill_commits(staging, began));
  for (const BackfillCommit& each : backfills) {
    if (each.commit <= mark.commit) continue;
    taken.spared.push_back(each.commit);
    checkpoint.totals += each.counts;
  }
  if (has_retries_since && !taken.spared.empty())
    return invalid("records were both backfilled and retried from the quarantine since then; choose a later time");

  TRY_ASSIGN(MainTable before, MainTable::continuing_from(staging, began));
  std::optional<std::string> quarantine;
  // A retry has taken out earlier records, which are due once more.
  if (has_retries_since) {
    TRY_ASSIGN(quarantine,
               hold_quarantine(real, began, std::nullopt,
                               {.commit = mark.commit, .totals = mark.totals, .quarantine = {.becomes = ""}}));
  } else {
    TRY_ASSIGN(Batch records, without_commits({work, before, before.quarantine()}, taken));
    if (std::exchange(records.counts.removed, 0) !=
            began.checkpoint.totals.quarantined - checkpoint.totals.quarantined &&
        !was_thinned(before.quarantine().metadata()))
      return invalid("the quarantine no longer has the records that it had then; choose a later time");
    TRY(before.quarantine().commit(records));
  }
  TRY_ASSIGN(Batch batch, without_commits({work, before, before}, taken));
  const Counts& now = began.checkpoint.totals;
  const std::int64_t rows_left = now.rows - now.removed - std::exchange(batch.counts.removed, 0);
  checkpoint.totals.removed = checkpoint.totals.rows - rows_left;
  checkpoint.erased_rows = std::min(checkpoint.erased_rows, checkpoint.totals.removed);
  batch.position = mark.position;
  batch.quarantine.becomes = quarantine;
  TRY_ASSIGN(MainTable staged, staged_at(staging, began, std::move(checkpoint)));
  return staged.commit(batch);
}

Result<void> take_back_to_snapshot(const lake::Lake& real, const lake::Lake& staging, const lake::FlowTable& began,
                                   const Mark& mark, std::int64_t snapshot_id) {
  TRY_ASSIGN(auto checkpoint, lake::checkpoint_at(began, snapshot_id));
  TRY_ASSIGN(std::string quarantine, hold_quarantine(real, began, snapshot_id, checkpoint.value()));
  TRY_ASSIGN(MainTable staged, staged_at(staging, began, std::move(checkpoint).value()));
  Batch batch = staged.empty_batch("rewind");
  batch.parent = snapshot_id;
  batch.position = mark.position;
  batch.forgets_dropped_columns = true;
  TRY(choose_layout(began.metadata, began.metadata.snapshots.at(snapshot_id), batch.layout));
  batch.quarantine.becomes = std::move(quarantine);
  return staged.commit(batch);
}

}  // namespace freshet::coordinator
