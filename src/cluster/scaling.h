// How many units a cluster should have.
#pragma once

#include <deque>

#include "model/definition/cluster.h"

namespace freshet::cluster {

struct Demand {
  int units = 0;  // The present size.
  int busy = 0;
  int backlog = 0;
  double cores = 0;  // In use, on average over kCpuPeriod.
  // The most tasks, running or waiting, and the most `cores` within kCalmPeriod.
  int peak_tasks = 0;
  double peak_cores = 0;
};

constexpr Duration kCpuPeriod = std::chrono::seconds(5);
constexpr Duration kCalmPeriod = std::chrono::seconds(10);

struct Wish {
  int units = 0;
  int unbounded = 0;   // The size that it would grow to without its limits. 0 if it has no need to grow.
  std::string reason;  // Why the size changes, or why the cluster would grow if it could.
};

Wish wanted_units(const Cluster& cluster, const Demand& demand);

// Remembers the last few seconds. Times are on any clock that does not go back.
class DemandWindow {
 public:
  void add_cpu(Duration now, std::chrono::microseconds used);
  // Completes `demand` from its `busy` and `backlog`, which count as held until the next call.
  Demand observe(Duration now, Demand demand);

 private:
  struct Step {
    Duration start;
    std::chrono::microseconds cpu{};
    int tasks = 0;
    double cores = 0;
  };

  Step& step_at(Duration now);

  std::deque<Step> steps_;
  int tasks_ = 0;
};

}  // namespace freshet::cluster
