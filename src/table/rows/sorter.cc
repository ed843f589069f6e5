#include "table/rows/sorter.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <numeric>

#include "base/arrow_result.h"

namespace freshet::table {
namespace {

constexpr std::size_t kSamplesPerRange = 128;
constexpr std::size_t kRowsAtOnce = 4096;
// What sorting takes for each row besides the row itself.
constexpr double kRowOverhead = 24;

}  // namespace

Result<void> Sorter::add(const codec::BatchPtr& rows) {
  if (rows->num_rows() == 0) return {};
  TRY_ASSIGN(const SortKeys keys, SortKeys::of(*rows, schema_, columns_));
  const double row_size =
      kRowOverhead + (static_cast<double>(arrow::util::TotalBufferSize(*rows)) / static_cast<double>(rows->num_rows()));
  const double interval = static_cast<double>(range_size_) / kSamplesPerRange;
  for (std::int64_t row = 0; row < rows->num_rows(); ++row, ++rows_) {
    unsampled_bytes_ += row_size;
    while (unsampled_bytes_ >= interval) {
      samples_.emplace_back(keys[row], rows_);
      unsampled_bytes_ -= interval;
    }
  }
  return unsorted_.add(rows, std::vector<std::int32_t>(rows->num_rows()));
}

Result<void> Sorter::drain(const Consume& consume) {
  Spill ranges;
  TRY(split_into_ranges(ranges));
  unsorted_ = {};
  std::vector<codec::BatchPtr> pieces;
  std::int32_t current = 0;
  const auto gather = [&](std::int32_t range, const codec::BatchPtr& rows) -> Result<void> {
    if (std::exchange(current, range) != range) TRY(sort(std::exchange(pieces, {}), consume));
    pieces.push_back(rows);
    return {};
  };
  TRY(ranges.drain(gather));
  return sort(pieces, consume);
}

Result<void> Sorter::split_into_ranges(Spill& ranges) {
  std::ranges::sort(samples_);
  std::vector<std::pair<std::string_view, std::int64_t>> ends;
  for (std::size_t index = kSamplesPerRange; index < samples_.size(); index += kSamplesPerRange)
    ends.emplace_back(samples_[index]);
  std::int64_t number = 0;
  return unsorted_.drain([&](std::int32_t /*group*/, const codec::BatchPtr& rows) -> Result<void> {
    TRY_ASSIGN(const SortKeys keys, SortKeys::of(*rows, schema_, columns_));
    std::vector<std::int32_t> groups(rows->num_rows());
    for (std::size_t row = 0; row < groups.size(); ++row) {
      groups[row] =
          static_cast<std::int32_t>(std::ranges::upper_bound(ends, std::pair(keys[row], number++)) - ends.begin());
    }
    return ranges.add(rows, groups);
  });
}

Result<void> Sorter::sort(const std::vector<codec::BatchPtr>& pieces, const Consume& consume) const {
  if (pieces.empty()) return {};
  TRY_ASSIGN(const codec::BatchPtr rows, checked(arrow::ConcatenateRecordBatches(pieces)));
  TRY_ASSIGN(const SortKeys keys, SortKeys::of(*rows, schema_, columns_));
  std::vector<std::int32_t> order(rows->num_rows());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t row) { return keys[row]; });
  for (std::size_t begin = 0; begin < order.size(); begin += kRowsAtOnce) {
    TRY_ASSIGN(const codec::BatchPtr sorted,
               codec::take_rows(rows, std::span(order).subspan(begin, std::min(kRowsAtOnce, order.size() - begin))));
    TRY(consume(sorted));
  }
  return {};
}

}  // namespace freshet::table
