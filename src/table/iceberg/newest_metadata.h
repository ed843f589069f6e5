#pragma once

#include "storage/store.h"

namespace freshet::table::iceberg {

// The path of the last metadata file in a table's folder, for when no catalog says; empty if there is none. The
// highest version counts, because other engines write no hint. Two files of one version mean that a commit
// never landed; then the hinted file wins, or else the later one.
Result<std::string> newest_metadata(storage::Store& store, const std::string& location);

}  // namespace freshet::table::iceberg
