#pragma once
// The stages of an aggregate after its load. Each ends early, with a failure, once `goes_on` says so.

#include <functional>

#include "model/task.h"
#include "storage/store.h"

namespace freshet {

Result<TaskResult> run_roll_up(const RollUpRequest& request, Store& store, const std::function<bool()>& goes_on);
Result<TaskResult> run_processing(const ProcessRequest& request, Store& store, const std::function<bool()>& goes_on);
Result<TaskResult> run_state_compaction(const CompactStatesRequest& request, Store& store,
                                        const std::function<bool()>& goes_on);

}  // namespace freshet
