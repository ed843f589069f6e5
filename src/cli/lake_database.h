#pragma once

#include <memory>
#include <string_view>

#include "control/control_database.h"
#include "flow/lake.h"
#include "sql/database.h"

namespace freshet::cli {

// DuckDB with a view, `namespace.table`, of the current snapshot of each table that `sql` could mean,
// or of the snapshot that `at` names. `namespace."table@WHEN"` is one table at another time.
Result<std::unique_ptr<sql::Database>> open_lake_database(const Lake& lake, std::string_view sql,
                                                          const std::string& at = "", bool is_confined = false);

enum class RowFormat : std::uint8_t { table, csv, jsonl, grid };  // The last is the API's one JSON document.

struct QueryScope {
  std::string at;
  const ControlDatabase* control = nullptr;  // For the `system` tables.
  bool is_confined = false;                  // To the tables' own files, and to a share of the machine.
};

// Runs one statement and prints its rows.
Result<void> print_query(const Lake& lake, std::string_view sql, RowFormat format, const QueryScope& scope = {});

}  // namespace freshet::cli
