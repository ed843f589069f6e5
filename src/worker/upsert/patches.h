// Rows that arrived without some values, because the database did not send what had not changed.
#pragma once

#include <map>

#include "table/rows/table_writer.h"
#include "worker/upsert/change_reader.h"

namespace freshet::worker {

struct Patch {
  RowPlace row;
  std::map<int, RowPlace> donors;  // By the index of a column: the earlier row of the key that has its value.
};

// Writes each row with its donors' values, in bounded memory. `files` are those that the places are in.
Result<void> write_patched(storage::Store& store, const Schema& schema, const std::vector<const DataFile*>& files,
                           const std::vector<Patch>& patches, table::TableWriter& writer);

}  // namespace freshet::worker
