#pragma once

#include <duckdb.h>

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/units.h"
#include "model/schema/schema.h"

namespace freshet::sql {

// DuckDB's handles are released through a pointer to them.
template <class T, auto Release>
class Owned {
 public:
  Owned() = default;
  explicit Owned(T handle) : handle_(handle) {}
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() { Release(&handle_); }

  [[nodiscard]] T get() const { return handle_; }
  T* address() { return &handle_; }

 private:
  T handle_{};
};

using Statement = Owned<duckdb_prepared_statement, duckdb_destroy_prepare>;
using QueryResult = Owned<duckdb_result, duckdb_destroy_result>;
using Chunk = Owned<duckdb_data_chunk, duckdb_destroy_data_chunk>;

using TextRow = std::vector<std::optional<std::string>>;

// DuckDB in memory, in UTC, with no extensions but those built in.
class Database {
 public:
  enum class Use : std::uint8_t {
    flow,       // One thread, and no files or network; SQL cannot change that.
    aggregate,  // The same, with all the memory that its worker has.
    query,      // For a user's queries over the tables: files, and all the machine's threads.
  };

  // What is too large for `memory` goes to files in `folder`.
  struct Spilling {
    Bytes memory = 0;
    std::string folder;
  };

  static Result<std::unique_ptr<Database>> open(Use use, const std::optional<Spilling>& spilling = std::nullopt);
  // Replaces the connection, and so forgets what its statements have set, such as the seed of random(). Fails if DuckDB
  // has met a fatal error, after which it runs nothing more.
  [[nodiscard]] Result<void> reconnect();

  [[nodiscard]] Result<Statement> prepare(const std::string& sql) const;
  // The values of a query whose columns are all VARCHAR.
  [[nodiscard]] Result<std::vector<TextRow>> rows(const std::string& sql) const;
  [[nodiscard]] Result<void> run(const std::string& sql) const;
  [[nodiscard]] duckdb_database handle() const { return database_.get(); }
  [[nodiscard]] duckdb_connection connection() const { return connection_.get(); }

 private:
  Database() = default;

  Owned<duckdb_database, duckdb_close> database_;
  Owned<duckdb_connection, duckdb_disconnect> connection_;
};

// A failure that the data caused is Fault::invalid.
Result<QueryResult> execute(const Statement& statement);
// The rows are made as they are fetched. After the last, `stream_ending` tells whether that was all.
Result<QueryResult> execute_as_stream(const Statement& statement);
Result<void> stream_ending(QueryResult result);
// Fetches the rows of a result whose columns are all VARCHAR.
void for_each_text_row(const QueryResult& result, const std::function<void(TextRow)>& visit);

// The names of all DuckDB's aggregate functions. They are asked for once, and last as long as the process.
Result<const std::set<std::string>*> aggregate_names(Database& database);

// DuckDB's message as one line, without the kind of error and without its echo of SQL that the user did not write.
std::string short_message(std::string_view message);

// The field's type, as DuckDB spells it.
std::string sql_type(const Field& field);

}  // namespace freshet::sql
