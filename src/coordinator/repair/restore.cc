#include "coordinator/repair/restore.h"

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "base/text.h"
#include "coordinator/commit/outside_changes.h"
#include "coordinator/repair/savepoints.h"
#include "coordinator/repair/swap.h"
#include "table/iceberg/partitioning.h"
#include "table/iceberg/time_travel.h"

namespace freshet::coordinator {
namespace {

bool has_all_ids(const Schema& schema, const Schema& fields) {
  return std::ranges::all_of(fields, [&](const Field& field) {
    return !find_path(schema, field.id).empty() && has_all_ids(schema, field.children);
  });
}

}  // namespace

// Columns that came later stay, as nulls. But the old files cannot be read under a column that was widened since.
Result<void> choose_layout(const iceberg::TableMetadata& table, const iceberg::Snapshot& snapshot,
                           TableLayout& layout) {
  TRY_ASSIGN(Schema schema, iceberg::schema_at(table, snapshot));
  if (has_all_ids(table.schema, schema)) return {};
  // Every spec that the table has had needs its columns.
  for (const Field& column : table.schema) {
    if (find_field(schema, column.name) == nullptr && find_path(schema, column.id).empty()) schema.push_back(column);
  }
  TRY_ASSIGN(lake::FlowColumns columns, lake::flow_columns_of(table, std::move(schema)));
  layout.schema = std::move(columns.schema);
  layout.stored_names = std::move(columns.stored_names);
  return iceberg::check_specs(table, layout.schema);
}

Result<void> restore_table(const lake::Lake& lake, const FlowWork& work, std::string when) {
  const Flow& flow = work.flow;
  const TableName& table = flow.table;
  TRY_ASSIGN(MainTable main, MainTable::load_unchecked(lake, table));
  const auto delivered = invalid("its rows have gone to an outside target, which cannot be taken back");
  // Such a table can only be brought forward again, after another engine's rollback.
  if (flow.target && !main.state().was_rolled_back()) return delivered;
  const std::vector<std::string> savepoints = iceberg::savepoints_of(main.metadata());
  if (when.empty() && savepoints.empty())
    return not_found("there is no savepoint; name a snapshot that `freshet table history {}` shows", table.full());
  if (when.empty()) when = savepoints.back();
  TRY_ASSIGN(const iceberg::Snapshot* snapshot, iceberg::find_snapshot(main.metadata(), when, lake.clock.now()));
  TRY_ASSIGN(auto checkpoint, lake::checkpoint_at(main.state(), snapshot->id));
  if (!checkpoint) return invalid("no checkpoint is kept for '{}', so the flow could not go on from there", when);
  if (flow.target && repeats_records(*checkpoint, main.state())) return delivered;
  TRY(try_to_update_quarantine(main));

  lake::FlowTable state = main.state();
  checkpoint->erased = state.checkpoint.erased;
  state.checkpoint = *std::move(checkpoint);
  ++state.generation;
  TRY_ASSIGN(MainTable restored, MainTable::continuing_from(lake, std::move(state)));
  Batch batch = restored.empty_batch("restore");
  batch.parent = snapshot->id;
  batch.forgets_dropped_columns = true;
  TRY(choose_layout(main.metadata(), *snapshot, batch.layout));
  TRY_ASSIGN(batch.quarantine.becomes, restored.quarantine().prepare_restore(when, restored.checkpoint()));
  const Checkpoint& then = restored.checkpoint();
  const bool is_earlier = !main.state().was_rolled_back() && main.checkpoint().builds_on(then.generation, then.commit);
  const std::string done = text("restored {}, of {}; to undo that, restore {}", when, format_time(snapshot->time),
                                main.metadata().current_snapshot_id.value_or(0));
  iceberg::Snapshot rows = *snapshot;
  Swap swap{std::move(main), restored.state(), std::move(batch), std::move(rows)};
  TRY(swap.pass_on(work, {.commit = is_earlier ? then.commit : 0}));
  TRY(swap.commit());
  work.report.done.push_back(done);
  return {};
}

}  // namespace freshet::coordinator
