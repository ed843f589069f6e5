// A join to a flow with a key matches rows in a copy of that flow's table, which the joining flow keeps in its ledger.
#pragma once

#include <optional>

#include "coordinator/commit/main_table.h"
#include "coordinator/flow_work.h"

namespace freshet::coordinator {

struct CopyProgress {
  bool moved = false;
  // Set if rows must be made again because their matches have changed: the stream time of the last such change.
  std::optional<Time> rematch_at;
};

// Applies the joined tables' new changes to the copies in `ledger`, which the flow's next commit must store. A join
// that is kept up to date takes the changes through that stream time.
Result<CopyProgress> catch_up_join_copies(const FlowWork& work, const MainTable& table, Time through,
                                          LedgerState& ledger);

}  // namespace freshet::coordinator
