#pragma once

#include <memory>
#include <string>
#include <vector>

#include "table/parquet/writer.h"

namespace freshet::table {

// Like ParquetWriter::create(), for any table's schema. Freshet's own encoder does not know `uuid`, `time` and `fixed`
// columns, so Arrow's slower encoder writes the files of a table that has one, without Bloom filters.
Result<std::unique_ptr<ParquetWriter>> create_data_file(storage::Store& store, const std::string& path,
                                                        const Schema& schema, Bytes row_group_size,
                                                        std::vector<int> key_ids, bool is_short_lived);

}  // namespace freshet::table
