#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <vector>

#include "base/units.h"

namespace freshet {

// Runs work that may wait long for an answer on a thread of its own, one piece at a time. Destroying the last copy
// waits for the work. A copy can be waited for without holding its owner's lock.
class BackgroundJob {
 public:
  // Does nothing while the last piece is still running.
  void start(std::function<void()> work) {
    if (!is_busy()) done_ = std::async(std::launch::async, std::move(work));
  }
  [[nodiscard]] bool is_busy() const { return !ends_by({}); }
  [[nodiscard]] bool ends_by(std::chrono::steady_clock::time_point deadline) const {
    return !done_.valid() || done_.wait_until(deadline) == std::future_status::ready;
  }

 private:
  std::shared_future<void> done_;
};

// Returns whether all have ended.
inline bool await_all(const std::vector<BackgroundJob>& jobs, Duration longest) {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  return std::ranges::all_of(jobs, [&](const BackgroundJob& job) { return job.ends_by(deadline); });
}

}  // namespace freshet
