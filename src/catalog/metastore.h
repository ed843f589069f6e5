#pragma once

#include "catalog/hive_table.h"
#include "model/definition/connection.h"
#include "net/thrift.h"

namespace freshet::catalog {

// One connection to a Hive Metastore, with the calls that Freshet makes. The numbers are hive_metastore.thrift's.
class Metastore {
 public:
  static Result<Metastore> connect(const HiveConnection& connection);

  Result<std::vector<TableName>> names();
  // Of type none if there is no such table.
  Result<net::Thrift> get(const TableName& name);
  static HiveTable::Parameters parameters_of(const net::Thrift& table);

  // Makes the table's database too, if need be. It is a conflict if the name is taken.
  Result<void> create(const TableName& name, const HiveTable& table);
  // What others have set on `stored` stays. Since Hive 2.3.10 and 4.0, it is a conflict if its location has changed.
  Result<void> alter(const TableName& name, const HiveTable& table, net::Thrift stored);
  // Does nothing if the table is not there. Its files stay.
  Result<void> drop(const TableName& name);

  // The exclusive lock that Iceberg's writers take. Returns its id.
  Result<std::int64_t> lock(const TableName& name);
  // Fails if the lock has been taken away.
  Result<void> heartbeat(std::int64_t lock);
  void unlock(std::int64_t lock);

 private:
  explicit Metastore(std::unique_ptr<net::ThriftClient> client) : client_(std::move(client)) {}

  // Any exception but the `expected` one is a failure.
  Result<net::Thrift> call(const std::string& method, const std::vector<net::Thrift>& arguments,
                           std::int16_t expected = 0);
  Result<void> release_abandoned(const TableName& name, std::int64_t own);

  std::unique_ptr<net::ThriftClient> client_;
};

}  // namespace freshet::catalog
