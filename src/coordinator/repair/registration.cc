#include "coordinator/repair/registration.h"

#include "coordinator/commit/quarantine_table.h"
#include "table/iceberg/newest_metadata.h"
#include "table/layout.h"
#include "table/placement.h"

namespace freshet::coordinator {
namespace {

// Nothing if there is no table there.
Result<std::optional<iceberg::TableMetadata>> read_table(storage::Store& store, const std::string& location) {
  TRY_ASSIGN(const std::string path,
             location.ends_with(table::kMetadataEnding) ? location : iceberg::newest_metadata(store, location));
  if (path.empty()) return std::nullopt;
  TRY_ASSIGN(std::string document, store.get(path));
  TRY_ASSIGN(auto table, within(path, iceberg::parse_metadata(std::move(document), path)));
  if (table::path_within(table.location, path)) return table;
  return invalid("{} describes a table at {}, and its files are named by whole paths; move it back there", path,
                 table.location);
}

// A flow refuses a table that lies in another lake, unless the table is marked as registered there on purpose.
Result<void> accept_location(const lake::Lake& lake, const TableName& name, const iceberg::TableMetadata& table,
                             SyncReport& report) {
  if (!is_made_by_a_flow(table) || table::check_placement(lake.path, name, table)) return {};
  iceberg::TableChange change = iceberg::no_change(table, lake.clock.now());
  change.properties[table::kRegisteredKey] = "true";
  TRY(lake.catalog.commit(name, table, change));
  report.done.push_back(text("{} stays at {}, outside this project's lake", name.full(), table.location));
  return {};
}

Result<void> list_in_catalog(const lake::Lake& lake, const TableName& name, const iceberg::TableMetadata& table,
                             SyncReport& report) {
  TRY_ASSIGN(const auto listed, lake.catalog.load(name));
  if (listed && listed->uuid != table.uuid)
    return invalid("the catalog already lists {}, at {}; choose another name", name.full(), listed->location);
  if (!listed) {
    TRY(lake.catalog.adopt(name, table));
    report.done.push_back(text("registered {} from {}", name.full(), table.metadata_location));
  }
  return accept_location(lake, name, listed.value_or(table), report);
}

}  // namespace

Result<void> register_table(const lake::Lake& lake, const TableName& name, std::string location, SyncReport& report) {
  if (location.empty()) location = table::table_location(lake.path, name);
  TRY_ASSIGN(const auto table, read_table(lake.store, location));
  if (!table) return not_found("there is no Iceberg table at {}; give the folder that holds `metadata`", location);
  TRY(list_in_catalog(lake, name, *table, report));
  TRY_ASSIGN(const auto quarantine, read_table(lake.store, TableName{"", table->location}.quarantine().name));
  if (quarantine) return list_in_catalog(lake, name.quarantine(), *quarantine, report);
  // A catalog may have chosen a folder for the quarantine that is not beside the table's.
  TRY_ASSIGN(const auto listed, lake.catalog.load(name.quarantine()));
  return listed ? accept_location(lake, name.quarantine(), *listed, report) : Result<void>();
}

}  // namespace freshet::coordinator
