#include "catalog/catalogs.h"
#include "catalog/metastore.h"

namespace freshet::catalog {

namespace {

Result<std::string> location_of(const TableName& name, const net::Thrift& stored) {
  return stored ? metadata_location_in(name, Metastore::parameters_of(stored)) : "";
}

class HiveDirectory final : public table::Directory {
 public:
  explicit HiveDirectory(HiveConnection connection) : connection_(std::move(connection)) {}

  Result<std::vector<TableName>> list() override {
    TRY_ASSIGN(Metastore metastore, Metastore::connect(connection_));
    TRY_ASSIGN(const auto all, metastore.names());
    std::vector<TableName> names;
    for (const TableName& name : all) {
      TRY_ASSIGN(const net::Thrift stored, metastore.get(name));
      if (!location_of(name, stored).value_or("").empty()) names.push_back(name);
    }
    return names;
  }

  Result<std::string> find(const TableName& name) override {
    TRY_ASSIGN(Metastore metastore, Metastore::connect(connection_));
    TRY_ASSIGN(const net::Thrift stored, metastore.get(name));
    return location_of(name, stored);
  }

  Result<void> move(const TableName& name, const std::string& from, const iceberg::TableMetadata& table) override {
    const HiveTable entry = HiveTable::of_iceberg(table, from);
    TRY_ASSIGN(Metastore metastore, Metastore::connect(connection_));
    if (from.empty()) return metastore.create(name, entry);
    TRY_ASSIGN(const std::int64_t lock, metastore.lock(name));
    const auto moved = [&] -> Result<void> {
      TRY_ASSIGN(net::Thrift stored, metastore.get(name));
      TRY_ASSIGN(const std::string location, location_of(name, stored));
      if (location != from) return table::came_second(name);
      TRY(metastore.heartbeat(lock));
      return metastore.alter(name, entry, std::move(stored));
    }();
    metastore.unlock(lock);
    return moved;
  }

  Result<void> put_mirror(const TableName& name, TableFormat format, const iceberg::TableMetadata& table) override {
    const HiveTable mirror = HiveTable::of_mirror(table, format);
    TRY_ASSIGN(Metastore metastore, Metastore::connect(connection_));
    TRY_ASSIGN(net::Thrift stored, metastore.get(name));
    if (!stored) return metastore.create(name, mirror);
    TRY_ASSIGN(const bool is_due, is_outdated(name, Metastore::parameters_of(stored), mirror));
    return is_due ? metastore.alter(name, mirror, std::move(stored)) : Result<void>();
  }

  Result<void> remove(const TableName& name) override {
    TRY_ASSIGN(Metastore metastore, Metastore::connect(connection_));
    return metastore.drop(name);
  }

  Result<void> remove_mirror(const TableName& name, TableFormat format, const iceberg::TableMetadata& table) override {
    TRY_ASSIGN(Metastore metastore, Metastore::connect(connection_));
    TRY_ASSIGN(const net::Thrift stored, metastore.get(name));
    const bool is_own = stored && is_entry_of(Metastore::parameters_of(stored), HiveTable::of_mirror(table, format));
    return is_own ? metastore.drop(name) : Result<void>();
  }

 private:
  HiveConnection connection_;
};

}  // namespace

std::unique_ptr<table::Directory> make_hive_directory(const HiveConnection& connection) {
  return std::make_unique<HiveDirectory>(connection);
}

}  // namespace freshet::catalog
