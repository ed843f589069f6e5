#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/units.h"
#include "coordinator/coordinator.h"
#include "model/messages/events.h"

namespace freshet::coordinator {

// Turns what a flow's syncs and commands have done into the lines of its log. For one thread at a time.
class OutcomeLog {
 public:
  // `observer` is given each line. It is null for an ad hoc flow, which keeps no log.
  OutcomeLog(std::string flow, Observer* observer) : flow_(std::move(flow)), observer_(observer) {}

  // `until_next` is set for a sync on the schedule, whose lines also go to standard error. A command prints its own.
  void add(const Outcome& outcome, Duration took, std::optional<Duration> until_next = {});

 private:
  const std::string flow_;
  Observer* const observer_;
  std::set<std::string> warned_;  // By the last sync on the schedule, so that a standing warning is logged once.
};

}  // namespace freshet::coordinator
