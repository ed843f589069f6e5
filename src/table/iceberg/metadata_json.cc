// Table metadata as the specification's Appendix C writes it.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/ids.h"
#include "codec/bytes/compression.h"
#include "table/iceberg/column_names.h"
#include "table/iceberg/metadata.h"
#include "table/iceberg/name_mapping.h"
#include "table/iceberg/partitioning.h"
#include "table/iceberg/properties.h"
#include "table/iceberg/schema_json.h"
#include "table/iceberg/snapshot_context.h"

namespace freshet::table::iceberg {
namespace {

using nlohmann::json;

constexpr int kBeforeFirstPartitionId = 999;

constexpr std::array kRetentionMembers{std::pair("min-snapshots-to-keep", &RetentionPolicy::min_snapshots_to_keep),
                                       std::pair("max-snapshot-age-ms", &RetentionPolicy::max_snapshot_age_ms),
                                       std::pair("max-ref-age-ms", &RetentionPolicy::max_ref_age_ms)};

// Bytes that are not UTF-8 become U+FFFD, where a plain dump() would throw.
std::string dump_leniently(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

json spec_fields(const PartitionSpec& spec) {
  json list = json::array();
  for (const PartitionField& field : spec.fields) {
    list.push_back({{"source-id", field.source_id},
                    {"field-id", field.field_id},
                    {"name", field.name},
                    {"transform", field.transform.name()}});
  }
  return list;
}

Result<PartitionSpec> read_spec(const json& written) {
  PartitionSpec spec{.id = written.at("spec-id").get<int>()};
  for (const json& field : written.at("fields")) {
    TRY_ASSIGN(const Transform transform, Transform::parse(field.at("transform").get<std::string>()));
    spec.fields.push_back({field.at("source-id").get<int>(), field.at("field-id").get<int>(),
                           field.at("name").get<std::string>(), transform});
  }
  return spec;
}

// Absent, null and -1 all mean none.
std::optional<std::int64_t> read_snapshot_id(const json& holder, const char* key) {
  if (!holder.contains(key) || holder.at(key).is_null() || holder.at(key) == -1) return std::nullopt;
  return holder.at(key).get<std::int64_t>();
}

Snapshot read_snapshot(const json& written) {
  return {.id = written.at("snapshot-id").get<std::int64_t>(),
          .parent_id = read_snapshot_id(written, "parent-snapshot-id"),
          .sequence_number = written.value("sequence-number", std::int64_t{0}),
          .time = Time(Duration(written.at("timestamp-ms").get<std::int64_t>())),
          .manifest_list = written.at("manifest-list").get<std::string>(),
          .summary = written.value("summary", Properties{}),
          .schema_id = written.value("schema-id", 0)};
}

json sort_field(int field_id) {
  return {{"source-id", field_id}, {"transform", "identity"}, {"direction", "asc"}, {"null-order", "nulls-first"}};
}

SortOrder read_sort_order(const json& written) {
  SortOrder order{.id = written.at("order-id").get<int>()};
  for (const json& field : written.at("fields")) {
    order.field_ids.push_back(field.value("source-id", 0));
    order.is_plain &= field == sort_field(order.field_ids.back());
  }
  return order;
}

// Empty if it is absent.
const json& member(const json& holder, const char* key) {
  static const json kNone;
  return holder.contains(key) ? holder.at(key) : kNone;
}

Reference read_reference(const json& written) {
  Reference reference{written.at("snapshot-id").get<std::int64_t>(), written.at("type") == "tag"};
  for (const auto& [key, setting] : kRetentionMembers) {
    if (!member(written, key).is_null()) reference.retention.*setting = written.at(key).get<std::int64_t>();
  }
  return reference;
}

json reference_object(const TableMetadata& base, const std::string& name, bool is_tag, std::int64_t snapshot_id) {
  json written{{"snapshot-id", snapshot_id}, {"type", is_tag ? "tag" : "branch"}};
  const auto known = base.references.find(name);
  if (known == base.references.end() || known->second.is_tag != is_tag) return written;
  for (const auto& [key, setting] : kRetentionMembers) {
    if (const auto& value = known->second.retention.*setting) written[key] = *value;
  }
  return written;
}

// Null if the table has no such schema.
const json& schema_with_id(const json& root, int schema_id) {
  static const json kNone;
  const json& schemas = member(root, "schemas");
  for (const json& schema : schemas) {
    if (schema.at("schema-id") == schema_id) return schema;
  }
  return kNone;
}

std::map<int, Schema> read_schemas(const json& root, const Properties& properties) {
  std::map<int, Schema> schemas;
  for (const json& written : member(root, "schemas")) {
    auto schema = read_schema(written);
    if (!schema) continue;
    restore_own_names(*schema, properties);
    schemas[written.at("schema-id").get<int>()] = *std::move(schema);
  }
  return schemas;
}

Result<void> read_columns_and_specs(const json& root, TableMetadata& table) {
  for (const json& schema : root.at("schemas"))
    table.last_schema_id = std::max(table.last_schema_id, schema.at("schema-id").get<int>());
  TRY_ASSIGN(table.schema, read_schema(schema_with_id(root, table.schema_id)));
  table.iceberg_names = restore_own_names(table.schema, table.properties);
  for (const json& spec : root.at("partition-specs")) {
    TRY_ASSIGN(PartitionSpec known, read_spec(spec));
    table.specs.push_back(std::move(known));
  }
  return {};
}

void read_snapshots(const json& root, TableMetadata& table) {
  auto context = std::make_shared<SnapshotContext>(table.format_version, table.location);
  context->name_mapping = property(table.properties, kNameMappingKey);
  context->adoption = parse_adoption(property(table.properties, kAdoptedKey));
  for (const PartitionSpec& spec : table.specs)
    context->partitionings[spec.id] = {spec, partition_types(spec, table.schema, table)};
  for (const json& written : member(root, "snapshots")) {
    Snapshot snapshot = read_snapshot(written);
    snapshot.context = context;
    const std::int64_t id = snapshot.id;
    table.snapshots[id] = std::move(snapshot);
  }
}

void read_history(const json& root, TableMetadata& table) {
  for (const auto& [name, reference] : member(root, "refs").items()) {
    table.references[name] = read_reference(reference);
  }
  for (const json& entry : member(root, "snapshot-log")) {
    table.history.push_back(
        {Time(Duration(entry.at("timestamp-ms").get<std::int64_t>())), entry.at("snapshot-id").get<std::int64_t>()});
  }
}

json sort_order_object(const SortOrder& order) {
  json fields = json::array();
  for (const int field_id : order.field_ids) fields.push_back(sort_field(field_id));
  return {{"order-id", order.id}, {"fields", std::move(fields)}};
}

void set_sort_order(json& root, const TableMetadata& base, const SortOrder& order) {
  root["default-sort-order-id"] = order.id;
  if (order.id == 0 && !base.exists()) return;
  if (!std::ranges::contains(base.sort_orders, order.id, &SortOrder::id))
    root["sort-orders"].push_back(sort_order_object(order));
}

void set_tags(json& root, const TableMetadata& base, const TableChange& change) {
  for (const auto& [name, id] : change.tags) {
    if (id) {
      root["refs"][name] = reference_object(base, name, /*is_tag=*/true, *id);
    } else {
      root["refs"].erase(name);
    }
  }
}

void forget_snapshots(json& root, const std::set<std::int64_t>& expired) {
  const auto is_expired = [&](const json& entry) {
    return expired.contains(entry.at("snapshot-id").get<std::int64_t>());
  };
  for (const char* key : {"snapshots", "statistics", "partition-statistics"}) {
    if (root.contains(key)) std::erase_if(root[key].get_ref<json::array_t&>(), is_expired);
  }
  // A log with a gap would answer for a time with a snapshot that was not current then.
  if (!root.contains("snapshot-log")) return;
  auto& log = root["snapshot-log"].get_ref<json::array_t&>();
  log.erase(log.begin(), std::ranges::find_if(std::views::reverse(log), is_expired).base());
}

json snapshot_object(const Snapshot& snapshot, std::int64_t millis) {
  json written{{"snapshot-id", snapshot.id},  {"sequence-number", snapshot.sequence_number},
               {"timestamp-ms", millis},      {"manifest-list", snapshot.manifest_list},
               {"summary", snapshot.summary}, {"schema-id", snapshot.schema_id}};
  if (snapshot.parent_id) written["parent-snapshot-id"] = *snapshot.parent_id;
  return written;
}

void add_snapshot(json& root, const Snapshot& snapshot, std::int64_t millis) {
  root["snapshots"].push_back(snapshot_object(snapshot, millis));
  root["snapshot-log"].push_back({{"snapshot-id", snapshot.id}, {"timestamp-ms", millis}});
  root["current-snapshot-id"] = snapshot.id;
  root["refs"]["main"]["snapshot-id"] = snapshot.id;
  root["refs"]["main"]["type"] = "branch";
  root["last-sequence-number"] = snapshot.sequence_number;
}

int greatest_id(const Schema& fields) {
  int greatest = 0;
  for (const Field& field : fields) greatest = std::max({greatest, field.id, greatest_id(field.children)});
  return greatest;
}

void make_current(json& root, const TableMetadata& base, const TableChange& change) {
  if (change.schema_id > base.last_schema_id) {
    json added = annotated_schema_object(change.schema, change.schema_id, schema_with_id(root, base.schema_id));
    root["schemas"].push_back(std::move(added));
  }
  root["current-schema-id"] = change.schema_id;
  root["last-column-id"] = std::max(base.last_column_id, greatest_id(change.schema));

  if (!std::ranges::contains(base.specs, change.spec.id, &PartitionSpec::id)) {
    root["partition-specs"].push_back({{"spec-id", change.spec.id}, {"fields", spec_fields(change.spec)}});
  }
  root["default-spec-id"] = change.spec.id;
  int last_partition_id = base.last_partition_id;
  for (const PartitionField& field : change.spec.fields)
    last_partition_id = std::max(last_partition_id, field.field_id);
  root["last-partition-id"] = last_partition_id;
}

// Java cannot load a table with such a clash. Manifests are read by field id, so the partition field can give way.
void rename_clashing_partition_fields(json& root, const TableMetadata& base, const Schema& schema) {
  for (json& spec : root["partition-specs"]) {
    for (json& written : spec.at("fields")) {
      const PartitionField field{.source_id = written.at("source-id").get<int>(),
                                 .name = written.at("name").get<std::string>()};
      if (clashes_with_column(field, base)) written["name"] = free_partition_name(field.name, field, schema, base);
    }
  }
}

// Returns the files that the log no longer lists, if they are to be deleted.
std::vector<std::string> log_metadata_file(json& root, const TableMetadata& base, std::int64_t millis) {
  std::vector<std::string> forgotten;
  json& log = root["metadata-log"];
  log.push_back({{"metadata-file", base.metadata_location}, {"timestamp-ms", millis}});
  for (; std::ssize(log) > kept_metadata_files(base.properties); log.erase(0)) {
    if (deletes_old_metadata(base.properties)) forgotten.push_back(log[0].value("metadata-file", ""));
  }
  return forgotten;
}

}  // namespace

TableMetadata blank_table(const std::string& location) {
  TableMetadata table{.uuid = random_uuid(), .location = location, .last_partition_id = kBeforeFirstPartitionId};
  const json root{{"format-version", kFormatVersion},
                  {"table-uuid", table.uuid},
                  {"location", location},
                  {"last-sequence-number", 0},
                  {"last-updated-ms", 0},
                  {"default-sort-order-id", 0},
                  {"sort-orders", json::array({{{"order-id", 0}, {"fields", json::array()}}})}};
  table.document = dump_leniently(root);
  return table;
}

Result<TableMetadata> parse_metadata(std::string document, std::string metadata_location) try {
  if (codec::detect_compression(document) == codec::Compression::gzip) {
    TRY_ASSIGN(document, codec::decompress_block(codec::Compression::gzip, document));
  }
  const json root = json::parse(document);
  const int format_version = root.at("format-version").get<int>();
  if (format_version < kFormatVersion) TRY(check_format_version(format_version));
  TableMetadata table{.metadata_location = std::move(metadata_location),
                      .uuid = root.at("table-uuid").get<std::string>(),
                      .location = root.at("location").get<std::string>(),
                      .last_sequence_number = root.at("last-sequence-number").get<std::int64_t>(),
                      .last_column_id = root.at("last-column-id").get<int>(),
                      .last_partition_id = root.at("last-partition-id").get<int>(),
                      .schema_id = root.at("current-schema-id").get<int>(),
                      .spec_id = root.at("default-spec-id").get<int>(),
                      .properties = root.value("properties", Properties{}),
                      .current_snapshot_id = read_snapshot_id(root, "current-snapshot-id"),
                      .document = std::move(document),
                      .format_version = format_version};
  // A later version has types and transforms that this release does not know.
  if (const auto read = read_columns_and_specs(root, table); format_version == kFormatVersion) TRY(read);
  read_snapshots(root, table);
  for (const json& order : member(root, "sort-orders")) table.sort_orders.push_back(read_sort_order(order));
  table.sort_order_id = root.value("default-sort-order-id", 0);
  read_history(root, table);
  return table;
} catch (const json::exception& error) {
  return invalid("it is not Iceberg table metadata: {}", error.what());
}

Result<Schema> schema_at(const TableMetadata& table, const Snapshot& snapshot) {
  if (snapshot.schema_id == table.schema_id) return table.schema;
  const auto schemas = schemas_of(table);
  return schemas.contains(snapshot.schema_id) ? schemas.at(snapshot.schema_id) : table.schema;
}

std::map<int, Schema> schemas_of(const TableMetadata& table) {
  return read_schemas(json::parse(table.document), table.properties);
}

int schema_id_for(const TableMetadata& table, const Schema& schema) {
  if (schema == table.schema) return table.schema_id;
  const json root = json::parse(table.document);
  const json wanted = annotated_schema_object(schema, 0, schema_with_id(root, table.schema_id));
  for (const auto& [id, known] : read_schemas(root, table.properties)) {
    if (known == schema && have_same_annotations(wanted, schema_with_id(root, id))) return id;
  }
  return table.last_schema_id + 1;
}

AppliedChange apply_change(const TableMetadata& base, const TableChange& change) {
  AppliedChange applied;
  json root = json::parse(base.document);
  const auto last_millis = root.value("last-updated-ms", std::int64_t{0});
  if (base.exists()) applied.forgotten = log_metadata_file(root, base, last_millis);
  // Readers refuse logs whose times go backwards, as a clock may.
  const std::int64_t millis = std::max(change.time.time_since_epoch().count(), last_millis);
  root["last-updated-ms"] = millis;
  make_current(root, base, change);
  rename_clashing_partition_fields(root, base, change.schema);
  if (change.snapshot) add_snapshot(root, *change.snapshot, millis);
  if (change.sort_order) set_sort_order(root, base, *change.sort_order);
  if (!change.expired.empty()) forget_snapshots(root, change.expired);
  set_tags(root, base, change);
  for (const auto& [key, value] : change.properties) root["properties"][key] = value;
  applied.document = dump_leniently(root);
  return applied;
}

std::string schema_json(const Schema& schema, int schema_id) { return schema_object(schema, schema_id).dump(); }

std::string schema_json(const TableMetadata& base, const TableChange& change) {
  const json root = json::parse(base.document);
  return annotated_schema_object(change.schema, change.schema_id, schema_with_id(root, base.schema_id)).dump();
}

std::string reference_json(const TableMetadata& base, const std::string& name, bool is_tag, std::int64_t snapshot_id) {
  return reference_object(base, name, is_tag, snapshot_id).dump();
}

std::string sort_order_json(const SortOrder& order) { return sort_order_object(order).dump(); }

std::string snapshot_json(const Snapshot& snapshot) {
  return dump_leniently(snapshot_object(snapshot, snapshot.time.time_since_epoch().count()));
}

std::string spec_fields_json(const PartitionSpec& spec) { return spec_fields(spec).dump(); }

}  // namespace freshet::table::iceberg
