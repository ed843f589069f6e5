// Each kind of transform. docs/transforms.md says what they do.
// `filter` is not here: it must let deletes through, so it is Keying::filter in worker/ingest.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "worker/steps/scope.h"

namespace freshet::worker {

// In sql_steps.cc.
Result<codec::Rows> apply(const DeriveStep& step, const codec::Rows& rows, Scope& scope);
Result<codec::Rows> apply(const SqlStep& step, const codec::Rows& rows, Scope& scope);

// In column_steps.cc.
Result<codec::Rows> apply(const RenameStep& step, const codec::Rows& rows, Scope& scope);
Result<codec::Rows> apply(const DropStep& step, const codec::Rows& rows, Scope& scope);
Result<codec::Rows> apply(const MaskStep& step, const codec::Rows& rows, Scope& scope);
Result<codec::Rows> apply(const FlattenStep& step, const codec::Rows& rows, Scope& scope);

// In nested_steps.cc.
// The rows that an `explode` makes, from the first number up to the second.
using Window = std::pair<std::int64_t, std::int64_t>;
// Each new row repeats the rest of its record, so a batch may grow very much. These windows keep it within bounds.
Result<std::vector<Window>> windows_of(const ExplodeStep& step, const codec::Rows& rows, Scope& scope);
Result<codec::Rows> apply(const ExplodeStep& step, const codec::Rows& rows, Scope& scope,
                          Window window = {0, std::numeric_limits<std::int64_t>::max()});
Result<codec::Rows> apply(const ParseRegexStep& step, const codec::Rows& rows, Scope& scope);
Result<codec::Rows> apply(const ParseJsonStep& step, const codec::Rows& rows, Scope& scope);

// The merge stage does it.
inline Result<codec::Rows> apply(const DeduplicateStep& /*step*/, const codec::Rows& rows, Scope& /*scope*/) {
  return rows;
}

}  // namespace freshet::worker
