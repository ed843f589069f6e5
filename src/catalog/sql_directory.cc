#include <functional>
#include "base/sqlite.h"
#include "base/text.h"
#include "catalog/catalogs.h"
#include "net/postgres.h"

namespace freshet::catalog {

// The tables of Iceberg's JDBC catalog. Only some databases have the column `iceberg_type`, so no statement names it:
// null there stands for a table.
namespace {

constexpr int kEmbeddedVersion = 1;
constexpr const char* kTables = R"(
CREATE TABLE IF NOT EXISTS iceberg_tables (
  catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
  metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
  PRIMARY KEY (catalog_name, table_namespace, table_name));
CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
  catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL, property_key VARCHAR(255) NOT NULL,
  property_value VARCHAR(1000), PRIMARY KEY (catalog_name, namespace, property_key)))";

enum class Access : std::uint8_t { read, write };
// SQLite numbers parameters as they first appear, so $1 comes before $2.
using Run =
    std::function<Result<Sqlite::Rows>(Access, const std::string& sql, const std::vector<std::string>& parameters)>;

class SqlDirectory final : public table::Directory {
 public:
  SqlDirectory(std::string catalog, Run run) : catalog_(std::move(catalog)), run_(std::move(run)) {}

  Result<std::vector<TableName>> list() override {
    TRY_ASSIGN(const auto found,
               run_(Access::read,
                    "SELECT table_namespace, table_name FROM iceberg_tables WHERE catalog_name = $1 ORDER BY 1, 2",
                    {catalog_}));
    std::vector<TableName> names;
    names.reserve(found.rows.size());
    for (const auto& row : found.rows) names.push_back({row[0].value_or(""), row[1].value_or("")});
    return names;
  }

  Result<std::string> find(const TableName& name) override {
    TRY_ASSIGN(const auto found, run_(Access::read,
                                      "SELECT metadata_location FROM iceberg_tables "
                                      "WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3",
                                      {catalog_, name.space, name.name}));
    return found.rows.empty() ? "" : found.rows[0][0].value_or("");
  }

  Result<void> move(const TableName& name, const std::string& from, const iceberg::TableMetadata& table) override {
    constexpr const char* kAdd =
        "INSERT INTO iceberg_tables (metadata_location, catalog_name, table_namespace, table_name) "
        "VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    constexpr const char* kMove =
        "UPDATE iceberg_tables SET metadata_location = $1, previous_metadata_location = metadata_location "
        "WHERE catalog_name = $2 AND table_namespace = $3 AND table_name = $4 AND metadata_location = $5";
    std::vector parameters{table.metadata_location, catalog_, name.space, name.name};
    if (!from.empty()) parameters.push_back(from);
    const auto moved = run_(Access::write, from.empty() ? kAdd : kMove, parameters);
    if (!moved) return fail(Fault::outcome_unknown, "{}", moved.error().message);
    return moved->changed == 0 ? table::came_second(name) : Result<void>();
  }

  Result<void> remove(const TableName& name) override {
    TRY(run_(Access::write,
             "DELETE FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2 AND table_name = $3",
             {catalog_, name.space, name.name}));
    return {};
  }

 private:
  std::string catalog_;
  Run run_;
};

}  // namespace

std::unique_ptr<table::Directory> make_embedded_directory(const std::string& path) {
  return std::make_unique<SqlDirectory>(
      "freshet", [database = Sqlite(path, kTables, kEmbeddedVersion)](Access access, const std::string& sql,
                                                                      const std::vector<std::string>& parameters) {
        return access == Access::read ? database.read(sql, parameters) : database.write(sql, parameters);
      });
}

std::unique_ptr<table::Directory> make_postgres_directory(const PostgresConnection& connection) {
  return std::make_unique<SqlDirectory>(
      connection.catalog_name,
      [server = net::PostgresPool(connection.url)](Access access, const std::string& sql,
                                                   const std::vector<std::string>& parameters) -> Result<Sqlite::Rows> {
        TRY_ASSIGN(net::PostgresRows found, server.run(sql, parameters));
        if (found.lacks_table && access == Access::write) {
          for (const std::string& statement : split(kTables, ';')) TRY(server.run(statement));
          TRY_ASSIGN(found, server.run(sql, parameters));
        }
        return Sqlite::Rows{std::move(found.rows), found.changed};
      });
}

}  // namespace freshet::catalog
