#include "table/parquet/batch_size.h"

#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/size_statistics.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/units.h"

namespace freshet::table {
namespace {

constexpr std::int64_t kMostBatchRows = 8192;
constexpr Bytes kUsualBatchSize = 8 * kMiB;
constexpr Bytes kLargestBatchSize = 32 * kMiB;

// What the chunk's strings add up to, if its writer has said so.
std::optional<Bytes> unencoded_size(const parquet::ColumnChunkMetaData& chunk) {
  const auto statistics = chunk.size_statistics();
  return statistics ? statistics->unencoded_byte_array_data_bytes : std::nullopt;
}

// The page has each value after its length, in four bytes.
Bytes longest_entry(const parquet::Page& dictionary) {
  std::uint32_t longest = 0;
  for (Bytes at = 0; at + 4 <= dictionary.size();) {
    std::uint32_t length = 0;
    std::memcpy(&length, dictionary.data() + at, sizeof length);
    longest = std::max(longest, length);
    at += Bytes{4} + length;
  }
  return longest;
}

}  // namespace

std::int64_t batch_rows(const parquet::FileMetaData& footer) {
  std::int64_t rows = kMostBatchRows;
  for (int index = 0; index < footer.num_row_groups(); ++index) {
    const auto group = footer.RowGroup(index);
    rows = std::clamp<std::int64_t>(kUsualBatchSize * group->num_rows() / (group->total_byte_size() + 1), 1, rows);
  }
  return rows;
}

arrow::Status limit_by_dictionaries(parquet::ParquetFileReader& file, std::int64_t& rows) try {
  for (int index = 0; index < file.metadata()->num_row_groups(); ++index) {
    const auto group = file.RowGroup(index);
    const std::int64_t group_rows = std::max<std::int64_t>(1, group->metadata()->num_rows());
    Bytes largest_row = 1;
    for (int column = 0; column < group->metadata()->num_columns(); ++column) {
      const auto chunk = group->metadata()->ColumnChunk(column);
      if (chunk->type() != parquet::Type::BYTE_ARRAY) continue;
      const std::int64_t per_row = std::clamp<std::int64_t>(chunk->num_values() / group_rows, 1, kMiB);
      // Reading the dictionary costs a request, so it is skipped where the footer shows that the values are small.
      const std::optional<Bytes> whole = unencoded_size(*chunk);
      if (whole.value_or(kLargestBatchSize) < kLargestBatchSize ||
          chunk->total_uncompressed_size() < kLargestBatchSize / (kMostBatchRows * per_row))
        continue;
      const auto pages = group->GetColumnPageReader(column);
      const auto first = pages->NextPage();
      const bool is_dictionary = first && first->type() == parquet::PageType::DICTIONARY_PAGE;
      largest_row += std::max(whole.value_or(0) / group_rows, is_dictionary ? longest_entry(*first) * per_row : 0);
    }
    rows = std::clamp<std::int64_t>(kLargestBatchSize / largest_row, 1, rows);
  }
  return arrow::Status::OK();
} catch (const parquet::ParquetException& error) {
  return arrow::Status::IOError(error.what());
}

}  // namespace freshet::table
