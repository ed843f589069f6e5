#include "table/placement.h"

#include <filesystem>

#include "model/definition/location.h"
#include "table/iceberg/adoption.h"
#include "table/layout.h"

namespace freshet::table {
namespace {

bool is_same_folder(const std::string& one, const std::string& other) {
  const auto rest = path_within(one, other + "/");
  return rest && rest->empty();
}

// Whether two local paths lead to one folder, as they may through a link.
bool lead_to_one_folder(const std::string& one, const std::string& other) {
  std::error_code error;
  return !is_remote(one) && !is_remote(other) &&
         std::filesystem::equivalent(storage::local_path(one), storage::local_path(other), error);
}

// The lake whose path decided the table's location. Nothing if the catalog or the user chose the location.
std::optional<std::string> lake_of(const TableName& name, const iceberg::TableMetadata& table) {
  if (table.properties.contains(kRegisteredKey) || table.properties.contains(iceberg::kAdoptedKey)) return std::nullopt;
  if (const std::string lake = iceberg::property(table.properties, kLakeKey); !lake.empty())
    return lake != kNoLake && path_within(lake, table.location) ? std::optional(lake) : std::nullopt;
  const std::string ending = table_location("", name);
  if (!table.location.ends_with(ending)) return std::nullopt;
  return table.location.substr(0, table.location.size() - ending.size());
}

}  // namespace

bool is_reserved(const iceberg::TableMetadata& table) {
  return table.properties.contains(kLakeKey) && table.snapshots.empty() && table.last_sequence_number == 0;
}

Result<void> check_placement(const std::string& lake, const TableName& name, const iceberg::TableMetadata& table) {
  const auto former = lake_of(name, table);
  if (!former || is_same_folder(*former, lake) || lead_to_one_folder(*former, lake)) return {};
  const std::string remedy = is_reserved(table)
                                 ? "drop the table, which is still empty, in the catalog"
                                 : text("to go on writing where the table is, run `freshet table register {} {}`",
                                        name.full(), table.location);
  return invalid(
      "the catalog has {} at {}, outside this project's lake, which is now {}. Set `lake.path` back to {}, or give the "
      "new lake a catalog or a namespace of its own; or, {}",
      name.full(), table.location, lake, *former, remedy);
}

bool owns_folder(const std::string& lake, const TableName& name, const iceberg::TableMetadata& table) {
  if (is_same_folder(table_location(lake, name), table.location)) return true;
  if (table.properties.contains(iceberg::kAdoptedKey)) return !path_within(table.location, lake + "/");
  return table.properties.contains(kLakeKey) && !table.properties.contains(kRegisteredKey) &&
         check_placement(lake, name, table).has_value();
}

bool is_in_table_bucket(const std::string& location) {
  const Location parsed = Location::parse(location);
  return parsed.cloud == Cloud::aws && parsed.bucket.ends_with("--table-s3");
}

}  // namespace freshet::table
