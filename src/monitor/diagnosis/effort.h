// Where the time of a flow's slow syncs went.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "monitor/facts.h"

namespace freshet::monitor {

struct Effort {
  // Sums up the open sync if it has outlasted `every`, and the last few syncs that did.
  Effort(const FlowFacts& flow, Time now);

  [[nodiscard]] Phase longest_phase() const;
  [[nodiscard]] Duration per_sync(Duration total) const { return total / std::max(syncs, 1); }

  int syncs = 0;
  Time since;  // The first one's trigger.
  Duration duration{};
  std::map<Phase, Duration> time;
  std::map<Phase, Duration> in_store;
  Counts counts;
  std::vector<TaskRecord> tasks;
  Duration waited{};  // By tasks, for units.
  Duration worked{};
  Duration cpu_time{};
  bool is_small = false;  // They all had so little to do that a sync's fixed cost is most of their time.
};

// In records where the source counts them, and otherwise in bytes.
struct Pace {
  bool in_records = false;
  double pending = 0;
  double speed = 0;         // By the second, while syncing.
  double arrival = 0;       // By the second.
  double under_way = 0;     // Of `pending`, about what the open commit has done.
  bool is_settled = false;  // It has been seen for long enough to be more than a burst.
};

// Measured from slow syncs only, and unknown without them: quick syncs had other records, or too few to measure by.
std::optional<Pace> pace_of(const FlowFacts& flow, Time now);

}  // namespace freshet::monitor
