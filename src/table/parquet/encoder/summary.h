// What a column chunk's values tell a reader that wants to skip them: bounds, NaN counts and a Bloom filter.
#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace parquet {
class ColumnDescriptor;
class EncodedStatistics;
}  // namespace parquet

namespace freshet::table::encoder {

// Widens `bounds` to take in `other`.
void merge_bounds(parquet::EncodedStatistics& bounds, const parquet::ColumnDescriptor& column,
                  const parquet::EncodedStatistics& other);

// Replaces long text and binary bounds with short ones that still hold, so that the page index stays small.
void shorten_bounds(parquet::EncodedStatistics& bounds, const parquet::ColumnDescriptor& column);

bool is_floating(const parquet::ColumnDescriptor& column);
// `plain` holds values of the column in the plain encoding.
std::int64_t count_nans(const parquet::ColumnDescriptor& column, std::string_view plain);

// Keeps the hashes of a chunk's values until the chunk ends, because their number decides the filter's size.
class BloomFilterBuilder {
 public:
  // Booleans get no filter, having only two values. Nor do floats: equal ones can differ in their bytes (0.0 and -0.0).
  static bool suits(const parquet::ColumnDescriptor& column);

  void add(const parquet::ColumnDescriptor& column, std::string_view plain);
  [[nodiscard]] std::size_t memory() const { return hashes_.size() * sizeof(std::uint64_t); }
  void write(arrow::io::OutputStream& file) const;

 private:
  std::vector<std::uint64_t> hashes_;
};

}  // namespace freshet::table::encoder
