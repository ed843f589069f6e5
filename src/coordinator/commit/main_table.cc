#include "coordinator/commit/main_table.h"

#include <utility>

#include "base/invariant.h"
#include "coordinator/commit/outside_changes.h"
#include "table/layout.h"

namespace freshet::coordinator {

Result<MainTable> MainTable::load(const lake::Lake& lake, const Flow& flow) {
  const TableName& name = flow.table;
  TRY_ASSIGN(lake::FlowTable state, lake::load_flow_table(lake, name));
  TRY_ASSIGN(MainTable table, continuing_from(lake, std::move(state)));
  if (table.quarantine_.metadata().exists() && !table.metadata().exists())
    return invalid("{} is left from an earlier table; drop it too, or write to another table",
                   name.quarantine().full());
  TRY(check_outside_changes(flow, table.state_));
  TRY(table.quarantine_.follow(table.state_));
  return table;
}

Result<MainTable> MainTable::load_unchecked(const lake::Lake& lake, const TableName& name) {
  TRY_ASSIGN(lake::FlowTable state, lake::load_unchecked(lake, name));
  return continuing_from(lake, std::move(state));
}

Result<MainTable> MainTable::continuing_from(const lake::Lake& lake, lake::FlowTable state) {
  TRY_ASSIGN(QuarantineTable quarantine, QuarantineTable::load(lake, state.name));
  return MainTable(lake, std::move(state), std::move(quarantine));
}

std::string MainTable::path_of_side_file(const std::string& name) const {
  return name.empty() ? "" : table::side_file_path(state_.side_folder, name);
}

std::vector<Undelivered> MainTable::undelivered_with(Undelivered next) const {
  std::vector<Undelivered> all = state_.checkpoint.undelivered;
  all.push_back(std::move(next));
  return all;
}

Result<void> MainTable::reload_quarantine() {
  TRY_ASSIGN(quarantine_, QuarantineTable::load(lake(), name()));
  return {};
}

Result<void> MainTable::reserve() {
  if (!metadata().exists()) {
    const Schema own{{std::string(kCommitColumn), Kind::int64}, {std::string(kTimeColumn), Kind::timestamptz}};
    TRY_ASSIGN(iceberg::TableMetadata blank, reserved_metadata(own));
    if (blank.exists()) return overtaken(name());
    TRY(take_metadata(std::move(blank)));
  }
  return quarantine_.reserve();
}

Batch MainTable::empty_batch(std::string stage) const {
  const iceberg::TableMetadata& table = state_.metadata;
  return {.layout = {.location = table.location,
                     .schema = columns(),
                     .spec = table.spec(table.spec_id),
                     .side_folder = state_.side_folder,
                     .stored_names = state_.columns.stored_names,
                     .key = state_.checkpoint.merge.key},
          .position = state_.checkpoint.position,
          .stream_time = state_.last_stream_time,
          .stage = std::move(stage)};
}

Result<void> MainTable::commit(const Batch& batch, const std::function<void(const lake::FlowTable&)>& on_landed) {
  // Only the newest checkpoint names the files that the quarantine still lacks, so it must have them first.
  if (quarantine_is_stale_) {
    TRY(reload_quarantine());
    TRY(quarantine_.follow(state_));
    quarantine_is_stale_ = false;
  }
  TRY_ASSIGN(lake::FlowTable next, commit_batch(lake(), state_, batch));
  if (on_landed) on_landed(next);
  // A commit whose answer was lost may be found behind another writer's. What this writer knows is then out of date.
  if (next.checkpoint.commit != next_commit()) return overtaken(name());
  INVARIANT(next.last_commit >= next.checkpoint.commit);
  state_ = std::move(next);

  // A reset or a restore takes long, or begins with a table that was not checked, so its quarantine is loaded anew.
  quarantine_is_stale_ = true;
  if (batch.quarantine.becomes) TRY(reload_quarantine());
  TRY(quarantine_.follow(state_));
  quarantine_is_stale_ = false;
  return {};
}

}  // namespace freshet::coordinator
