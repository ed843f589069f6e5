// A flow's table, and the checkpoint that it holds.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "lake/flow_columns.h"
#include "lake/lake.h"
#include "model/schema/data_file.h"
#include "model/stored/checkpoint.h"

namespace freshet::lake {

// Keys in snapshot summaries and table properties.
constexpr const char* kCheckpointKey = "freshet.checkpoint";
constexpr const char* kCommitIdKey = "freshet.commit-id";
constexpr const char* kFlowIdKey = "freshet.flow-id";
constexpr const char* kCountsKey = "freshet.counts";
constexpr const char* kStageKey = "freshet.stage";  // Of a commit that read nothing from the source.
constexpr const char* kFlowNameKey = "freshet.flow";
constexpr const char* kStepsKey = "freshet.steps";  // Flow::steps, as of the last commit of records.
// "on" for a table that was made with path columns as the default. An older one gets "off" when its operator is told.
constexpr const char* kPathColumnsKey = "freshet.path-columns";
// The columns that files have named but never filled, so that they have no type and are not in the schema yet.
constexpr const char* kBlankColumnsKey = "freshet.blank-columns";
constexpr const char* kSpansKey = "freshet.ranges";
constexpr const char* kSpansFileKey = "freshet.ranges-file";

struct FlowTable {
  TableName name;
  iceberg::TableMetadata metadata;  // Blank until the first commit.
  Checkpoint checkpoint;
  // The newest checkpoint ever committed. Its numbers are above `checkpoint`'s after a rollback.
  std::int64_t last_commit = 0;
  std::int64_t generation = 0;
  std::optional<Rollback> last_rollback;
  Time last_stream_time;
  Counts last_totals;

  FlowColumns columns;  // Use these, not the metadata's, wherever a name comes from freshet.yaml or a checkpoint.
  std::string side_folder;

  [[nodiscard]] bool was_rolled_back() const { return checkpoint.commit != last_commit; }

  [[nodiscard]] std::string flow_id() const { return iceberg::property(metadata.properties, kFlowIdKey); }
};

Result<FlowTable> load_flow_table(const Lake& lake, const TableName& name);
Result<FlowTable> flow_table_of(const Lake& lake, const TableName& name, iceberg::TableMetadata metadata);

// Gives the table other metadata that has the same checkpoint.
Result<void> set_metadata(const Lake& lake, FlowTable& table, iceberg::TableMetadata metadata);

// Where the table's side files belong. That is inside its folder only if nothing else is known to be writable: when the
// project has no `lake.path`, or when the catalog hands out credentials for each table.
std::string proper_side_folder(const Lake& lake, const FlowTable& table);

// Fails if another engine has dropped `_commit` or `_time` from a table with rows. `flow` is the one that writes it.
Result<void> check_own_columns(const FlowTable& table, std::string_view flow);
// What to say when a column that the flow cannot do without is gone.
std::unexpected<Error> needed_column_dropped(const FlowTable& table, std::string_view column, std::string_view flow);

// For commands that take a table's state away. The table must exist, but its checkpoint need not agree with its rows.
Result<FlowTable> load_unchecked(const Lake& lake, const TableName& name);

// The newest checkpoint in a snapshot or its ancestors.
Result<std::optional<Checkpoint>> checkpoint_at(const FlowTable& table, std::optional<std::int64_t> snapshot_id);

// Whether another engine made the snapshot, and may have changed rows in it.
bool is_outside_change(const iceberg::Snapshot& snapshot);
// If the table's change sets lack what another engine has done: the id of the snapshot before that, or 0 if it has
// expired.
std::optional<std::int64_t> last_examined_snapshot(const FlowTable& table);

// The table in the catalog, or a blank one if its place is free. Fails if the table belongs to another lake.
Result<iceberg::TableMetadata> load_or_blank(const Lake& lake, const TableName& name);

Result<InputSchemas> load_input_schemas(const Lake& lake, const FlowTable& table);

// What the commit with this summary read.
Result<std::vector<Span>> load_spans(const Lake& lake, const FlowTable& table, const iceberg::Properties& summary);
// Oldest first.
Result<std::vector<BackfillCommit>> load_backfill_commits(const Lake& lake, const FlowTable& table);

// Live rows by `_commit`, read from the files themselves. Rows that have none are under 0.
Result<std::map<std::int64_t, std::int64_t>> count_rows_by_commit(const Lake& lake, const iceberg::TableMetadata& table,
                                                                  const Schema& columns);

}  // namespace freshet::lake
