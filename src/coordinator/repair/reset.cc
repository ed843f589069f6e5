#include "coordinator/repair/reset.h"

#include "coordinator/repair/redo.h"
#include "coordinator/repair/savepoints.h"
#include "coordinator/sync/foreign_rows.h"

namespace freshet::coordinator {
namespace {

Result<void> needs_force(Result<void> check) {
  if (!check && check.error().fault == Fault::invalid)
    check.error().message += "; a reset may lose rows, so it needs --force";
  return check;
}

// No source gives back the rows that came from elsewhere.
Result<void> check_all_rows_own(const MainTable& table) {
  const Checkpoint& checkpoint = table.checkpoint();
  const std::string name = table.name().full();
  if (checkpoint.source_since > 0)
    return invalid("{} has rows from before it was adopted, or its flow was switched", name);
  if (!checkpoint.backfill.commits.empty()) return invalid("{} has rows that were backfilled", name);
  const auto files = files_with_foreign_rows(table);
  // A reset is also the way out of damage, so a file that cannot be read must not stand in its way.
  if (!files && !needs_a_change(files.error())) return std::unexpected(files.error());
  if (checkpoint.foreign_rows == 0 && (!files || files->empty())) return {};
  return invalid("another engine has added rows to {}", name);
}

}  // namespace

Result<void> reset_flow(const Syncer& own, bool force, const std::stop_token& stop, const OnProgress& on_progress,
                        SyncReport& report) {
  const Flow& flow = own.flow();
  if (flow.target && !force)
    return invalid("a reset delivers every row to the target again; empty that first, and then use --force");
  TRY_ASSIGN(const MainTable real, MainTable::load_unchecked(own.lake(), flow.table));
  if (!force) TRY(needs_force(check_all_rows_own(real)));
  if (!force) TRY(needs_force(check_source_holds_all(own.lake(), flow, real, stop)));

  own.disconnect();
  Redo redo(own, real.state());
  TRY(redo.start_empty());
  SyncReport read;
  TRY_ASSIGN(const MainTable staged, redo.catch_up(stop, on_progress, read));
  if (!force) TRY(needs_force(check_read_as_many(flow, real.checkpoint(), staged.checkpoint())));
  TRY_ASSIGN(Swap swap, redo.prepare_swap(staged, "reset", /*keeps_savepoint=*/true, std::nullopt, read));
  TRY(swap.commit());
  read.done.push_back(with_undo("replaced the table's rows", flow.table, read.savepoint));
  read.warnings.merge(report.warnings);
  report = std::move(read);
  return {};
}

}  // namespace freshet::coordinator
