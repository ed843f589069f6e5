#include <algorithm>
#include <array>
#include <mutex>
#include <nlohmann/json.hpp>
#include "base/text.h"
#include "catalog/catalogs.h"
#include "catalog/hive_table.h"
#include "net/aws_json.h"

namespace freshet::catalog {

namespace {

using nlohmann::json;

constexpr std::string_view kNotFound = "EntityNotFoundException";
constexpr std::string_view kExists = "AlreadyExistsException";

HiveTable::Parameters parameters_of(const json& table) { return table.value("Parameters", HiveTable::Parameters{}); }

// Whether Glue turned a request away without acting on it. OperationTimeoutException has status 400 too, so only
// the name tells.
bool is_refusal(const Error& error) {
  constexpr std::array kRefusals{"AccessDenied",   "UnrecognizedClient", "InvalidSignature",
                                 "ExpiredToken",   "InvalidInput",       "Validation",
                                 "EntityNotFound", "GlueEncryption",     "ResourceNumberLimitExceeded"};
  return error.fault != Fault::outcome_unknown &&
         std::ranges::any_of(kRefusals, [&](const char* name) { return net::is_aws_error(error, name); });
}

// A column keeps its comment. Its parameters, which hold Iceberg's field id, stay as long as its type does.
json column_inputs(const HiveTable& table, const json& stored_columns) {
  std::map<std::string, json> stored;
  for (const json& column : stored_columns) stored.try_emplace(fold_case(column.value("Name", "")), column);
  json columns = json::array();
  for (const auto& [name, type] : table.columns) {
    json column = stored.contains(name) ? stored.at(name) : json::object();
    if (column.value("Type", "") != type) column.erase("Parameters");
    column.update({{"Name", name}, {"Type", type}});
    columns.push_back(std::move(column));
  }
  return columns;
}

// UpdateTable replaces the whole entry, so what others have set on `stored` is sent back with it.
json table_input(const TableName& name, const HiveTable& table, const json& stored) {
  json input{{"Name", name.name}, {"TableType", "EXTERNAL_TABLE"}};
  for (const char* key : {"Description", "Owner", "Retention", "Parameters", "StorageDescriptor"}) {
    if (stored.contains(key)) input[key] = stored.at(key);
  }
  input["Parameters"].update(table.parameters);
  json& storage = input["StorageDescriptor"];
  storage["Columns"] = column_inputs(table, storage["Columns"]);
  storage["Location"] = table.location;
  storage["InputFormat"] = table.input_format;
  storage["OutputFormat"] = table.output_format;
  storage["SerdeInfo"]["SerializationLibrary"] = table.serde;
  storage["SerdeInfo"]["Parameters"].update(table.serde_parameters);
  return input;
}

class GlueDirectory final : public table::Directory {
 public:
  explicit GlueDirectory(GlueConnection connection) : connection_(std::move(connection)) {}

  Result<std::vector<TableName>> list() override {
    std::vector<TableName> names;
    TRY_ASSIGN(const auto databases, pages("GetDatabases", json::object(), "DatabaseList"));
    for (const json& database : databases) {
      const std::string space = database.value("Name", "");
      TRY_ASSIGN(const auto tables, pages("GetTables", {{"DatabaseName", space}}, "TableList"));
      for (const json& table : tables) {
        TableName name{space, table.value("Name", "")};
        if (metadata_location_in(name, parameters_of(table))) names.push_back(std::move(name));
      }
    }
    return names;
  }

  Result<std::string> find(const TableName& name) override {
    TRY_ASSIGN(const json stored, get(name));
    return location_of(name, stored);
  }

  Result<void> move(const TableName& name, const std::string& from, const iceberg::TableMetadata& table) override {
    TRY_ASSIGN(const json stored, get(name));
    TRY_ASSIGN(const std::string location, location_of(name, stored));
    return location == from ? put(name, HiveTable::of_iceberg(table, from), stored) : table::came_second(name);
  }

