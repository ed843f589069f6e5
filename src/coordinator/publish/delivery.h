// The coordinator's side of outside targets.
#pragma once

#include "coordinator/commit/main_table.h"
#include "coordinator/flow_work.h"

namespace freshet::coordinator {

// Fails if the target's service does not answer. The coordinator asks it directly, without a worker.
Result<void> check_target(const OutsideTarget& target);

// Has a worker deliver each undelivered commit, in order, and then strikes those off in a commit of its own. If that
// is lost, the target's own record keeps them from being delivered twice.
Result<void> deliver_changes(const FlowWork& work, MainTable& table);

}  // namespace freshet::coordinator
