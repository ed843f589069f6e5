// Each kind of transform. docs/transforms.md says what they do.
// `filter` is not here: it must let deletes through, so it is Keying::filter in worker/ingest.
#pragma once

#include <cstdint>
#include <limits>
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
// A range of the rows that an `explode` makes of one batch. `end` is not part of it.
struct Window {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};
// Each new row repeats the rest of its record, so a batch may grow very much. These windows keep it within bounds.
Result<std::vector<Window>> windows_of(const ExplodeStep& step, const codec::Rows& rows, Scope& scope);
Result<codec::Rows> apply(const ExplodeStep& step, const codec::Rows& rows, Scope& scope,
                          Window window = {0, std::numeric_limits<std::int64_t>::max()});
Result<codec::Rows> apply(const ParseRegexStep& step, const codec::Rows& rows, Scope& scope);
Result<codec::Rows> apply(const ParseJsonStep& step, const codec::Rows& rows, Scope& scope);

// Does nothing here, because the merge stage removes the duplicates.
inline Result<codec::Rows> apply(const DeduplicateStep& /*step*/, const codec::Rows& rows, Scope& /*scope*/) {
  return rows;
}

}  // namespace freshet::worker