  Result<void> put_mirror(const TableName& name, TableFormat format, const iceberg::TableMetadata& table) override {
    const HiveTable mirror = HiveTable::of_mirror(table, format);
    TRY_ASSIGN(const json stored, get(name));
    TRY_ASSIGN(const bool is_due, stored.is_null() ? true : is_outdated(name, parameters_of(stored), mirror));
    return is_due ? put(name, mirror, stored) : Result<void>();
  }

  Result<void> remove(const TableName& name) override {
    const auto sent = change("DeleteTable", {{"DatabaseName", name.space}, {"Name", name.name}});
    if (!sent && !net::is_aws_error(sent.error(), kNotFound)) TRY(within("Glue", sent));
    return {};
  }

  Result<void> remove_mirror(const TableName& name, TableFormat format, const iceberg::TableMetadata& table) override {
    TRY_ASSIGN(const json stored, get(name));
    const bool is_own = !stored.is_null() && is_entry_of(parameters_of(stored), HiveTable::of_mirror(table, format));
    return is_own ? remove(name) : Result<void>();
  }

 private:
  static Result<std::string> location_of(const TableName& name, const json& stored) {
    return stored.is_null() ? "" : metadata_location_in(name, parameters_of(stored));
  }

  const net::AwsJsonClient& client() {
    std::call_once(connected_, [this] { client_ = net::make_aws_json_client(connection_.aws, net::kGlue); });
    return *client_;
  }

  [[nodiscard]] json in_catalog(json request) const {
    if (!connection_.catalog_id.empty()) request["CatalogId"] = connection_.catalog_id;
    return request;
  }

  Result<json> call(std::string_view action, const json& request) { return client().call(action, in_catalog(request)); }

  Result<json> change(std::string_view action, const json& request) {
    return client().change(action, in_catalog(request));
  }

  Result<std::vector<json>> pages(std::string_view action, json request, const char* key) {
    std::vector<json> items;
    do {
      TRY_ASSIGN(json page, within("Glue", call(action, request)));
      for (json& item : page[key]) items.push_back(std::move(item));
      request["NextToken"] = page["NextToken"];
    } while (request["NextToken"].is_string() && !request["NextToken"].get<std::string>().empty());
    return items;
  }

  // Null if there is none.
  Result<json> get(const TableName& name) {
    auto found = call("GetTable", {{"DatabaseName", name.space}, {"Name", name.name}});
    if (found) return std::move((*found)["Table"]);
    return net::is_aws_error(found.error(), kNotFound) ? json() : within("Glue", found);
  }

  Result<void> put(const TableName& name, const HiveTable& table, const json& stored) {
    json request{{"DatabaseName", name.space}, {"TableInput", table_input(name, table, stored)}};
    if (!stored.is_null()) {
      if (!stored.contains("VersionId"))
        return invalid("Glue gives no version of {}, so no commit to it is safe", name.full());
      // Archived versions count against a quota.
      request.update({{"VersionId", stored.at("VersionId")}, {"SkipArchive", true}});
    }
    auto sent = change(stored.is_null() ? "CreateTable" : "UpdateTable", request);
    if (stored.is_null() && !sent && net::is_aws_error(sent.error(), kNotFound)) {
      sent = change("CreateDatabase", {{"DatabaseInput", {{"Name", name.space}}}});
      if (sent || net::is_aws_error(sent.error(), kExists)) sent = change("CreateTable", request);
    }
    if (sent) return {};
    if (net::is_aws_error(sent.error(), kExists) || net::is_aws_error(sent.error(), "ConcurrentModificationException"))
      return table::came_second(name);
    return fail(is_refusal(sent.error()) ? Fault::transient : Fault::outcome_unknown, "Glue: {}", sent.error().message);
  }

  GlueConnection connection_;
  std::once_flag connected_;
  std::unique_ptr<net::AwsJsonClient> client_;
};

}  // namespace

std::unique_ptr<table::Directory> make_glue_directory(const GlueConnection& connection) {
  return std::make_unique<GlueDirectory>(connection);
}

}  // namespace freshet::catalog
