#include "coordinator/repair/redo.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/source.h"
#include "coordinator/repair/savepoints.h"
#include "table/iceberg/partitioning.h"
#include "table/iceberg/snapshot.h"

namespace freshet::coordinator {
namespace {

constexpr std::int64_t kNoParent = -1;

// A start that meant "now" when the flow was made would leave out all that it has read since.
Flow staged_flow(Flow flow) {
  flow.maintenance.automatic = false;
  flow.mirrors.clear();
  flow.keeps_changes = flow.commits_each_slice = false;  // Its readers hear of it all from the swap.
  flow.publish_to.clear();
  connectors::rewind(flow.source, connectors::Rewind::to_first_read);
  return flow;
}

// Has the batch lead from the files of one snapshot to those of another.
Result<void> swap_files(storage::Store& store, const iceberg::Snapshot* from, const iceberg::Snapshot* to,
                        Batch& batch) {
  TRY_ASSIGN(const auto old_files, iceberg::live_entries(store, from));
  for (const auto& entry : old_files) batch.replaced.insert(entry.file.path);
  TRY_ASSIGN(const auto new_files, iceberg::live_entries(store, to));
  for (const auto& entry : new_files) {
    if (batch.replaced.erase(entry.file.path) == 0) batch.files.push_back(entry.file);
  }
  return {};
}

}  // namespace

Redo::Redo(const Syncer& own, const lake::FlowTable& began)
    : own_(own),
      began_(began),
      catalog_(own.lake().catalog),
      staging_{own.lake().path, own.lake().store, catalog_, own.lake().clock, own.lake().side_files} {}

Result<void> Redo::start_empty(const Position& position) {
  // A family keeps its members, even those of which the source has no record left.
  const std::vector<std::string> routes = lake::load_input_schemas(staging_, began_).value_or(InputSchemas{}).routes;
  lake::FlowTable state = began_;
  state.checkpoint = {.position = position, .erased = began_.checkpoint.erased};
  ++state.generation;
  TRY_ASSIGN(MainTable table, MainTable::continuing_from(staging_, std::move(state)));
  Batch batch = table.empty_batch("reset");
  batch.layout.schema = {};
  batch.parent = kNoParent;
  if (!routes.empty()) batch.schemas = {.routes = routes};
  batch.quarantine.becomes = "";
  return table.commit(batch);
}

Result<MainTable> Redo::catch_up(const std::stop_token& stop, const OnProgress& on_progress, SyncReport& report) {
  const auto syncer = own_.staging_syncer(staging_, staged_flow(own_.flow()), began_.columns);
  TRY(syncer->sync(staging_.clock.now(), SyncCause::command, stop, on_progress, report));
  return MainTable::load_unchecked(staging_, began_.name);
}

Result<Swap> Redo::prepare_swap(const MainTable& staged, const std::string& stage, bool keeps_savepoint,
                                std::optional<std::int64_t> parent, SyncReport& report) const {
  const lake::Lake& lake = own_.lake();
  const Flow& flow = own_.flow();
  TRY_ASSIGN(MainTable real, MainTable::load_unchecked(lake, began_.name));
  const iceberg::TableMetadata& before = began_.metadata;
  // A reset replaces all rows, whatever another engine has done to them meanwhile.
  const bool has_other_rows = stage != "reset" && real.metadata().current_snapshot_id != before.current_snapshot_id;
  if (real.state().last_commit != began_.last_commit || real.metadata().last_column_id != before.last_column_id ||
      real.metadata().specs != before.specs || has_other_rows) {
    return fail(Fault::conflict, "another writer has changed {} during the {}; run it again", began_.name.full(),
                stage);
  }
  Batch batch = staged.empty_batch(stage);
  batch.forgets_dropped_columns = true;
  batch.sort_by = flow.sort_by;
  batch.parent = parent;
  batch.properties[iceberg::kPartitionByKey] =
      iceberg::property(staged.metadata().properties, iceberg::kPartitionByKey);
  for (const char* key : {lake::kPathColumnsKey, lake::kBlankColumnsKey}) {
    if (staged.metadata().properties.contains(key)) batch.properties[key] = staged.metadata().properties.at(key);
  }
  if (!flow.steps.empty()) batch.properties[lake::kStepsKey] = flow.steps;
  // Records that leave no row, such as deletes, need not show the columns that the table is partitioned by.
  const bool has_files = iceberg::total(staged.metadata(), "total-data-files") > 0;
  if (batch.layout.schema.empty() || (!has_files && !iceberg::check_specs(real.metadata(), batch.layout.schema)))
    batch.layout = real.empty_batch("").layout;
  TRY(iceberg::check_specs(real.metadata(), batch.layout.schema));
  batch.quarantine.becomes = staged.quarantine().metadata().current_snapshot()->manifest_list;

  // The table is not loaded again after the check above, so a writer that comes later makes these commits conflict.
  if (keeps_savepoint) TRY(make_savepoint(real, savepoint_name(stage, lake.clock.now()), report));
  const iceberg::Snapshot* base = parent ? &before.snapshots.at(*parent) : real.metadata().current_snapshot();
  TRY(swap_files(lake.store, base, staged.metadata().current_snapshot(), batch));

  lake::FlowTable state = staged.state();
  TRY(lake::set_metadata(lake, state, real.metadata()));
  state.last_commit = std::max(state.last_commit, real.state().last_commit);
  return Swap{std::move(real), std::move(state), std::move(batch), *staged.metadata().current_snapshot()};
}

Result<void> check_source_holds_all(const lake::Lake& lake, const Flow& flow, const MainTable& table,
                                    const std::stop_token& stop) {
  const Checkpoint& checkpoint = table.checkpoint();
  if (checkpoint.totals.read == 0) return {};
  if (flow.keeps_history() && flow.following.value().takes_back)
    return invalid("its input no longer has the earlier versions");
  if (flow.source.abilities.is_database)
    return flow.keeps_history() ? invalid("the database no longer has the earlier versions") : Result<void>();
  const auto source = connectors::make_source(lake, flow, connectors::SourceUse::inspect);
  // A reader starts again because its inputs did, so its position in them means nothing.
  TRY(source->look(flow.source.reads_flows() ? Position() : checkpoint.position, table.state().side_folder, stop));
  return source->check_still_holds(checkpoint.position);
}

Result<void> check_read_as_many(const Flow& flow, const Checkpoint& before, const Checkpoint& after) {
  const std::int64_t lost = before.totals.read - after.totals.read;
  // With a key, the records that compaction has taken were replaced anyway.
  const bool is_keyed = flow.has_key() && !flow.aggregation && !flow.keeps_history();
  // Files have been compared by their checksums, and a new format may find fewer records in them.
  const bool may_have_fewer = flow.source.reads_flows() || flow.source.abilities.is_database ||
                              flow.source.format.container == Format::Container::file;
  if (lost <= 0 || is_keyed || may_have_fewer) return {};
  return invalid("the source has {} fewer than the flow had read", counted(lost, "record"));
}

}  // namespace freshet::coordinator
