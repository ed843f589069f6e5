#include "catalog/metastore.h"

#include <thread>
#include "base/text.h"
#include "table/directory.h"

namespace freshet::catalog {

namespace {

constexpr const char* kAgent = "freshet";
constexpr std::chrono::seconds kLockWait{30};

namespace table_field {
constexpr std::int16_t kName = 1, kDatabase = 2, kOwner = 3, kStorage = 7, kPartitionKeys = 8, kParameters = 9,
                       kType = 12;
}
namespace storage_field {
constexpr std::int16_t kColumns = 1, kLocation = 2, kInputFormat = 3, kOutputFormat = 4, kSerde = 7;
}

net::Thrift database_and_table(const TableName& name) {
  return net::Thrift::structure({{1, net::Thrift::string(name.space)}, {2, net::Thrift::string(name.name)}});
}

// A column that is stored under the same name keeps its comment.
net::Thrift columns_of(const HiveTable& table, const net::Thrift& stored_columns) {
  constexpr std::int16_t kColumnName = 1;
  constexpr std::int16_t kColumnType = 2;
  std::map<std::string, net::Thrift> stored;
  for (const net::Thrift& column : stored_columns.items)
    stored.try_emplace(fold_case(column[kColumnName].words), column);
  std::vector<net::Thrift> columns;
  columns.reserve(table.columns.size());
  for (const auto& [name, type] : table.columns) {
    net::Thrift& column = columns.emplace_back(stored.contains(name) ? stored.at(name) : net::Thrift::structure({}));
    column.set(kColumnName, net::Thrift::string(name));
    column.set(kColumnType, net::Thrift::string(type));
  }
  return net::Thrift::structures(std::move(columns));
}

net::Thrift with_table(net::Thrift stored, const HiveTable& table) {
  net::Thrift storage = stored[table_field::kStorage];
  storage.set(storage_field::kColumns, columns_of(table, storage[storage_field::kColumns]));
  if (!storage[storage_field::kLocation]) {
    storage.set(storage_field::kLocation, net::Thrift::string(table.location));
    storage.set(storage_field::kInputFormat, net::Thrift::string(table.input_format));
    storage.set(storage_field::kOutputFormat, net::Thrift::string(table.output_format));
    storage.set(storage_field::kSerde, net::Thrift::structure({{2, net::Thrift::string(table.serde)},
                                                               {3, net::Thrift::strings(table.serde_parameters)}}));
  }
  HiveTable::Parameters parameters = table.parameters;
  parameters.merge(Metastore::parameters_of(stored));
  stored.set(table_field::kStorage, std::move(storage));
  stored.set(table_field::kParameters, net::Thrift::strings(parameters));
  return stored;
}

}  // namespace

Result<Metastore> Metastore::connect(const HiveConnection& connection) {
  TRY_ASSIGN(auto client, within("the metastore", net::ThriftClient::connect(connection.host, connection.port)));
  return Metastore(std::move(client));
}

Result<net::Thrift> Metastore::call(const std::string& method, const std::vector<net::Thrift>& arguments,
                                    std::int16_t expected) {
  TRY_ASSIGN(net::Thrift answer, within("the metastore", client_->call(method, arguments)));
  if (answer.ids.empty() || answer.ids[0] == 0 || answer.ids[0] == expected) return answer;
  return fail(Fault::transient, "the metastore refused {}: {}", method, excerpt(answer.items[0][1].words, 300));
}

Result<std::vector<TableName>> Metastore::names() {
  std::vector<TableName> found;
  TRY_ASSIGN(const net::Thrift databases, call("get_all_databases", {}));
  for (const net::Thrift& database : databases[0].items) {
    TRY_ASSIGN(const net::Thrift tables, call("get_all_tables", {database}));
    for (const net::Thrift& table : tables[0].items) found.push_back({database.words, table.words});
  }
  return found;
}

Result<net::Thrift> Metastore::get(const TableName& name) {
  constexpr std::int16_t kNoSuchObject = 2;
  TRY_ASSIGN(const net::Thrift answer, call("get_table_req", {database_and_table(name)}, kNoSuchObject));
  return answer[0][1];
}

HiveTable::Parameters Metastore::parameters_of(const net::Thrift& table) {
  return table[table_field::kParameters].as_strings();
}

Result<void> Metastore::create(const TableName& name, const HiveTable& table) {
  constexpr std::int16_t kNoSuchDatabase = 1;
  constexpr std::int16_t kAlreadyExists = 1;
  TRY_ASSIGN(const net::Thrift database, call("get_database", {net::Thrift::string(name.space)}, kNoSuchDatabase));
  if (!database[0])
    TRY(call("create_database",
             {net::Thrift::structure({{1, net::Thrift::string(name.space)}, {4, net::Thrift::strings({})}})},
             kAlreadyExists));
  const net::Thrift blank = net::Thrift::structure({{table_field::kName, net::Thrift::string(name.name)},
                                                    {table_field::kDatabase, net::Thrift::string(name.space)},
                                                    {table_field::kOwner, net::Thrift::string(kAgent)},
                                                    {table_field::kPartitionKeys, net::Thrift::structures({})},
                                                    {table_field::kType, net::Thrift::string("EXTERNAL_TABLE")}});
  const auto answer = call("create_table", {with_table(blank, table)}, kAlreadyExists);
  if (!answer) return fail(Fault::outcome_unknown, "{}", answer.error().message);
  return (*answer)[kAlreadyExists] ? table::came_second(name) : Result<void>();
}

Result<void> Metastore::alter(const TableName& name, const HiveTable& table, net::Thrift stored) {
  HiveTable::Parameters context{{"DO_NOT_UPDATE_STATS", "true"}};
  if (const std::string from = iceberg::property(parameters_of(stored), kMetadataLocationKey); !from.empty()) {
    context.insert({{"expected_parameter_key", kMetadataLocationKey}, {"expected_parameter_value", from}});
  }
  // The metastore compares columns by position, so a new one would look like a change of type. Not every version
  // takes this setting.
  std::ignore = call("setMetaConf", {net::Thrift::string("hive.metastore.disallow.incompatible.col.type.changes"),
                                     net::Thrift::string("false")});
  const auto answer =
      call("alter_table_with_environment_context",
           {net::Thrift::string(name.space), net::Thrift::string(name.name), with_table(std::move(stored), table),
            net::Thrift::structure({{1, net::Thrift::strings(context)}})});
  if (answer) return {};
  if (answer.error().message.contains("The table has been modified")) return table::came_second(name);
  return fail(Fault::outcome_unknown, "{}", answer.error().message);
}

// The third argument, `deleteData`, is false when it is left out.
Result<void> Metastore::drop(const TableName& name) {
  constexpr std::int16_t kNoSuchObject = 1;
  TRY(call("drop_table", {net::Thrift::string(name.space), net::Thrift::string(name.name)}, kNoSuchObject));
  return {};
}

Result<std::int64_t> Metastore::lock(const TableName& name) {
  constexpr std::int32_t kExclusive = 3;
  constexpr std::int32_t kOfTable = 2;
  constexpr std::int64_t kAcquired = 1;
  const net::Thrift component = net::Thrift::structure({{1, net::Thrift::i32(kExclusive)},
                                                        {2, net::Thrift::i32(kOfTable)},
                                                        {3, net::Thrift::string(name.space)},
                                                        {4, net::Thrift::string(name.name)}});
  const net::Thrift agent = net::Thrift::string(kAgent);
  auto answer =
      call("lock",
           {net::Thrift::structure({{1, net::Thrift::structures({component})}, {3, agent}, {4, agent}, {5, agent}})});
  TRY(answer);
  const std::int64_t id = (*answer)[0][1].number;
  const auto deadline = std::chrono::steady_clock::now() + kLockWait;
  for (Duration pause{50}; answer && std::chrono::steady_clock::now() < deadline;
       pause = std::min(2 * pause, Duration(1000))) {
    if ((*answer)[0][2].number == kAcquired) return id;
    std::this_thread::sleep_for(pause);
    answer = release_abandoned(name, id).and_then(
        [&] { return call("check_lock", {net::Thrift::structure({{1, net::Thrift::i64(id)}})}); });
  }
  unlock(id);
  TRY(answer);
  return fail(Fault::transient, "another writer has held the metastore's lock on {} for {}", name.full(),
              format_duration(kLockWait));
}

// A table has one flow, so an earlier lock of Freshet's is one that a crash left. The metastore would keep it for
// minutes.
Result<void> Metastore::release_abandoned(const TableName& name, std::int64_t own) {
  constexpr std::int16_t kAgentField = 13;
  TRY_ASSIGN(const net::Thrift locks, call("show_locks", {database_and_table(name)}));
  for (const net::Thrift& held : locks[0][1].items) {
    if (held[1].number < own && held[kAgentField].words == kAgent) unlock(held[1].number);
  }
  return {};
}

Result<void> Metastore::heartbeat(std::int64_t lock) {
  TRY(call("heartbeat", {net::Thrift::structure({{1, net::Thrift::i64(lock)}})}));
  return {};
}

void Metastore::unlock(std::int64_t lock) {
  std::ignore = call("unlock", {net::Thrift::structure({{1, net::Thrift::i64(lock)}})});
}

}  // namespace freshet::catalog
