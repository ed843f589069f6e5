#include "worker/steps/row_selection.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "base/arrow_result.h"
#include "codec/arrow/columns.h"

namespace freshet::worker {

Result<codec::Rows> select_rows(const codec::Rows& rows, const std::vector<std::int32_t>& indexes) {
  if (indexes.size() == rows.records.size() && std::ranges::adjacent_find(indexes) == indexes.end()) return rows;
  codec::Rows selected;
  TRY_ASSIGN(selected.batch, codec::take_rows(rows.batch, indexes));
  selected.records.reserve(indexes.size());
  for (const std::int32_t index : indexes) selected.records.push_back(rows.records[index]);
  return selected;
}

Result<codec::Rows> interleave(const codec::Rows& rows, const codec::Rows& more) {
  TRY_ASSIGN(const codec::BatchPtr conformed, codec::conform(*more.batch, rows.batch->schema()));
  TRY_ASSIGN(const codec::BatchPtr both, checked(arrow::ConcatenateRecordBatches({rows.batch, conformed})));
  codec::Rows merged{.records = rows.records};
  merged.records.append_range(more.records);
  std::vector<std::int32_t> order(merged.records.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t row) { return merged.records[row]; });
  std::ranges::sort(merged.records);
  TRY_ASSIGN(merged.batch, codec::take_rows(both, order));
  return merged;
}

}  // namespace freshet::worker
