#pragma once

#include <arrow/util/compression.h>
#include <zstd.h>

namespace freshet::table {

// How the pages of a table's Parquet files are compressed: with Zstandard at level 1, and with Zstandard's own
// checksum. Many readers ignore a page's CRC, among them DuckDB, on which `freshet query` runs. Their decompressor
// checks this one.
constexpr int kPageCompressionLevel = 1;

// The same settings, for a file that Arrow's writer encodes.
inline arrow::util::ZstdCodecOptions page_compression() {
  arrow::util::ZstdCodecOptions options;
  options.compression_level = kPageCompressionLevel;
  options.compression_context_params = {{ZSTD_c_checksumFlag, 1}};
  return options;
}

}  // namespace freshet::table
