#include "coordinator/schedule/health_record.h"

#include <utility>

#include "base/log.h"

namespace freshet::coordinator {

HealthRecord::HealthRecord(const control::ControlDatabase& control, std::string flow,
                           const std::optional<control::FlowHealth>& stored)
    : control_(control),
      flow_(std::move(flow)),
      health_(stored.value_or(control::FlowHealth{})),
      is_loaded_(stored.has_value()) {}

control::FlowHealth HealthRecord::get() const {
  const std::scoped_lock lock(mutex_);
  return health_;
}

Result<bool> HealthRecord::load() {
  if (const std::scoped_lock lock(mutex_); is_loaded_) return false;
  auto stored = control_.health(flow_);
  if (!stored) {
    return fail(Fault::transient,
                "there is no telling whether the flow is paused: {}. If the control database is damaged, remove it; "
                "that loses pauses and history, but no progress",
                stored.error().message);
  }
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_loaded_, true)) return false;
  health_ = *std::move(stored);
  return true;
}

bool HealthRecord::change(const Change& change) {
  const std::scoped_lock lock(mutex_);
  const control::FlowHealth before = health_;
  change(health_);
  return health_ != before;
}

void HealthRecord::store() {
  if (const std::scoped_lock lock(mutex_); !is_loaded_) return;
  const std::scoped_lock in_order(storing_);
  if (const auto stored = control_.set_health(flow_, get()); !stored) log_warning(stored.error().message);
}

Result<void> HealthRecord::change_durably(const Change& change) {
  const std::scoped_lock in_order(storing_);
  control::FlowHealth next = get();
  change(next);
  TRY(control_.set_health(flow_, next));
  const std::scoped_lock lock(mutex_);
  change(health_);
  return {};
}

}  // namespace freshet::coordinator
