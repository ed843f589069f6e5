#include "coordinator/repair/dropping.h"

#include <algorithm>

#include "base/text.h"
#include "coordinator/commit/quarantine_table.h"
#include "coordinator/commit/trail.h"
#include "table/iceberg/properties.h"
#include "table/layout.h"
#include "table/placement.h"

namespace freshet::coordinator {
namespace {

// The marker is written before the catalog forgets the table, and deleted last. So a folder that no catalog lists is
// deleted only if a drop has begun on it. The marker's content is the path of the table's side folder.
std::string marker_in(const std::string& location) { return location + "/_dropping"; }

// Until its metadata has gone, a folder counts as taken, so no new table's file is deleted.
Result<void> delete_folder(storage::Store& store, const std::string& folder) {
  TRY_ASSIGN(const auto files, store.list(folder, storage::list_all));
  std::vector<std::string> rows;
  std::vector<std::string> metadata;
  for (const storage::ObjectInfo& file : files) {
    const std::string inside = table::path_within(folder, file.path).value_or("");
    if (inside != storage::file_name(marker_in(folder)))
      (inside.starts_with("metadata/") ? metadata : rows).push_back(file.path);
  }
  store.discard_all(rows);
  store.discard_all(metadata);
  TRY_ASSIGN(const auto left, store.list(folder, storage::list_all));
  if (left.size() + rows.size() + metadata.size() <= files.size()) return {};
  return fail(Fault::transient,
              "some files in {} could not be deleted; check the permissions, and drop the table again", folder);
}

Result<void> delete_side_files(storage::Store& store, const std::string& side_folder) {
  TRY(delete_folder(store, side_folder));
  return delete_folder(store, trail_folder(side_folder));
}

Result<void> finish_dropping(storage::Store& store, const std::string& location, const std::string& side_folder) {
  TRY(delete_side_files(store, side_folder));
  TRY(delete_folder(store, location));
  store.discard(marker_in(location));
  return {};
}

// An entry that points elsewhere is another table's. The catalog of record may be among the directories.
Result<void> unpublish(table::Directory& directory, const TableName& name, const iceberg::TableMetadata& table) {
  for (const TableFormat format : {TableFormat::delta, TableFormat::hudi})
    TRY(directory.remove_mirror(name.in(format), format, table));
  TRY_ASSIGN(const std::string listed, directory.find(name));
  const bool is_copy =
      !listed.empty() && listed != table.metadata_location && table::path_within(table.location, listed);
  return is_copy ? directory.remove(name) : Result<void>();
}

// Says whether there was anything to drop.
Result<bool> drop_one(const lake::Lake& lake, const TableName& name, SyncReport& report) {
  TRY_ASSIGN(const auto table, lake.catalog.load(name));
  const bool catalog_deletes = lake.catalog.needs_table_to_reach_folder();
  if (!table) {
    const std::string location = table::table_location(lake.path, name);
    TRY_ASSIGN(const auto marker, catalog_deletes ? std::nullopt : lake.store.stat(marker_in(location)));
    if (!marker) return false;
    TRY_ASSIGN(const std::string side_folder, lake.store.get(marker->path));
    return finish_dropping(lake.store, location, side_folder).transform([] { return true; });
  }
  if (!is_made_by_a_flow(*table))
    return invalid("{} was not made by a flow; drop it with the engine that made it", name.full());
  TRY(table::check_placement(lake.path, name, *table));
  const std::string side_folder = table::side_folder_of(*table);
  const bool is_own =
      table::owns_folder(lake.path, name, *table) && iceberg::allows_garbage_collection(table->properties);
  if (is_own && !catalog_deletes) TRY(lake.store.put(marker_in(table->location), side_folder));
  TRY(lake.catalog.drop(name));
  if (catalog_deletes) {
    if (!table::path_within(table->location, side_folder)) TRY(delete_side_files(lake.store, side_folder));
  } else if (is_own) {
    TRY(finish_dropping(lake.store, table->location, side_folder));
  } else {
    report.warnings.insert(
        text("the files of {} stay at {}, as they may be another project's too", name.full(), table->location));
  }
  return true;
}

}  // namespace

Result<void> drop_table(const lake::Lake& lake, const Flow& flow, SyncReport& report) {
  const TableName& name = flow.table;
  if (flow.target || flow.family || flow.source.is_log)
    return invalid("its checkpoint is all that tells what '{}' has passed on; take that flow out of freshet.yaml first",
                   flow.name);
  TRY_ASSIGN(const auto table, lake.catalog.load(name));
  for (const auto& [connection, directory] : lake.directories) {
    if (!table || !table->properties.contains(lake::kCheckpointKey)) break;
    const auto done = within(text("the catalog '{}'", connection), unpublish(*directory, name, *table));
    if (std::ranges::contains(flow.publish_to, connection)) TRY(done);
    if (!done) report.warnings.insert(text("an entry may be left in {}", done.error().message));
  }
  // A quarantine without its table stops the flow, whereas a table without its quarantine would be written on.
  TRY_ASSIGN(const bool had_table, drop_one(lake, name, report));
  TRY_ASSIGN(const bool had_quarantine, drop_one(lake, name.quarantine(), report));
  report.done.emplace_back(had_table || had_quarantine ? "dropped" : "there is no such table");
  lake.store.forget_copies();
  return {};
}

}  // namespace freshet::coordinator
