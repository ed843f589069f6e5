#include "base/sqlite.h"

#include <sqlite3.h>

#include <filesystem>

#include "base/handle.h"
#include "base/idle_connections.h"
#include "base/text.h"

namespace freshet {
namespace {

std::unexpected<Error> failure(sqlite3* database) { return fail(Fault::transient, "{}", sqlite3_errmsg(database)); }

Result<Sqlite::Rows> run(sqlite3* database, const std::string& sql, const std::vector<std::string>& parameters) {
  Handle<sqlite3_stmt, sqlite3_finalize> statement;
  if (sqlite3_prepare_v2(database, sql.c_str(), -1, std::out_ptr(statement), nullptr) != SQLITE_OK) {
    return failure(database);
  }
  int index = 0;
  for (const std::string& parameter : parameters)
    sqlite3_bind_text64(statement.get(), ++index, parameter.data(), parameter.size(), SQLITE_STATIC, SQLITE_UTF8);

  Sqlite::Rows result;
  int step = sqlite3_step(statement.get());
  for (; step == SQLITE_ROW; step = sqlite3_step(statement.get())) {
    Sqlite::Row& row = result.rows.emplace_back(sqlite3_column_count(statement.get()));
    for (int column = 0; column < std::ssize(row); ++column) {
      if (const auto* value = sqlite3_column_text(statement.get(), column)) {
        row[column] = reinterpret_cast<const char*>(value);
      }
    }
  }
  if (step != SQLITE_DONE) return failure(database);
  result.changed = sqlite3_changes64(database);
  return result;
}

Result<Sqlite::Rows> run_all(sqlite3* database, const std::string& script) {
  if (sqlite3_exec(database, text("BEGIN IMMEDIATE; {} COMMIT", script).c_str(), nullptr, nullptr, nullptr) !=
      SQLITE_OK)
    return failure(database);
  return {};
}

// SQLite compares the file's inode with the one that it opened.
bool has_moved(sqlite3* database) {
  int moved = 0;
  return sqlite3_file_control(database, "main", SQLITE_FCNTL_HAS_MOVED, &moved) != SQLITE_OK || moved != 0;
}

}  // namespace

struct Sqlite::Connection : Handle<sqlite3, sqlite3_close> {};
struct Sqlite::Idle : IdleConnections<Connection> {};

Sqlite::Sqlite(std::string path, std::string setup, int version)
    : path_(std::move(path)), setup_(std::move(setup)), version_(version), idle_(std::make_shared<Idle>()) {}

Result<Sqlite::Rows> Sqlite::read(const std::string& sql, const std::vector<std::string>& parameters) const {
  std::error_code error;
  if (!std::filesystem::exists(path_, error) && !error) return Rows{};
  return write(sql, parameters);
}

Result<Sqlite::Rows> Sqlite::write(const std::string& sql, const std::vector<std::string>& parameters) const {
  return use([&](sqlite3* database) { return run(database, sql, parameters); });
}

Result<void> Sqlite::write_all(const std::string& script) const {
  TRY(use([&](sqlite3* database) { return run_all(database, script); }));
  return {};
}

Result<Sqlite::Rows> Sqlite::use(const std::function<Result<Rows>(sqlite3*)>& action) const {
  std::optional<Connection> database = idle_->take();
  if (!database || has_moved(database->get())) {
    TRY_ASSIGN(database, connect());
  }
  auto rows = within(path_, action(database->get()));
  if (rows) idle_->put_back(*std::move(database));
  return rows;
}

Result<Sqlite::Connection> Sqlite::connect() const {
  constexpr int kBusyMillis = 30'000;
  Connection database;
  const int opened = sqlite3_open(path_.c_str(), std::out_ptr<sqlite3*>(database));
  if (opened != SQLITE_OK) return fail(Fault::transient, "{}: {}", path_, sqlite3_errstr(opened));
  sqlite3_busy_timeout(database.get(), kBusyMillis);
  // A commit is the deletion of its journal, which by default is not synced: a power cut could undo it.
  TRY(within(path_, run(database.get(), "PRAGMA synchronous = EXTRA", {})));

  TRY_ASSIGN(const Rows stored, within(path_, run(database.get(), "PRAGMA user_version", {})));
  const int version = parse_number<int>(stored.rows.at(0).at(0).value_or("")).value_or(0);
  if (version > version_) return invalid("{} was written by a newer Freshet; upgrade this one", path_);
  if (version < version_)
    TRY(within(path_, run_all(database.get(), text("{}; PRAGMA user_version = {};", setup_, version_))));
  return database;
}

}  // namespace freshet
