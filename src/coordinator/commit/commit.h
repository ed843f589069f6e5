// Makes rows and the checkpoint after them visible together, exactly once.
#pragma once

#include <set>
#include <vector>

#include "lake/flow_table.h"
#include "model/schema/data_file.h"
#include "model/schema/table_layout.h"

namespace freshet::coordinator {

// Everything that one commit holds.
struct Batch {
  TableLayout layout;
  std::vector<DataFile> files;
  std::set<std::string> replaced;  // Files that leave the table.
  QuarantineChange quarantine;
  Counts counts;
  Position position;
  std::vector<Span> spans;
  Time stream_time;
  std::vector<std::string> sort_by;
  // Each of the optional parts from here to `backfill` is unset if it stays as the checkpoint has it.
  std::optional<InputSchemas> schemas;
  std::optional<MergeState> merge;
  std::optional<AggregateState> aggregate;
  std::optional<std::vector<Undelivered>> undelivered;
  std::optional<KeptChanges> changes;
  std::optional<LedgerState> ledger;
  std::optional<BackfillState> backfill;
  bool stops_keeping_changes = false;
  bool has_examined_outside_changes = false;  // `changes` has all that other engines did before this commit.
  // The batch was computed from the table's rows, so it is wrong on top of any other snapshot.
  bool depends_on_rows = false;
  // The new files hold the same rows as those that they replace, so readers of the table's changes may pass over them.
  bool keeps_rows = false;
  // The flow has got over the columns that another engine dropped, so they need not be remembered.
  bool forgets_dropped_columns = false;
  std::int64_t foreign_rows = 0;       // Those of `counts.rows` that another engine added.
  std::string stage;                   // What the commit did, if it read nothing from the source.
  iceberg::Properties properties;      // Further table properties to set.
  std::optional<std::int64_t> parent;  // See iceberg::SnapshotPlan.
  bool renews_manifests = false;       // See iceberg::SnapshotPlan.
  std::int64_t erased_rows = 0;        // Those of `counts.removed` that `freshet erase` took out.
};

// The commit protocol behind MainTable::commit.
// Continues from `base`'s checkpoint, or not at all: a conflict means that another writer has moved it.
// No file is deleted unless the commit is sure never to land.
Result<lake::FlowTable> commit_batch(const lake::Lake& lake, const lake::FlowTable& base, const Batch& batch);

// Writes a small side file, and returns its name.
Result<std::string> put_side_file(const lake::Lake& lake, const lake::FlowTable& table, std::string_view kind,
                                  const std::string& content);

// Deletes the files that the batch would add, to the table and to its quarantine.
void discard_files(storage::Store& store, const Batch& batch);

inline std::unexpected<Error> overtaken(const TableName& table) {
  return fail(Fault::conflict, "another writer has changed {}", table.full());
}

}  // namespace freshet::coordinator
