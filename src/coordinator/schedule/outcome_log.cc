#include "coordinator/schedule/outcome_log.h"

#include "base/log.h"
#include "base/text.h"

namespace freshet::coordinator {

void OutcomeLog::add(const Outcome& outcome, Duration took, std::optional<Duration> until_next) {
  const auto say = [&](Severity severity, const std::string& message) {
    if (observer_ != nullptr) observer_->logged(flow_, severity, message);
    if (!until_next) return;
    const auto print = severity == Severity::info ? log_info : severity == Severity::warning ? log_warning : log_error;
    print(text("{}: {}", flow_, message));
  };
  if (outcome.report.commits > 0)
    say(Severity::info, text("{}, in {}", describe(outcome.report.counts), format_duration(took)));
  for (const std::string& done : outcome.report.done) say(Severity::info, done);
  for (const std::string& warning : outcome.report.warnings) {
    if (!warned_.contains(warning)) say(Severity::warning, warning);
  }
  if (until_next) warned_ = outcome.report.warnings;
  if (outcome.error) {
    say(Severity::error,
        describe(*outcome.error) + (until_next ? "; trying again in " + format_duration(*until_next) : ""));
  }
}

}  // namespace freshet::coordinator
