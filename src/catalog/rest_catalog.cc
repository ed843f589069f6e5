#include <algorithm>
#include <array>
#include "base/invariant.h"
#include "base/text.h"
#include "catalog/catalogs.h"
#include "catalog/rest_client.h"
#include "table/evolution.h"
#include "table/layout.h"
#include "table/placement.h"

namespace freshet::catalog {

namespace {

using iceberg::TableChange;
using iceberg::TableMetadata;
using nlohmann::json;

// Stands for the schema, spec or order that the same request has added.
constexpr int kJustAdded = -1;
constexpr long kBadRequest = 400;
constexpr long kForbidden = 403;

// No requirement tests a property, so only `main` fences a stale writer.
json requirements(const TableMetadata& base, const TableChange& change) {
  json all = json::array();
  const auto require = [&](const char* type, const char* key, json value) {
    all.push_back({{"type", type}, {key, std::move(value)}});
  };
  const auto require_unmoved = [&](const std::string& name) {
    require("assert-ref-snapshot-id", "ref", name);
    all.back()["snapshot-id"] = base.references.contains(name) ? json(base.references.at(name).snapshot_id) : json();
  };
  require("assert-table-uuid", "uuid", base.uuid);
  require("assert-current-schema-id", "current-schema-id", base.schema_id);
  require("assert-last-assigned-field-id", "last-assigned-field-id", base.last_column_id);
  require("assert-default-spec-id", "default-spec-id", base.spec_id);
  require("assert-last-assigned-partition-id", "last-assigned-partition-id", base.last_partition_id);
  require("assert-default-sort-order-id", "default-sort-order-id", base.sort_order_id);
  require_unmoved("main");
  for (const auto& [name, id] : change.tags) require_unmoved(name);
  for (const auto& [name, reference] : base.references) {
    if (!change.expired.empty() && name != "main") require_unmoved(name);
  }
  return all;
}

json updates(const TableMetadata& base, const TableChange& change) {
  json all = json::array();
  const auto update = [&](const char* action, const char* key, json value) {
    all.push_back({{"action", action}, {key, std::move(value)}});
  };
  const auto set_reference = [&](const std::string& name, bool is_tag, std::int64_t id) {
    update("set-snapshot-ref", "ref-name", name);
    all.back().update(json::parse(iceberg::reference_json(base, name, is_tag, id)));
  };
  if (change.schema_id != base.schema_id) {
    const bool is_new = change.schema_id > base.last_schema_id;
    if (is_new) update("add-schema", "schema", json::parse(iceberg::schema_json(base, change)));
    update("set-current-schema", "schema-id", is_new ? kJustAdded : change.schema_id);
  }
  if (change.spec.id != base.spec_id) {
    const bool is_new = !std::ranges::contains(base.specs, change.spec.id, &PartitionSpec::id);
    if (is_new)
      update("add-spec", "spec",
             {{"spec-id", change.spec.id}, {"fields", json::parse(iceberg::spec_fields_json(change.spec))}});
    update("set-default-spec", "spec-id", is_new ? kJustAdded : change.spec.id);
  }
  if (change.sort_order && change.sort_order->id != base.sort_order_id) {
    const iceberg::SortOrder& order = *change.sort_order;
    const bool is_new = !std::ranges::contains(base.sort_orders, order.id, &iceberg::SortOrder::id);
    if (is_new) update("add-sort-order", "sort-order", json::parse(iceberg::sort_order_json(order)));
    update("set-default-sort-order", "sort-order-id", is_new ? kJustAdded : order.id);
  }
  if (change.snapshot) {
    update("add-snapshot", "snapshot", json::parse(iceberg::snapshot_json(*change.snapshot)));
    set_reference("main", /*is_tag=*/false, change.snapshot->id);
  }
  for (const auto& [name, id] : change.tags)
    id ? set_reference(name, /*is_tag=*/true, *id) : update("remove-snapshot-ref", "ref-name", name);
  // Older servers take only one snapshot in each update.
  for (const std::int64_t id : change.expired) update("remove-snapshots", "snapshot-ids", json::array({id}));
  if (!change.properties.empty()) update("set-properties", "updates", change.properties);
  return all;
}

Result<TableMetadata> table_in(json& answer) {
  const json& location = answer["metadata-location"];
  if (!location.is_string()) return invalid("the catalog's answer lacks the metadata's location");
  TRY_ASSIGN(TableMetadata table, iceberg::parse_metadata(answer["metadata"].dump(), location.get<std::string>()));
  table.location = without_trailing_slashes(table.location);
  return table;
}

// The protocol's CreateTableRequest, without a location. It is not staged: S3 Tables and Glue refuse that, and a staged
// table cannot be loaded, so workers could get no credentials for it.
json creation_request(const TableName& name, const Schema& schema, const std::string& lake) {
  return {{"name", name.name},
          {"schema", json::parse(iceberg::schema_json(schema, 0))},
          {"partition-spec", {{"spec-id", 0}, {"fields", json::array()}}},
          {"write-order", {{"order-id", 0}, {"fields", json::array()}}},
          {"stage-create", false},
          {"properties", {{"format-version", "2"}, {table::kLakeKey, lake}}}};
}

class RestCatalog final : public table::Catalog {
 public:
  RestCatalog(const LakeDefinition& lake, storage::Store& store)
      : lake_(lake), client_(std::get<RestConnection>(lake.catalog)), store_(store) {}

  Result<std::vector<TableName>> list() override { return client_.list(); }

  Result<std::optional<TableMetadata>> load(const TableName& name) override {
    TRY_ASSIGN(auto table, load_any(name));
    if (table && table::is_reserved(*table)) return std::nullopt;
    return table;
  }

