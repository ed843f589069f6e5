// How many rows of a Parquet file may be read at a time, for a batch to stay within some megabytes.
#pragma once

#include <arrow/status.h>

#include <cstdint>

namespace parquet {
class FileMetaData;
class ParquetFileReader;
}  // namespace parquet

namespace freshet::table {

// The rows in a batch, judged by the row group whose average row is largest.
std::int64_t batch_rows(const parquet::FileMetaData& footer);

// Lowers `rows` so that a batch fits even if every row has the longest value of each dictionary.
arrow::Status limit_by_dictionaries(parquet::ParquetFileReader& file, std::int64_t& rows);

}  // namespace freshet::table
