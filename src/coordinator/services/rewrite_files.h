#pragma once

#include "cluster/executor.h"
#include "coordinator/commit/commit.h"
#include "table/planning/compaction.h"

namespace freshet::coordinator {

// Runs `request` for each group, and has the new files replace the groups' in `batch`. After a failure, too, the
// batch has all files that were written.
Result<void> rewrite_files(cluster::Executor& executor, const RewriteRequest& request,
                           const std::vector<table::FileGroup>& groups, const std::stop_token& stop, Batch& batch);

// One group for each file.
std::vector<table::FileGroup> group_singly(const std::vector<LiveFile>& files);

}  // namespace freshet::coordinator
