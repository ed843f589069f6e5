#pragma once

#include <map>
#include "model/schema/table_name.h"
#include "table/iceberg/metadata.h"

namespace freshet::catalog {

// A table as the Hive Metastore describes it. Glue has the same model.
struct HiveTable {
  using Parameters = std::map<std::string, std::string>;

  std::string location;
  std::vector<std::pair<std::string, std::string>> columns;  // Name and type.
  std::string input_format;
  std::string output_format;
  std::string serde;
  Parameters serde_parameters;
  Parameters parameters;

  // `previous` is the metadata location that it replaces.
  static HiveTable of_iceberg(const iceberg::TableMetadata& table, const std::string& previous);
  static HiveTable of_mirror(const iceberg::TableMetadata& table, TableFormat format);
};

constexpr const char* kMetadataLocationKey = "metadata_location";

// The metadata location of an entry with these parameters. Fails unless the entry is an Iceberg table.
Result<std::string> metadata_location_in(const TableName& name, const HiveTable::Parameters& parameters);

// Whether an entry with these parameters was made for `mirror`, and is not some other table of that name.
bool is_entry_of(const HiveTable::Parameters& parameters, const HiveTable& mirror);
// Whether an entry with these parameters must be written again to become `mirror`. Fails if it is not that mirror's.
Result<bool> is_outdated(const TableName& name, const HiveTable::Parameters& parameters, const HiveTable& mirror);

}  // namespace freshet::catalog
