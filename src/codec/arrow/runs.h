#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "base/result.h"

namespace freshet::codec {

// The rows from `begin` up to, but not including, `end`.
struct Run {
  std::int32_t begin;
  std::int32_t end;
};

// Copies these runs of a column, one after another. Where few rows are left out, this is several times as fast as
// taking rows one by one. The column is of a type that a table can store.
Result<std::shared_ptr<arrow::ArrayData>> copy_runs(const arrow::ArrayData& column, const std::vector<Run>& runs);

}  // namespace freshet::codec
