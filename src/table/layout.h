// Where a table's files go, and what they are called. docs/formats.md says why.
#pragma once

#include <string>

#include "base/units.h"
#include "model/schema/table_name.h"
#include "storage/store.h"
#include "table/iceberg/metadata.h"

namespace freshet::table {

std::string table_location(const std::string& lake, const TableName& name);
iceberg::Properties new_table_properties(const std::string& location);

// yyyyMMddHHmmssSSS.
std::string instant_of(Time time);
std::string new_data_path(const std::string& location, const std::string& instant);
// Whether new_data_path() made it.
bool is_own_data_path(const std::string& path);
std::string new_delete_path(const std::string& location);

// Side files are what a flow keeps beside Iceberg's own files, such as the files that it has seen and an aggregate's
// states. Another engine's orphan removal would delete them, so they have a folder outside the table's, which this
// property names. A table without the property has them inside its own folder.
constexpr const char* kSideFolderKey = "freshet.side-folder";
std::string inner_side_folder(const std::string& location);
std::string outer_side_folder(const std::string& lake, const TableName& name);
std::string side_folder_of(const iceberg::TableMetadata& table);
std::string side_file_path(const std::string& side_folder, const std::string& name);

std::string data_folder(const std::string& location);
// Where other engines open the mirror in that format.
std::string mirror_location(const std::string& location, TableFormat format);
std::string version_hint_path(const std::string& location);

// `path` as seen from `folder`, however an engine spells the scheme. Nothing if it is elsewhere.
std::optional<std::string> path_within(const std::string& folder, const std::string& path);

constexpr std::string_view kMetadataEnding = ".metadata.json";

// 12 for ".../00012-<uuid>.metadata.json".
std::optional<std::int64_t> metadata_version(const std::string& path);

// A failure is ignored: a commit stands without its hint, and the next commit writes the hint again.
void write_version_hint(storage::Store& store, const iceberg::TableMetadata& table);

}  // namespace freshet::table
