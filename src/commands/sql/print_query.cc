#include "commands/sql/print_query.h"

#include <algorithm>
#include <ranges>

#include "base/handle.h"
#include "base/text.h"
#include "codec/csv/text.h"
#include "commands/output/output.h"
#include "commands/sql/lake_database.h"
#include "commands/sql/system_tables.h"

namespace freshet::commands {
namespace {

constexpr std::int64_t kMostShown = 1000;

struct Column {
  std::string name;
  duckdb_type type;
  std::string type_name;
};

bool is_exact_number(duckdb_type type) {
  return (type >= DUCKDB_TYPE_TINYINT && type <= DUCKDB_TYPE_UBIGINT) || type == DUCKDB_TYPE_HUGEINT ||
         type == DUCKDB_TYPE_UHUGEINT || type == DUCKDB_TYPE_DECIMAL;
}

// The SQL for one column's text.
std::string cell_sql(const std::string& column, duckdb_type type, RowFormat format) {
  // A quarantined payload is bytes, but nearly always readable ones.
  const std::string value =
      type == DUCKDB_TYPE_BLOB ? text("coalesce(try(decode({0})), {0}::VARCHAR)", column) : column;
  if (format != RowFormat::jsonl || is_exact_number(type)) return value + "::VARCHAR";
  if (type == DUCKDB_TYPE_FLOAT || type == DUCKDB_TYPE_DOUBLE) {
    return text("CASE WHEN isfinite({0}) THEN {0}::VARCHAR ELSE '\"' || to_json({0})::VARCHAR || '\"' END", column);
  }
  return text("to_json({})::VARCHAR", value);
}

class RowPrinter {
 public:
  RowPrinter(std::vector<Column> columns, RowFormat format) : columns_(std::move(columns)), format_(format) {
    std::vector<std::string> header;
    header.reserve(columns_.size());
    for (const Column& column : columns_)
      header.push_back(format == RowFormat::csv ? codec::csv_text(column.name, true) : column.name);
    if (format == RowFormat::csv) print_line(join(header, ","));
    table_.push_back(std::move(header));
  }

  void add(const sql::TextRow& row) {
    if (format_ == RowFormat::grid) {
      if (++count_ <= kMostShown) grid_.push_back(Json::array_of(row));
      return;
    }
    std::vector<std::string> cells;
    std::vector<Json::Member> members;
    for (std::size_t index = 0; index < row.size(); ++index) {
      const auto& [name, type, type_name] = columns_[index];
      if (format_ == RowFormat::jsonl) members.push_back({name, Json::raw(row[index].value_or("null"))});
      if (format_ == RowFormat::csv)
        cells.push_back(codec::csv_text(row[index], type == DUCKDB_TYPE_VARCHAR || type == DUCKDB_TYPE_BLOB));
      if (format_ == RowFormat::table) cells.push_back(row[index].value_or("NULL"));
    }
    if (format_ != RowFormat::table)
      return print_line(format_ == RowFormat::csv ? join(cells, ",") : Json::object(members).text());
    if (++count_ <= kMostShown) table_.push_back(std::move(cells));
  }

  void finish() const {
    if (format_ == RowFormat::grid) {
      const auto column_json = [](const Column& column) {
        return Json::object({{"name", column.name}, {"type", column.type_name}});
      };
      print_line(Json::object({{"columns", Json::array_of(columns_, column_json)},
                               {"rows", Json::array(grid_)},
                               {"truncated", count_ > kMostShown}})
                     .text());
    }
    if (format_ != RowFormat::table) return;
    print_table(table_);
    if (count_ > kMostShown)
      print_line(text("... {} more; --format csv or jsonl prints all", with_commas(count_ - kMostShown)));
  }

 private:
  std::vector<Column> columns_;
  RowFormat format_;
  std::vector<std::vector<std::string>> table_;
  std::vector<Json> grid_;
  std::int64_t count_ = 0;
};

std::vector<Column> columns_of(const sql::Statement& statement) {
  std::vector<Column> columns;
  for (idx_t index = 0; index < duckdb_prepared_statement_column_count(statement.get()); ++index) {
    const Handle<char, duckdb_free> name(
        const_cast<char*>(duckdb_prepared_statement_column_name(statement.get(), index)));
    columns.push_back({name.get(), duckdb_prepared_statement_column_type(statement.get(), index)});
  }
  return columns;
}

}  // namespace

Result<void> print_query(const lake::Lake& lake, std::string_view sql, RowFormat format, const QueryScope& scope) {
  const std::string statement(sql.substr(0, sql.find_last_not_of("; \t\r\n") + 1));
  TRY_ASSIGN(const auto database, open_lake_database(lake, statement, scope.at, scope.is_confined));
  if (scope.control != nullptr) TRY(add_system_tables(*database, *scope.control, statement));
  TRY_ASSIGN(const sql::Statement as_written, database->prepare(statement));
  const duckdb_statement_type kind = duckdb_prepared_statement_type(as_written.get());
  if (scope.is_confined && kind != DUCKDB_STATEMENT_TYPE_SELECT)
    return invalid("a server runs only SELECT, DESCRIBE, SHOW and SUMMARIZE");
  if (kind == DUCKDB_STATEMENT_TYPE_COPY) return database->run(statement);
  if (kind != DUCKDB_STATEMENT_TYPE_SELECT)
    return invalid("only SELECT, DESCRIBE, SHOW, SUMMARIZE and COPY can be run; flows write the tables");

  std::vector<Column> columns = columns_of(as_written);
  if (format == RowFormat::grid) {
    TRY_ASSIGN(const auto types,
               database->rows(text("SELECT column_type FROM (DESCRIBE SELECT * FROM ({}\n))", statement)));
    for (auto [column, type] : std::views::zip(columns, types)) column.type_name = type[0].value_or("");
  }
  std::vector<std::string> cells;
  cells.reserve(columns.size());
  for (const Column& column : columns) cells.push_back(cell_sql(text("#{}", cells.size() + 1), column.type, format));
  const std::string limit = format == RowFormat::grid ? text(" LIMIT {}", kMostShown + 1) : "";
  TRY_ASSIGN(
      const auto result,
      database->prepare(text("SELECT {} FROM ({}\n){}", join(cells, ", "), statement, limit)).and_then(sql::execute));
  RowPrinter printer(columns, format);
  sql::for_each_text_row(result, [&](const sql::TextRow& row) { printer.add(row); });
  printer.finish();
  return {};
}

}  // namespace freshet::commands
