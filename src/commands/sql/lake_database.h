#pragma once

#include <memory>
#include <string_view>

#include "lake/lake.h"
#include "sql/database.h"

namespace freshet::commands {

// DuckDB with a view, `namespace.table`, of the current snapshot of each table that `sql` could mean,
// or of the snapshot that `at` names. `namespace."table@WHEN"` is one table at another time.
// With `is_confined`, it can read no file but those tables' own, and has only a share of the machine.
Result<std::unique_ptr<sql::Database>> open_lake_database(const lake::Lake& lake, std::string_view sql,
                                                          const std::string& at = "", bool is_confined = false);

}  // namespace freshet::commands
