// When a flow syncs next, and how its health changes. Pure functions.
#pragma once

#include "base/units.h"
#include "control/control_database.h"
#include "coordinator/report.h"

namespace freshet::coordinator {

constexpr int kAttemptsBeforeFailed = 3;

// `every` after the last trigger, or at once if the sync overran. After failures, a wait that doubles up to a minute.
Time next_trigger(Time trigger, Time finished, Duration every, int failures);

control::Hindrance hindrance_of(const Error& error);
// Counts a failure, or clears the failures after a sync that worked. All other fields are left empty.
control::FlowHealth after_sync(const control::FlowHealth& before, const std::optional<Error>& error);
// The whole health after a sync: after_sync(), the pause, and the notes from `report`. With `gave_up`, the flow counts
// as failed however few its failures are.
control::FlowHealth health_after(const control::FlowHealth& before, const SyncRecord& sync, const SyncReport& report,
                                 bool gave_up);

}  // namespace freshet::coordinator
