#include "cluster/scaling.h"

#include <algorithm>
#include <cmath>

#include "base/result.h"
#include "base/text.h"

namespace freshet::cluster {
namespace {

constexpr Duration kStep{250};

struct Thresholds {
  double grow;
  double shrink;
};

Thresholds thresholds_of(Scaling scaling) {
  return scaling == Scaling::consistent_low_latency ? Thresholds{0.6, 0.5} : Thresholds{0.8, 0.7};
}

// Ignores the cluster's bounds. Growth follows the present demand, and shrinking the peak demand within kCalmPeriod.
Wish by_demand(Scaling scaling, const Demand& demand) {
  const auto [grow, shrink] = thresholds_of(scaling);
  const int for_tasks = demand.busy + demand.backlog;
  const bool minds_cpu = scaling == Scaling::low_latency || scaling == Scaling::consistent_low_latency;
  const int for_cpu = minds_cpu && demand.units > 0 ? static_cast<int>(std::ceil(demand.cores / grow)) : 0;
  if (demand.backlog > 0 && for_tasks > demand.units && for_tasks >= for_cpu) {
    return {.units = for_tasks, .reason = text("a backlog of {}", counted(demand.backlog, "task"))};
  }
  if (for_cpu > demand.units) {
    const double share = std::min(1.0, demand.cores / demand.units);
    return {.units = for_cpu, .reason = text("average CPU at {:.0f}%, over {:.0f}%", 100 * share, 100 * grow)};
  }
  const int peak_tasks = std::max(demand.peak_tasks, for_tasks);
  if (peak_tasks == 0) return {.reason = text("idle for {}", format_duration(kCalmPeriod))};
  const int enough = std::max(peak_tasks, static_cast<int>(demand.peak_cores / shrink) + 1);
  return {.units = std::min(enough, demand.units),
          .reason = text("projected CPU under {:.0f}% for {}", 100 * shrink, format_duration(kCalmPeriod))};
}

}  // namespace

Wish wanted_units(const Cluster& cluster, const Demand& demand) {
  Wish wish = by_demand(cluster.scaling, demand);
  wish.unbounded = wish.units > demand.units ? wish.units : 0;
  const auto hold = [&](int units, const char* why) {
    wish.reason = wish.unbounded > units ? text("{}, but {}", wish.reason, why) : why;
    wish.units = units;
    return wish;
  };
  // A lock does not hold a cluster at 0 units, where no flow could run.
  if (cluster.locked && demand.units > 0) return hold(demand.units, "the cluster is locked");
  if (cluster.locked || cluster.scaling == Scaling::none) {
    return hold(cluster.min_units > 0 ? cluster.min_units : cluster.max_units, "its size is fixed");
  }
  if (demand.units > cluster.max_units && wish.units > cluster.max_units) wish.reason = "`max_units` is lower";
  if (demand.units < cluster.min_units && wish.units < cluster.min_units) wish.reason = "`min_units`";
  wish.units = std::clamp(wish.units, cluster.min_units, cluster.max_units);
  return wish;
}

DemandWindow::Step& DemandWindow::step_at(Duration now) {
  if (steps_.empty() || steps_.back().start + kStep <= now) steps_.push_back({.start = now, .tasks = tasks_});
  while (steps_.front().start + kStep + kCalmPeriod <= now) steps_.pop_front();
  return steps_.back();
}

void DemandWindow::add_cpu(Duration now, std::chrono::microseconds used) { step_at(now).cpu += used; }

Demand DemandWindow::observe(Duration now, Demand demand) {
  Step& current = step_at(now);
  tasks_ = demand.busy + demand.backlog;
  current.tasks = std::max(current.tasks, tasks_);
  std::chrono::duration<double> cpu{};
  for (const Step& step : steps_) {
    if (step.start + kCpuPeriod > now) cpu += step.cpu;
    demand.peak_tasks = std::max(demand.peak_tasks, step.tasks);
    demand.peak_cores = std::max(demand.peak_cores, step.cores);
  }
  // Reports come in lumps, but a task has no more than one core.
  demand.cores = std::min<double>(cpu / kCpuPeriod, demand.peak_tasks);
  current.cores = std::max(current.cores, demand.cores);
  demand.peak_cores = std::max(demand.peak_cores, demand.cores);
  return demand;
}

}  // namespace freshet::cluster
