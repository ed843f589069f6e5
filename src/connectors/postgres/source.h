// PostgreSQL as a source. See connectors/database/database.h.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/database/database.h"

namespace freshet::connectors::postgres {

std::unique_ptr<DatabaseLog> open_slot(std::string url, DatabaseOptions options, std::string family,
                                       const LogPosition& names);
// Drops the slot, and the publication unless the user made it. Returns a line for each thing that it dropped.
Result<std::vector<std::string>> drop_slot(const std::string& url, const DatabaseOptions& options,
                                           const LogPosition& names);

Result<std::unique_ptr<TableSession>> open_tables(const std::string& url, DatabaseOptions options);

}  // namespace freshet::connectors::postgres
