#include "coordinator/services/rewrite_files.h"

#include "table/live_files.h"

namespace freshet::coordinator {

Result<void> rewrite_files(cluster::Executor& executor, const RewriteRequest& request,
                           const std::vector<table::FileGroup>& groups, const std::stop_token& stop, Batch& batch) {
  std::vector<RewriteRequest> requests;
  for (const table::FileGroup& group : groups) {
    RewriteRequest& own = requests.emplace_back(request);
    for (const LiveFile& file : group) {
      own.files.push_back(table::without_statistics(file));
      batch.replaced.insert(file.data.path);
    }
  }
  Result<void> outcome;
  for (const auto& result : executor.run_all(std::move(requests), stop)) {
    if (result) {
      batch.files.append_range(result->files);
      batch.counts.removed += result->removed_rows;
      batch.counts.rows += result->stamped_rows;
    } else if (outcome) {
      outcome = std::unexpected(result.error());
    }
  }
  return outcome;
}

std::vector<table::FileGroup> group_singly(const std::vector<LiveFile>& files) {
  std::vector<table::FileGroup> groups;
  groups.reserve(files.size());
  for (const LiveFile& file : files) groups.push_back({file});
  return groups;
}

}  // namespace freshet::coordinator
