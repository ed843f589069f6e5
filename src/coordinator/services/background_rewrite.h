#pragma once

#include <future>
#include <stop_token>
#include <vector>

#include "coordinator/services/serviced_table.h"

namespace freshet::coordinator {

// A compaction whose tasks run while the flow goes on syncing. A later sync commits it, if it still fits the table.
class BackgroundRewrite {
 public:
  // After this, its files could be taken for orphans.
  static constexpr std::chrono::hours kLongestWait{1};

  BackgroundRewrite(const ServicedTable& serviced, RewriteRequest request, std::vector<table::FileGroup> groups);
  BackgroundRewrite(const BackgroundRewrite&) = delete;
  // Stops the tasks. Files that they have finished are left as orphans.
  ~BackgroundRewrite() { stop_.request_stop(); }

  [[nodiscard]] bool has_ended() const;
  // The batch that swaps the files. Nothing, and the new files are deleted, if the table has changed too much
  // meanwhile.
  Result<std::optional<Batch>> finish(const ManagedTable& table);
  // Stops the tasks, and deletes what they wrote.
  void abandon(storage::Store& store);

 private:
  [[nodiscard]] Result<bool> still_fits(const ManagedTable& table) const;

  const RewriteRequest request_;
  const std::vector<table::FileGroup> groups_;
  const Time started_at_;
  const int schema_id_;
  const int spec_id_;
  std::stop_source stop_;
  Batch written_;
  std::future<Result<void>> outcome_;  // Last, because its destructor waits for the thread that uses the rest.
};

}  // namespace freshet::coordinator
