// The merge stage, which sees the keys of all of a commit's shards, and removes the rows that they replace or repeat.
#pragma once

#include <functional>

#include "model/messages/merge_task.h"
#include "storage/store.h"

namespace freshet::worker {

// The result's counts are corrections to those of the shards. The merge is cancelled once `goes_on` returns false.
Result<MergeResult> run_merge(const MergeRequest& request, storage::Store& store, const std::function<bool()>& goes_on);

}  // namespace freshet::worker
