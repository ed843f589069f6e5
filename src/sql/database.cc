#include "sql/database.h"

#include <algorithm>
#include <mutex>

#include "base/text.h"

namespace freshet::sql {
namespace {

Result<QueryResult> checked_result(duckdb_state state, QueryResult result) {
  if (state == DuckDBSuccess) return result;
  const duckdb_error_type type = duckdb_result_error_type(result.address());
  const Fault fault = type == DUCKDB_ERROR_OUT_OF_MEMORY                            ? Fault::exhausted
                      : type == DUCKDB_ERROR_INTERNAL || type == DUCKDB_ERROR_FATAL ? Fault::internal
                                                                                    : Fault::invalid;
  const char* message = duckdb_result_error(result.address());
  return fail(fault, "{}", message != nullptr ? message : "the statement cannot be run");
}

std::vector<TextRow> text_rows(duckdb_data_chunk chunk) {
  const idx_t width = duckdb_data_chunk_get_column_count(chunk);
  std::vector<TextRow> rows(duckdb_data_chunk_get_size(chunk), TextRow(width));
  for (idx_t column = 0; column < width; ++column) {
    duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, column);
    auto* values = static_cast<duckdb_string_t*>(duckdb_vector_get_data(vector));
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row)) continue;
      rows[row][column].emplace(duckdb_string_t_data(&values[row]), duckdb_string_t_length(values[row]));
    }
  }
  return rows;
}

}  // namespace

Result<std::unique_ptr<Database>> Database::open(Use use, const std::optional<Spilling>& spilling) {
  Owned<duckdb_config, duckdb_destroy_config> config;
  duckdb_create_config(config.address());
  duckdb_set_config(config.get(), "autoinstall_known_extensions", "false");
  duckdb_set_config(config.get(), "autoload_known_extensions", "false");
  if (use != Use::query) {
    duckdb_set_config(config.get(), "threads", "1");
    if (use == Use::flow) duckdb_set_config(config.get(), "memory_limit", "256MiB");
    if (spilling) duckdb_set_config(config.get(), "memory_limit", text("{}B", spilling->memory).c_str());
    duckdb_set_config(config.get(), "temp_directory", spilling ? spilling->folder.c_str() : "");
  }
  std::unique_ptr<Database> database(new Database);
  if (duckdb_open_ext(nullptr, database->database_.address(), config.get(), nullptr) != DuckDBSuccess ||
      duckdb_connect(database->database_.get(), database->connection_.address()) != DuckDBSuccess) {
    return fail(Fault::internal, "DuckDB cannot be started");
  }
  TRY(database->run("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"));
  // Only when access is turned off in an open database does DuckDB keep the right to its own temporary folder.
  if (use != Use::query) TRY(database->run("SET enable_external_access = false; SET lock_configuration = true"));
  return database;
}

Result<void> Database::reconnect() {
  connection_ = {};
  if (duckdb_connect(database_.get(), connection_.address()) != DuckDBSuccess)
    return fail(Fault::internal, "DuckDB refuses a connection");
  return run("SELECT 1");
}

Result<Statement> Database::prepare(const std::string& sql) const {
  Statement statement;
  if (duckdb_prepare(connection(), sql.c_str(), statement.address()) == DuckDBSuccess) return statement;
  return invalid("{}", duckdb_prepare_error(statement.get()));
}

Result<std::vector<TextRow>> Database::rows(const std::string& sql) const {
  TRY_ASSIGN(const QueryResult result, prepare(sql).and_then(execute));
  std::vector<TextRow> rows;
  for_each_text_row(result, [&](TextRow row) { rows.push_back(std::move(row)); });
  return rows;
}

Result<void> Database::run(const std::string& sql) const {
  QueryResult result;
  const duckdb_state state = duckdb_query(connection(), sql.c_str(), result.address());
  TRY(checked_result(state, std::move(result)));
  return {};
}

Result<QueryResult> execute(const Statement& statement) {
  QueryResult result;
  const duckdb_state state = duckdb_execute_prepared(statement.get(), result.address());
  return checked_result(state, std::move(result));
}

Result<QueryResult> execute_as_stream(const Statement& statement) {
  QueryResult result;
  const duckdb_state state = duckdb_execute_prepared_streaming(statement.get(), result.address());
  return checked_result(state, std::move(result));
}

Result<void> stream_ending(QueryResult result) {
  const duckdb_state state = duckdb_result_error(result.address()) == nullptr ? DuckDBSuccess : DuckDBError;
  TRY(checked_result(state, std::move(result)));
  return {};
}

void for_each_text_row(const QueryResult& result, const std::function<void(TextRow)>& visit) {
  for (Chunk chunk(duckdb_fetch_chunk(result.get())); chunk.get() != nullptr;
       chunk = Chunk(duckdb_fetch_chunk(result.get()))) {
    for (TextRow& row : text_rows(chunk.get())) visit(std::move(row));
  }
}

Result<const std::set<std::string>*> aggregate_names(Database& database) {
  static std::mutex mutex;
  static std::set<std::string> names;
  const std::scoped_lock lock(mutex);
  if (names.empty()) {
    TRY_ASSIGN(const std::vector<TextRow> rows,
               database.rows("SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"));
    for (const TextRow& row : rows) names.insert(row[0].value_or(""));
  }
  return &names;
}

std::string short_message(std::string_view message) {
  message = message.substr(0, std::min(message.find("\n\nLINE "), message.find("\n\tCandidate")));
  if (const std::size_t kind = message.find(" Error: "); kind < message.find_first_of(":\n"))
    message.remove_prefix(kind + 8);
  std::vector<std::string> lines = split(message, '\n');
  std::erase(lines, "");
  return as_utf8(join(lines, " "));
}

std::string sql_type(const Field& field) {
  std::vector<std::string> inner;
  inner.reserve(field.children.size());
  for (const Field& child : field.children) {
    inner.push_back((field.kind == Kind::structure ? sql_name(child.name) + " " : "") + sql_type(child));
  }
  switch (field.kind) {
    case Kind::int64: return "bigint";
    case Kind::string: return "varchar";
    case Kind::binary: return "blob";
    case Kind::structure: return text("struct({})", join(inner, ", "));
    case Kind::list: return inner[0] + "[]";
    case Kind::map: return text("map({})", join(inner, ", "));
    default: return type_name(field);
  }
}

}  // namespace freshet::sql
