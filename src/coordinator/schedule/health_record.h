#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "control/control_database.h"

namespace freshet::coordinator {

// One flow's health, in memory and in the control database. Safe to share between threads. Reading it never waits for
// the database.
class HealthRecord {
 public:
  using Change = std::function<void(control::FlowHealth&)>;

  // `stored` is unset if the control database could not be read.
  HealthRecord(const control::ControlDatabase& control, std::string flow,
               const std::optional<control::FlowHealth>& stored);

  [[nodiscard]] control::FlowHealth get() const;
  // Reads the control database, unless that has worked before. Until then it is not known whether the flow is paused,
  // so the flow must not sync, and nothing is stored. Returns whether it was read by this call.
  Result<bool> load();

  // Takes effect at once, but only in memory. Returns whether anything differs.
  [[nodiscard]] bool change(const Change& change);
  // A failure is only logged.
  void store();
  // Takes effect only once it is stored.
  Result<void> change_durably(const Change& change);

 private:
  const control::ControlDatabase& control_;
  const std::string flow_;
  std::mutex storing_;  // Keeps the writes in order. Taken before mutex_.
  mutable std::mutex mutex_;
  control::FlowHealth health_;
  bool is_loaded_;
};

}  // namespace freshet::coordinator
