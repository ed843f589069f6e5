#include "coordinator/repair/switching.h"

#include <algorithm>

#include "coordinator/commit/main_table.h"
#include "coordinator/repair/savepoints.h"
#include "coordinator/sync/merge_stage.h"

namespace freshet::coordinator {
namespace {

Result<void> check_can_switch(const Flow& flow) {
  if (flow.family || flow.source.reads_flows() || flow.source.abilities.is_database)
    return invalid("only a flow that reads a topic, a stream or files can be switched; use `freshet reset`");
  const Merging& merging = flow.following ? flow.following->records : flow.merging;
  for (const char* column : {"_offset", "_sequence"}) {
    if (std::ranges::contains(merging.order_by, column))
      return invalid("the new source's `{}` does not compare with the old one's; give `order_by` another column first",
                     column);
  }
  return {};
}

Result<bool> is_of_other_source(const Syncer& own, const lake::FlowTable& table, const std::stop_token& stop) {
  const auto source = connectors::make_source(own.lake(), own.flow());
  const auto looked = source->look(table.checkpoint.position, table.side_folder, stop);
  if (!looked && looked.error().code == connectors::kOtherSourceCode) return true;
  TRY(looked);
  return std::ranges::contains(source->notices(), connectors::kOtherSourceCode, &Error::code);
}

}  // namespace

Result<void> switch_flow(const Syncer& own, const std::stop_token& stop, SyncReport& report) {
  const lake::Lake& lake = own.lake();
  const Flow& flow = own.flow();
  TRY(check_can_switch(flow));
  TRY_ASSIGN(MainTable table, MainTable::load(lake, flow));
  TRY(check_key(flow, table.state()));
  TRY_ASSIGN(const bool has_changed, is_of_other_source(own, table.state(), stop));
  if (!has_changed) {
    report.done.push_back(text("already reads {}", flow.source.name));
    return {};
  }
  // A mistake in the new `from` or its `start` must show while the old position is still there.
  TRY(connectors::make_source(lake, flow)->look({}, table.state().side_folder, stop));
  const std::string former = connectors::summarize(table.checkpoint().position).source;
  TRY(make_savepoint(table, savepoint_name("switch", lake.clock.now()), report));

  lake::FlowTable state = table.state();
  state.checkpoint.position = {};
  state.checkpoint.source_since = state.last_commit + 1;
  TRY_ASSIGN(MainTable switched, MainTable::continuing_from(lake, std::move(state)));
  Batch batch = switched.empty_batch("switch");
  batch.sort_by = flow.sort_by;
  TRY(switched.commit(batch));
  report.done.push_back(
      with_undo(text("switched from {} to {}", former, flow.source.name), flow.table, report.savepoint));
  return {};
}

}  // namespace freshet::coordinator
