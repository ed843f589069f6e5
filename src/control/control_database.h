#pragma once

#include <string>

#include "base/sqlite.h"
#include "base/units.h"

namespace freshet {

// How a flow's last sync went.
struct FlowHealth {
  int failures = 0;  // In a row.
  bool failed = false;
  std::string last_error;
  std::string note;  // A warning that still holds.
  bool paused = false;
  std::optional<Time> held_since;  // The trigger of the first of the failed syncs, or when it was paused.

  bool operator==(const FlowHealth&) const = default;
};

// What the coordinator knows and the tables do not. Losing it loses no progress. Safe to share between threads.
class ControlDatabase {
 public:
  explicit ControlDatabase(const std::string& path);

  [[nodiscard]] Result<FlowHealth> health(const std::string& flow) const;
  [[nodiscard]] Result<void> set_health(const std::string& flow, const FlowHealth& health) const;

 private:
  Sqlite database_;
};

}  // namespace freshet
