#include "catalog/hive_table.h"

#include "base/text.h"
#include "codec/bytes/checksum.h"
#include "table/hudi/schema.h"
#include "table/layout.h"

namespace freshet::catalog {

namespace {

constexpr const char* kMirrorKey = "freshet.mirror-at";
constexpr const char* kColumnsKey = "freshet.columns";

std::string hive_type(const Field& field) {
  std::vector<std::string> parts;
  parts.reserve(field.children.size());
  for (const Field& child : field.children)
    parts.push_back((field.kind == Kind::structure ? child.name + ":" : "") + hive_type(child));
  switch (field.kind) {
    case Kind::int64: return "bigint";
    case Kind::timestamptz: return "timestamp";
    case Kind::structure: return text("struct<{}>", join(parts, ","));
    case Kind::list: return text("array<{}>", parts[0]);
    case Kind::map: return text("map<{}>", join(parts, ","));
    default: return type_name(field);
  }
}

HiveTable external_table(std::string location, const Schema& schema) {
  HiveTable table{.location = std::move(location),
                  .serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
                  .parameters = {{"EXTERNAL", "TRUE"}}};
  for (const Field& field : schema) table.columns.emplace_back(fold_case(field.name), hive_type(field));
  return table;
}

}  // namespace

HiveTable HiveTable::of_iceberg(const iceberg::TableMetadata& table, const std::string& previous) {
  HiveTable entry = external_table(table.location, table.schema);
  entry.input_format = "org.apache.hadoop.mapred.FileInputFormat";
  entry.output_format = "org.apache.hadoop.mapred.FileOutputFormat";
  entry.parameters.insert(
      {{"table_type", "ICEBERG"}, {kMetadataLocationKey, table.metadata_location}, {"uuid", table.uuid}});
  if (!previous.empty()) entry.parameters["previous_metadata_location"] = previous;
  return entry;
}

HiveTable HiveTable::of_mirror(const iceberg::TableMetadata& table, TableFormat format) {
  std::vector<std::string> warnings;
  const bool is_hudi = format == TableFormat::hudi;
  HiveTable entry = external_table(table::mirror_location(table.location, format),
                                   is_hudi ? table::hudi::readable_part(table.schema, warnings) : table.schema);
  if (is_hudi) {
    entry.input_format = "org.apache.hudi.hadoop.HoodieParquetInputFormat";
    entry.output_format = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat";
    entry.serde = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";
  } else {
    entry.input_format = "org.apache.hadoop.mapred.SequenceFileInputFormat";
    entry.output_format = "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat";
    entry.parameters["table_type"] = "DELTA";
  }
  entry.serde_parameters["path"] = entry.location;
  entry.parameters.insert({{"spark.sql.sources.provider", std::string(format_name(format))},
                           {kMirrorKey, entry.location},
                           {kColumnsKey, text("{:08x}", codec::checksum(iceberg::schema_json(table.schema, 0)))}});
  return entry;
}

Result<std::string> metadata_location_in(const TableName& name, const HiveTable::Parameters& parameters) {
  std::string location = iceberg::property(parameters, kMetadataLocationKey);
  if (!location.empty() && same_name(iceberg::property(parameters, "table_type"), "iceberg")) return location;
  return invalid("the catalog's {} is not an Iceberg table; drop it, or choose another name", name.full());
}

bool is_entry_of(const HiveTable::Parameters& parameters, const HiveTable& mirror) {
  return iceberg::property(parameters, kMirrorKey) == mirror.location;
}

Result<bool> is_outdated(const TableName& name, const HiveTable::Parameters& parameters, const HiveTable& mirror) {
  if (!is_entry_of(parameters, mirror)) {
    return invalid("the catalog's {} is another table; drop it, or choose another name", name.full());
  }
  return iceberg::property(parameters, kColumnsKey) != mirror.parameters.at(kColumnsKey);
}

}  // namespace freshet::catalog
