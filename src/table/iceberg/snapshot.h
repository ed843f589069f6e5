// Reading a snapshot's files, and writing the next snapshot.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "table/iceberg/manifest.h"

namespace freshet::table::iceberg {

// Data and delete files. None for a null snapshot.
Result<std::vector<ManifestEntry>> live_entries(storage::Store& store, const Snapshot* snapshot);

// The files added after that snapshot, at a cost that does not grow with the table. Nothing if anything else was done.
Result<std::optional<std::vector<DataFile>>> appended_since(storage::Store& store, const TableMetadata& table,
                                                            std::int64_t snapshot_id);

// The least and greatest value of an integer column in one file, if its manifest says. See also file_bounds.h.
std::optional<std::pair<std::int64_t, std::int64_t>> integer_bounds(const DataFile& file, int field_id);

// One of the totals in the current snapshot's summary, or 0.
std::int64_t total(const TableMetadata& table, const std::string& key);

// What the next snapshot is made of.
struct SnapshotPlan {
  Schema schema;
  PartitionSpec spec;  // Becomes the default. An added file may be of another that the table has.
  std::vector<DataFile> added;
  std::set<std::string> removed;
  Properties summary;
  Properties properties;
  Time time;
  std::vector<std::string> sort_by;  // Without any, the table's order stays while it can.
  // The snapshot to go on from instead of the current one. It must still be in the table; -1 stands for none.
  std::optional<std::int64_t> parent;
  // Writes every manifest again. An inherited one may still list removed files, with the bounds of their values.
  bool renews_manifests = false;
};

// Writes the manifests and their list, and returns the change that would make them current.
// A conflict if a file to remove is no longer live.
Result<TableChange> prepare_change(storage::Store& store, const TableMetadata& table, const SnapshotPlan& plan);

}  // namespace freshet::table::iceberg
