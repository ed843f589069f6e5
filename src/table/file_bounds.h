// Bounds of files whose manifest has none. Spark writes bounds only for a table's first 100 columns, for example.
#pragma once

#include <vector>

#include "model/schema/data_file.h"
#include "model/schema/schema.h"
#include "storage/store.h"

namespace freshet::table {

// Gives each file that lacks them the bounds and the count of nulls of an integer, date or timestamp column. They come
// from the file's footer, or else from its rows. What was read from a file is remembered. Safe to call from any thread.
Result<void> add_missing_bounds(storage::Store& store, std::vector<LiveFile>& files, const Schema& schema,
                                int field_id);

}  // namespace freshet::table
