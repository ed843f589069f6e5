// Picking and combining rows, each of which keeps the number of its record.
#pragma once

#include <cstdint>
#include <iterator>
#include <vector>

#include "codec/records/decoder.h"

namespace freshet::worker {

// The rows at `indexes`, which never descend.
Result<codec::Rows> select_rows(const codec::Rows& rows, const std::vector<std::int32_t>& indexes);

// The rows for whose index `keeps` is true.
Result<codec::Rows> rows_where(const codec::Rows& rows, const auto& keeps) {
  std::vector<std::int32_t> kept;
  for (std::int32_t row = 0; row < std::ssize(rows.records); ++row) {
    if (keeps(row)) kept.push_back(row);
  }
  return select_rows(rows, kept);
}

// The rows of both arguments, in the order of their records and under the schema of `rows`.
Result<codec::Rows> interleave(const codec::Rows& rows, const codec::Rows& more);

}  // namespace freshet::worker