  Result<std::optional<TableMetadata>> load_reserved(const TableName& name) override {
    TRY_ASSIGN(auto table, load_any(name));
    if (!table || !table::is_reserved(*table)) return std::nullopt;
    table->metadata_location.clear();
    return table;
  }

  // Lakekeeper refuses a location that has files (create_table.rs), and BigLake adds a random folder to the one that
  // it is asked for ("Table management and security rules"). So the table comes before its first file.
  Result<bool> reserve(const TableName& name, const Schema& columns) override {
    TRY_ASSIGN(const table::Evolution numbered, table::evolve({}, 0, columns));
    TRY_ASSIGN(const std::string space_location, client_.open_namespace(name.space));
    const Result<void> made = create(name, numbered.schema, space_location);
    if (made) return true;
    // The answer may have been lost, or another writer may have come first.
    if (const auto now = client_.load(name); now && !now->is_null()) return true;
    return fail(Fault::transient, "cannot make the table {}: {}", name.full(), made.error().message);
  }

  [[nodiscard]] bool needs_table_to_reach_folder() const override {
    return lake_.catalog_places_tables || vends_credentials(lake_);
  }

  Result<TableMetadata> commit(const TableName& name, const TableMetadata& base, const TableChange& change) override {
    INVARIANT(base.exists() || table::is_reserved(base));
    TRY_ASSIGN(auto answer, base.exists() ? send_commit(name, base, change) : send_first_commit(name, base, change));
    if (!answer.ok()) return answer.failure();
    auto table = table_in(answer.body);
    if (!table) return fail(Fault::outcome_unknown, "{}", table.error().message);
    table::write_version_hint(store_, *table);
    return table;
  }

  Result<void> drop(const TableName& name) override { return client_.forget(name, needs_table_to_reach_folder()); }

  Result<void> adopt(const TableName& name, const TableMetadata& table) override {
    TRY_ASSIGN(const auto reserved, load_reserved(name));
    if (reserved) TRY(client_.forget(name));
    return client_.register_table(name, table.metadata_location, /*overwrite=*/false);
  }

 private:
  Result<std::optional<TableMetadata>> load_any(const TableName& name) {
    TRY_ASSIGN(json answer, client_.load(name));
    if (answer.is_null()) return std::nullopt;
    return within(name.full(), table_in(answer));
  }

  Result<void> create(const TableName& name, const Schema& schema, const std::string& space_location) {
    const bool catalog_chooses = lake_.catalog_places_tables;
    json request = creation_request(name, schema, catalog_chooses ? table::kNoLake : lake_.path);
    if (!catalog_chooses) request["location"] = table::table_location(lake_.path, name);
    TRY_ASSIGN(auto answer, client_.send("POST", RestClient::tables_path(name.space), request));
    // Glue chooses no location, and answers 400 without one. Its namespaces may have a location.
    if (catalog_chooses && answer.status == kBadRequest && !space_location.empty()) {
      request["location"] = text("{}/{}", space_location, name.name);
      TRY_ASSIGN(answer, client_.send("POST", RestClient::tables_path(name.space), request));
    }
    if (answer.ok()) return {};
    auto failure = answer.failure();
    if (answer.status == kBadRequest || answer.status == kForbidden)
      failure.error().message += location_advice(name, space_location);
    return failure;
  }

  // Polaris answers 403 for a table outside its namespace's location (PolarisStorageConfigurationInfo), and BigLake
  // has the same rule.
  [[nodiscard]] std::string location_advice(const TableName& name, const std::string& space_location) const {
    if (lake_.catalog_places_tables) return ". If it needs to be given a location, set `lake.path`";
    const std::string asked = table::table_location(lake_.path, name);
    std::string advice =
        text(". If it refuses the location {}, leave `lake.path` out so that the catalog chooses", asked);
    if (space_location.ends_with("/" + name.space) && !table::path_within(space_location, asked)) {
      advice += text(", or set it to {}, which holds the namespace",
                     space_location.substr(0, space_location.size() - name.space.size() - 1));
    }
    return advice;
  }

  Result<RestClient::Answer> send_commit(const TableName& name, const TableMetadata& base, const TableChange& change) {
    return client_.send("POST", RestClient::path_of(name),
                        {{"requirements", requirements(base, change)}, {"updates", updates(base, change)}});
  }

  // The `write.` properties of a new table only advise other writers, and some catalogs keep them to themselves.
  // Lakekeeper answers 409 to `write.data.path` (validate_table_properties), BigLake allows only its default, and
  // Databricks' Unity Catalog prohibits `write.parquet.` keys too. So a refused commit is sent again with fewer.
  Result<RestClient::Answer> send_first_commit(const TableName& name, const TableMetadata& base, TableChange change) {
    change.properties.emplace("write.metadata.delete-after-commit.enabled", "true");
    auto answer = send_commit(name, base, change);
    for (const std::string_view prefix : std::array{"write.data.path", "write.parquet.", "write."}) {
      if (!answer || answer->ok() || answer->failure().error().fault == Fault::outcome_unknown) break;
      std::erase_if(change.properties, [&](const auto& property) { return property.first.starts_with(prefix); });
      answer = send_commit(name, base, change);
    }
    return answer;
  }

  LakeDefinition lake_;
  RestClient client_;
  storage::Store& store_;
};

}  // namespace

std::unique_ptr<table::Catalog> make_rest_catalog(const LakeDefinition& lake, storage::Store& store) {
  return std::make_unique<RestCatalog>(lake, store);
}

}  // namespace freshet::catalog
