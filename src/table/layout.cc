#include "table/layout.h"

#include "base/calendar.h"
#include "base/ids.h"
#include "base/text.h"
#include "model/definition/location.h"

namespace freshet::table {

std::string table_location(const std::string& lake, const TableName& name) {
  return text("{}/{}/{}", lake, name.space, name.name);
}

iceberg::Properties new_table_properties(const std::string& location) {
  return {{"write.data.path", location + "/other"}, {"write.parquet.compression-codec", "zstd"}};
}

std::string instant_of(Time time) {
  std::string digits = format_time(time);
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  return digits;
}

std::string new_data_path(const std::string& location, const std::string& instant) {
  return text("{}/{}-0_0-0-0_{}.parquet", data_folder(location), random_uuid(), instant);
}

bool is_own_data_path(const std::string& path) { return storage::file_name(path).contains("-0_0-0-0_"); }

std::string new_delete_path(const std::string& location) {
  return text("{}/deletes/{}.parquet", location, random_uuid());
}

std::string inner_side_folder(const std::string& location) { return location + "/_freshet"; }

// No namespace has a hyphen, so this folder cannot be a namespace's.
std::string outer_side_folder(const std::string& lake, const TableName& name) {
  return table_location(lake + "/side-files", name);
}

std::string side_folder_of(const iceberg::TableMetadata& table) {
  const std::string named = iceberg::property(table.properties, kSideFolderKey);
  return named.empty() ? inner_side_folder(table.location) : named;
}

std::string side_file_path(const std::string& side_folder, const std::string& name) {
  return text("{}/{}", side_folder, name);
}

std::string version_hint_path(const std::string& location) { return location + "/metadata/version-hint.text"; }

std::string data_folder(const std::string& location) { return location + "/data"; }

std::string mirror_location(const std::string& location, TableFormat format) {
  return format == TableFormat::hudi ? data_folder(location) : location;
}

std::optional<std::string> path_within(const std::string& folder, const std::string& path) {
  const auto spelled = [](const std::string& written) {
    const Location location = Location::parse(written);
    return location.cloud == Cloud::none
               ? storage::local_path(written)
               : text("{}:{}/{}", std::to_underlying(location.cloud), location.bucket, location.key);
  };
  const std::string outer = spelled(folder + "/");
  const std::string inner = spelled(path);
  return inner.starts_with(outer) ? std::optional(inner.substr(outer.size())) : std::nullopt;
}

std::optional<std::int64_t> metadata_version(const std::string& path) {
  const std::string name = storage::file_name(path);
  if (!name.ends_with(kMetadataEnding)) return std::nullopt;
  return parse_number<std::int64_t>(name.substr(0, name.find('-')));
}

void write_version_hint(storage::Store& store, const iceberg::TableMetadata& table) {
  const std::string name = storage::file_name(table.metadata_location);
  if (!name.ends_with(kMetadataEnding)) return;
  std::ignore = store.put(version_hint_path(table.location), name.substr(0, name.size() - kMetadataEnding.size()));
}

}  // namespace freshet::table
