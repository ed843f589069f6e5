// MySQL as a source. See connectors/database/database.h.
#pragma once

#include <memory>
#include <string>

#include "connectors/database/database.h"

namespace freshet::connectors::mysql {

// `replica` tells the family from the server's other replicas.
std::unique_ptr<DatabaseLog> open_binlog(std::string url, DatabaseOptions options, std::string family,
                                         std::string replica);

Result<std::unique_ptr<TableSession>> open_tables(const std::string& url, DatabaseOptions options);

}  // namespace freshet::connectors::mysql
