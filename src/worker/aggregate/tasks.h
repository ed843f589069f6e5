// The stages of an aggregate after its load. Each ends early, with a failure, once `goes_on` says so.
#pragma once

#include <functional>

#include "model/messages/aggregate_tasks.h"
#include "storage/store.h"

namespace freshet::worker {

Result<RollUpResult> run_roll_up(const RollUpRequest& request, storage::Store& store,
                                 const std::function<bool()>& goes_on);
Result<ProcessResult> run_processing(const ProcessRequest& request, storage::Store& store,
                                     const std::function<bool()>& goes_on);
Result<CompactStatesResult> run_state_compaction(const CompactStatesRequest& request, storage::Store& store,
                                                 const std::function<bool()>& goes_on);

}  // namespace freshet::worker
