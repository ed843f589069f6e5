#pragma once

#include <functional>
#include <string>
#include <vector>

#include "table/rows/sort_keys.h"
#include "table/rows/spill.h"

namespace freshet::table {

// Sorts any number of rows in bounded memory: it cuts them into ranges by a sample of their keys, and sorts each
// range alone. Equal rows keep their order.
class Sorter {
 public:
  using Consume = std::function<Result<void>(const codec::BatchPtr& rows)>;

  Sorter(Schema schema, std::vector<std::string> columns, Bytes range_size = 32 * kMiB)
      : schema_(std::move(schema)), columns_(std::move(columns)), range_size_(range_size) {}

  Result<void> add(const codec::BatchPtr& rows);
  Result<void> drain(const Consume& consume);

 private:
  // A key with its row's number, which lets a range end among equal keys.
  using Sample = std::pair<std::string, std::int64_t>;

  Result<void> split_into_ranges(Spill& ranges);
  [[nodiscard]] Result<void> sort(const std::vector<codec::BatchPtr>& pieces, const Consume& consume) const;

  Schema schema_;
  std::vector<std::string> columns_;
  Bytes range_size_;
  Spill unsorted_;
  std::int64_t rows_ = 0;
  double unsampled_bytes_ = 0;  // Bytes since the last sample.
  std::vector<Sample> samples_;
};

}  // namespace freshet::table
