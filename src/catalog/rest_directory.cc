#include "catalog/catalogs.h"
#include "catalog/rest_client.h"

namespace freshet::catalog {

namespace {

class RestDirectory final : public table::Directory {
 public:
  explicit RestDirectory(const RestConnection& connection) : client_(connection) {}

  Result<std::vector<TableName>> list() override { return client_.list(); }

  Result<std::string> find(const TableName& name) override {
    TRY_ASSIGN(const nlohmann::json answer, client_.load(name));
    return answer.is_null() ? "" : answer.at("metadata-location").get<std::string>();
  }

  // The protocol has no guarded way to point at given metadata, so this serves to publish a table, but not as
  // its catalog of record.
  Result<void> move(const TableName& name, const std::string& from, const iceberg::TableMetadata& table) override {
    TRY_ASSIGN(const std::string location, find(name));
    if (location != from) return table::came_second(name);
    const auto registered = client_.register_table(name, table.metadata_location, /*overwrite=*/!from.empty());
    if (registered || from.empty() || registered.error().fault != Fault::conflict) return registered;
    // The server does not know `overwrite`.
    TRY(client_.forget(name));
    return client_.register_table(name, table.metadata_location, /*overwrite=*/false);
  }

  Result<void> remove(const TableName& name) override { return client_.forget(name); }

 private:
  RestClient client_;
};

}  // namespace

std::unique_ptr<table::Directory> make_rest_directory(const RestConnection& connection) {
  return std::make_unique<RestDirectory>(connection);
}

}  // namespace freshet::catalog
