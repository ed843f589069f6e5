#include "coordinator/schedule/schedule.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/hindrance.h"
#include "base/text.h"
#include "connectors/flow/planner.h"
#include "connectors/source.h"

namespace freshet::coordinator {
namespace {

// A sync without records cannot tell whether the flow still filters all of them out, so that note stays.
void take_notes(const SyncReport& report, const control::FlowHealth& before, control::FlowHealth& health) {
  if (!report.warnings.empty()) health.note = *report.warnings.begin();
  if (report.counts.read == 0 && before.filters_all) {
    health.filters_all = true;
    health.note = before.note;
  } else if (report.counts.read > 0 && report.counts.filtered == report.counts.read &&
             !report.record_warnings.empty()) {
    health.filters_all = true;
    health.note = text("the last {} filtered out: {}",
                       counted(report.counts.read, "record") + (report.counts.read == 1 ? " was" : " were all"),
                       join(report.record_warnings | std::ranges::to<std::vector>(), "; "));
  }
  if (report.held.empty()) return;
  health.held = report.held.front();
  for (const HeldInput& each : report.held | std::views::drop(1)) health.held->bytes += each.bytes;
}

}  // namespace

Time next_trigger(Time trigger, Time finished, Duration every, int failures) {
  using namespace std::chrono_literals;
  if (failures == 0)
    return std::clamp(trigger + every, finished, finished + every);  // The clock may have been set back.
  return finished + std::min<Duration>(1s * (1 << std::min(failures - 1, 6)), 1min);
}

control::Hindrance hindrance_of(const Error& error) {
  using enum control::Hindrance;
  if (error.code == kNeedsResetCode || error.code == connectors::kReadAnewCode ||
      error.code == connectors::kTakenBackCode)
    return needs_reset;
  if (error.code == connectors::kOtherSourceCode) return other_source;
  return error.code == kOpenTransactionCode ? open_transaction : none;
}

control::FlowHealth after_sync(const control::FlowHealth& before, const std::optional<Error>& error) {
  if (!error) return {};
  const int failures = before.failures + 1;
  return {.failures = failures,
          .failed = before.failed || failures >= kAttemptsBeforeFailed,
          .last_error = describe(*error),
          .hindrance = hindrance_of(*error)};
}

control::FlowHealth health_after(const control::FlowHealth& before, const SyncRecord& sync, const SyncReport& report,
                                 bool gave_up) {
  control::FlowHealth health = after_sync(before, sync.error);
  health.failed |= gave_up;
  health.paused = before.paused;
  // A target that is down holds up no reader of the table.
  if (health.paused || (sync.error && !report.is_caught_up))
    health.held_since = before.held_since.value_or(sync.triggered_at);
  take_notes(report, before, health);
  health.diverged = report.diverged.value_or(before.diverged);
  return health;
}

}  // namespace freshet::coordinator
