#include "lake/flow_table.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "base/damage.h"
#include "base/hindrance.h"
#include "model/stored/stored.h"
#include "storage/prefetcher.h"
#include "table/deletes/position_deletes.h"
#include "table/iceberg/newest_metadata.h"
#include "table/iceberg/snapshot.h"
#include "table/layout.h"
#include "table/live_files.h"
#include "table/placement.h"
#include "table/rows/file_scan.h"

namespace freshet::lake {
namespace {

// An empty name stands for an empty value.
template <class T>
Result<T> load_side_file(const Lake& lake, const FlowTable& table, const std::string& name) {
  if (name.empty()) return T{};
  const std::string path = table::side_file_path(table.side_folder, name);
  TRY_ASSIGN(const std::string stored, must_exist(lake.store.get(path)));
  return within(path, from_stored<T>(stored));
}

Result<void> count_in_file(storage::Store& store, const Schema& columns, const LiveFile& file,
                           std::map<std::int64_t, std::int64_t>& rows) {
  const Field* column = find_field(columns, kCommitColumn);
  const table::FileScan scan{store, {column != nullptr ? *column : Field{std::string(kCommitColumn), Kind::int64}}};
  TRY_ASSIGN(const table::RowSet deleted, table::read_deletes(store, file.data, file.deletes));
  return scan.except(file.data, deleted, [&](const codec::BatchPtr& batch, std::int64_t /*first*/) -> Result<void> {
    for (const auto commit : dynamic_cast<const arrow::Int64Array&>(*batch->column(0))) ++rows[commit.value_or(0)];
    return {};
  });
}

Result<std::int64_t> greatest_commit(const Lake& lake, const FlowTable& table) {
  const Field* column = find_field(table.columns.schema, kCommitColumn);
  TRY_ASSIGN(const auto entries, table::completed_entries(lake.store, table.metadata.current_snapshot()));
  std::map<std::int64_t, std::int64_t> commits{{0, 0}};
  for (const auto& entry : entries) {
    if (column == nullptr || entry.file.content != DataFile::Content::data) continue;
    if (const auto bounds = iceberg::integer_bounds(entry.file, column->id)) {
      commits.try_emplace(bounds->second);
    } else {
      TRY(count_in_file(lake.store, table.columns.schema, {entry.file}, commits));
    }
  }
  return commits.rbegin()->first;
}

// The newest checkpoint is stored twice: in the table's properties, and in its snapshot's summary. `holder` is either,
// and if its copy is damaged, the other stands in.
Result<Checkpoint> read_checkpoint(const TableName& name, const iceberg::TableMetadata& table,
                                   const iceberg::Properties& holder) {
  auto checkpoint = from_stored<Checkpoint>(iceberg::property(holder, kCheckpointKey));
  if (checkpoint || !is_damage(checkpoint.error()))
    return within(text("the checkpoint of {}", name.full()), checkpoint);
  std::vector<const iceberg::Properties*> others{&table.properties};
  for (const auto& [id, snapshot] : table.snapshots) others.push_back(&snapshot.summary);
  for (const iceberg::Properties* other : others) {
    if (iceberg::property(*other, kCommitIdKey) != iceberg::property(holder, kCommitIdKey)) continue;
    if (auto copy = from_stored<Checkpoint>(iceberg::property(*other, kCheckpointKey))) return copy;
  }
  return invalid(
      "the checkpoint of {}: {}. Put back a sound copy of {}, or drop the table and its quarantine to start again",
      name.full(), checkpoint.error().message, table.metadata_location);
}

// The table with the checkpoint in its properties, which is the newest one even after a rollback.
Result<FlowTable> as_last_committed(const Lake& lake, const TableName& name, iceberg::TableMetadata metadata) {
  FlowTable table{name};
  if (!metadata.properties.contains(kCheckpointKey))
    return invalid(
        "the table {0} was not made by a flow; write to another table, or take it over with `freshet table adopt {0}`",
        name.full());
  TRY_ASSIGN(table.checkpoint, read_checkpoint(name, metadata, metadata.properties));
  table.last_commit = table.checkpoint.commit;
  table.generation = table.checkpoint.generation;
  table.last_rollback = table.checkpoint.last_rollback;
  table.last_stream_time = table.checkpoint.stream_time;
  table.last_totals = table.checkpoint.totals;
  TRY(set_metadata(lake, table, std::move(metadata)));
  return table;
}

// Gives the table the checkpoint of its current snapshot, or of the nearest ancestor. Returns false if none has one.
Result<bool> take_current_checkpoint(FlowTable& table) {
  TRY_ASSIGN(auto checkpoint, checkpoint_at(table, table.metadata.current_snapshot_id));
  if (!checkpoint) return false;
  table.checkpoint = *std::move(checkpoint);
  // Each commit that the table can be rolled back to gives another generation, as a reader may have been reset between
  // two rollbacks. The log of snapshots cannot count them, because expiry shortens it.
  table.generation += std::abs(table.last_commit - table.checkpoint.commit);
  if (table.was_rolled_back()) table.last_rollback = {table.last_commit, table.checkpoint.commit};
  return true;
}

// How the table differs from what its checkpoint says, if it does. The newest rows tell, unless a later commit
// removed rows: those may have been the newest, and a rollback of that commit would change nothing but their number.
Result<std::optional<std::string>> find_disagreement(const Lake& lake, const FlowTable& table) {
  const Checkpoint& checkpoint = table.checkpoint;
  if (checkpoint.last_commit_with_removals <= checkpoint.last_commit_with_rows) {
    TRY_ASSIGN(const std::int64_t greatest, greatest_commit(lake, table));
    if (greatest == checkpoint.last_commit_with_rows) return std::nullopt;
    return text("its newest rows are of commit {}, but they are of commit {}", checkpoint.last_commit_with_rows,
                greatest);
  }
  TRY_ASSIGN(auto commits, count_rows_by_commit(lake, table.metadata, table.columns.schema));
  commits.erase(0);
  const std::int64_t rows = std::ranges::fold_left(commits | std::views::values, std::int64_t{0}, std::plus());
  if (rows == checkpoint.totals.rows - checkpoint.totals.removed) return std::nullopt;
  return text("it has {} rows, but it has {}", checkpoint.totals.rows - checkpoint.totals.removed, rows);
}

// Whether a table has had a commit in the folder that `blank` is to get.
Result<bool> is_occupied(const Lake& lake, const iceberg::TableMetadata& blank) {
  const bool is_reserved = table::is_reserved(blank);
  if (!is_reserved && lake.catalog.needs_table_to_reach_folder()) return false;
  TRY_ASSIGN(const auto hint, lake.store.stat(table::version_hint_path(blank.location)));
  // A reserved table has metadata files of its own.
  if (hint || is_reserved) return hint.has_value();
  TRY_ASSIGN(const std::string newest, iceberg::newest_metadata(lake.store, blank.location));
  // Version 0 alone is what a first commit that never landed leaves.
  return table::metadata_version(newest).value_or(0) > 0;
}

Result<iceberg::TableMetadata> load_from_anywhere(const Lake& lake, const TableName& name) {
  TRY_ASSIGN(auto table, lake.catalog.load(name));
  if (table) return *std::move(table);
  const std::string usual_location = table::table_location(lake.path, name);
  TRY_ASSIGN(auto reserved, lake.catalog.load_reserved(name));
  iceberg::TableMetadata blank = reserved ? *std::move(reserved) : iceberg::blank_table(usual_location);
  TRY_ASSIGN(const bool occupied, is_occupied(lake, blank));
  if (!occupied) return blank;
  // A first commit by the coordinator may have landed since this reader looked.
  TRY_ASSIGN(table, lake.catalog.load(name));
  if (table) return *std::move(table);
  return invalid(
      "{} holds a table that the catalog does not list; adopt it with `freshet table register {}{}`, or move the "
      "folder away to start again",
      blank.location, name.full(), blank.location == usual_location ? "" : " " + blank.location);
}

}  // namespace

Result<iceberg::TableMetadata> load_or_blank(const Lake& lake, const TableName& name) {
  TRY_ASSIGN(iceberg::TableMetadata table, load_from_anywhere(lake, name));
  TRY(within(name.full(), iceberg::check_format_version(table.format_version)));
  TRY(table::check_placement(lake.path, name, table));
  return table;
}

Result<FlowTable> load_flow_table(const Lake& lake, const TableName& name) {
  TRY_ASSIGN(auto metadata, load_or_blank(lake, name));
  return flow_table_of(lake, name, std::move(metadata));
}

Result<FlowTable> flow_table_of(const Lake& lake, const TableName& name, iceberg::TableMetadata metadata) {
  if (!metadata.exists()) {
    FlowTable blank{name};
    TRY(set_metadata(lake, blank, std::move(metadata)));
    return blank;
  }
  TRY_ASSIGN(FlowTable table, as_last_committed(lake, name, std::move(metadata)));
  TRY_ASSIGN(const bool found, take_current_checkpoint(table));
  if (found) return table;

  // Another engine has expired all of our snapshots. Properties survive that, but they survive a rollback too.
  TRY_ASSIGN(const auto disagreement, find_disagreement(lake, table));
  if (!disagreement) return table;
  return must_reset(
      "the checkpoint of {} says that {}: another engine rolled it back or deleted rows, and then expired its "
      "snapshots. Going on could lose rows; use `freshet table restore` or `freshet reset`",
      name.full(), *disagreement);
}

Result<void> set_metadata(const Lake& lake, FlowTable& table, iceberg::TableMetadata metadata) {
  TRY_ASSIGN(table.columns, metadata.exists() ? within(table.name.full(), flow_columns_of(metadata, metadata.schema))
                                              : FlowColumns{metadata.schema});
  table.metadata = std::move(metadata);
  table.side_folder = table.metadata.exists() ? table::side_folder_of(table.metadata) : proper_side_folder(lake, table);
  return {};
}

std::string proper_side_folder(const Lake& lake, const FlowTable& table) {
  if (table.metadata.properties.contains(table::kSideFolderKey)) return table::side_folder_of(table.metadata);
  if (!lake.side_files.empty()) return table::table_location(lake.side_files, table.name);
  if (lake.catalog.needs_table_to_reach_folder()) return table::inner_side_folder(table.metadata.location);
  return table::outer_side_folder(lake.path, table.name);
}

Result<void> check_own_columns(const FlowTable& table, std::string_view flow) {
  if (table.checkpoint.totals.rows == 0) return {};
  for (const std::string_view column : {kCommitColumn, kTimeColumn}) {
    if (find_field(table.columns.schema, column) == nullptr || table.columns.was_dropped(column))
      return needed_column_dropped(table, column, flow);
  }
  return {};
}

std::unexpected<Error> needed_column_dropped(const FlowTable& table, std::string_view column, std::string_view flow) {
  return must_reset(
      "another engine has dropped the column '{}' of {}, which the flow cannot do without; read the source again with "
      "`freshet reset {} --yes`",
      column, table.name.full(), flow);
}

Result<FlowTable> load_unchecked(const Lake& lake, const TableName& name) {
  TRY_ASSIGN(auto metadata, lake.catalog.load(name));
  if (!metadata) return not_found("there is no table {} yet", name.full());
  TRY(within(name.full(), iceberg::check_format_version(metadata->format_version)));
  TRY_ASSIGN(FlowTable table, as_last_committed(lake, name, *std::move(metadata)));
  TRY(take_current_checkpoint(table));
  return table;
}

Result<std::optional<Checkpoint>> checkpoint_at(const FlowTable& table, std::optional<std::int64_t> snapshot_id) {
  for (const iceberg::Snapshot* snapshot : table.metadata.ancestors_of(snapshot_id)) {
    if (snapshot->summary.contains(kCheckpointKey))
      return read_checkpoint(table.name, table.metadata, snapshot->summary);
  }
  return std::nullopt;
}

bool is_outside_change(const iceberg::Snapshot& snapshot) {
  return !snapshot.summary.contains(kCheckpointKey) && iceberg::property(snapshot.summary, "operation") != "replace";
}

std::optional<std::int64_t> last_examined_snapshot(const FlowTable& table) {
  const std::optional<KeptChanges>& changes = table.checkpoint.changes;
  if (changes && changes->unexamined_after) return changes->unexamined_after;
  if (!table.metadata.exists()) return std::nullopt;
  bool has_changed = false;
  for (const iceberg::Snapshot* snapshot : table.metadata.ancestors()) {
    if (snapshot->summary.contains(kCheckpointKey)) return has_changed ? std::optional(snapshot->id) : std::nullopt;
    has_changed |= is_outside_change(*snapshot);
  }
  return 0;
}

Result<InputSchemas> load_input_schemas(const Lake& lake, const FlowTable& table) {
  return load_side_file<InputSchemas>(lake, table, table.checkpoint.schemas);
}

Result<std::vector<Span>> load_spans(const Lake& lake, const FlowTable& table, const iceberg::Properties& summary) {
  if (!summary.contains(kSpansFileKey))
    return within(kSpansKey, from_stored<std::vector<Span>>(iceberg::property(summary, kSpansKey)));
  return load_side_file<std::vector<Span>>(lake, table, summary.at(kSpansFileKey));
}

Result<std::vector<BackfillCommit>> load_backfill_commits(const Lake& lake, const FlowTable& table) {
  return load_side_file<std::vector<BackfillCommit>>(lake, table, table.checkpoint.backfill.commits);
}

Result<std::map<std::int64_t, std::int64_t>> count_rows_by_commit(const Lake& lake, const iceberg::TableMetadata& table,
                                                                  const Schema& columns) {
  TRY_ASSIGN(const table::LiveFiles live,
             within("cannot count the rows", table::live_files(lake.store, table.current_snapshot())));
  std::map<std::int64_t, std::int64_t> rows;
  storage::Prefetcher ahead(lake.store, live.files);
  for (const LiveFile& file : live.files) {
    ahead.reach(file);
    TRY(count_in_file(lake.store, columns, file, rows));
  }
  return rows;
}

}  // namespace freshet::lake
