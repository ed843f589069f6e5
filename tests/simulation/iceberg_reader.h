// What a table holds and names. A file never changes, so each is read once.
#pragma once

#include <set>

#include "codec/arrow/columns.h"
#include "rows.h"
#include "simulated_lake.h"
#include "table/iceberg/manifest.h"

namespace freshet::simulation {

// The files that a table had before it was adopted are there. They lack Freshet's own columns.
constexpr const char* kAdoptedFolder = "/adopted";

// Throws if the row has no such number.
std::int64_t number_in(const arrow::RecordBatch& batch, const std::string& column, std::int64_t row);

class IcebergReader {
 public:
  explicit IcebergReader(storage::Store& store) : store_(store) {}

  const Rows& rows_in(const std::string& path);
  // The snapshot's rows, without those that its delete files name.
  Rows rows_of(const iceberg::Snapshot* snapshot);
  std::vector<const DataFile*> files_of(const iceberg::Snapshot* snapshot);
  // The manifest lists, manifests, data files and delete files of all its snapshots.
  std::set<std::string> named_by(const iceberg::TableMetadata& table);

 private:
  const std::vector<iceberg::ManifestFile>& manifests_of(const iceberg::Snapshot& snapshot);

  storage::Store& store_;
  std::map<std::string, Rows> rows_;
  std::map<std::string, std::set<std::pair<std::string, std::int64_t>>> deletes_;
  std::map<std::string, std::vector<iceberg::ManifestFile>> lists_;
  std::map<std::string, std::vector<iceberg::ManifestEntry>> manifests_;
};

}  // namespace freshet::simulation
