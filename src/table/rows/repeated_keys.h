#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/schema/schema.h"
#include "storage/store.h"
#include "table/iceberg/metadata.h"

namespace freshet::table {

// Counts the live rows whose key an earlier row has too. It reads the key's columns from the data files, once for
// every 16 million rows, so that it needs no more than 256 MiB.
Result<std::int64_t> count_repeated_keys(storage::Store& store, const iceberg::Snapshot* snapshot,
                                         const Schema& columns, const std::vector<std::string>& key);

}  // namespace freshet::table
