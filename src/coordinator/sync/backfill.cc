// The part of Sync that sends files from outside the flow's source through its steps.
#include <utility>

#include "coordinator/sync/merge_stage.h"
#include "coordinator/sync/sync.h"
#include "model/stored/stored.h"

namespace freshet::coordinator {
namespace {

// The files' position goes beside the flow's own, which stays where it is.
Result<void> record_as_backfill(const MainTable& table, Batch& batch) {
  TRY_ASSIGN(std::vector<BackfillCommit> commits, lake::load_backfill_commits(table.lake(), table.state()));
  commits.push_back({table.next_commit(), batch.counts});
  BackfillState& backfill = batch.backfill.emplace(std::exchange(batch.position, table.checkpoint().position));
  TRY_ASSIGN(backfill.commits, put_side_file(table.lake(), table.state(), "backfills", to_stored(commits)));
  batch.spans.clear();
  return {};
}

}  // namespace

Result<bool> Sync::backfill(const OnProgress& on_progress) {
  if (table_.state().was_rolled_back())
    return invalid("another engine has rolled the table back; run `freshet sync {}` first", flow_.name);
  TRY(table_.reserve());
  TRY(check_key(flow_, table_.state()));
  TRY(put_table_in_order());
  TRY(source_.look(table_.checkpoint().backfill.position, table_.state().side_folder, work_.stop));
  if (source_.has_work() && !flow_.joins.empty()) TRY(syncer_.neighbours_.await_lookups(stream_time_, work_.stop));
  TRY(copy_joined_tables(stream_time_));
  for (std::optional<Written> written; !written && source_.has_work();) {
    TRY_ASSIGN(const auto step, plan_step({}, on_progress));
    TRY_ASSIGN(written, write(*step));
    if (!written) continue;
    TRY(record_as_backfill(table_, written->batch));
    TRY(commit(*written));
    deliver();
  }
  if (delivery_failure_) return std::unexpected(*delivery_failure_);
  if (source_.has_work()) return true;
  return syncer_.conclude(work_.report).transform([] { return false; });
}

}  // namespace freshet::coordinator
