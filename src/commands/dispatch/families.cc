#include "commands/dispatch/families.h"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <vector>

#include "base/text.h"
#include "base/together.h"
#include "commands/workspace/writing.h"

namespace freshet::commands {
namespace {

using coordinator::Outcome;

// A flow that has no table yet gives Fault::not_found. That is no failure, as there is nothing to do for it.
bool has_failed(const Outcome& outcome) { return outcome.error && outcome.error->fault != Fault::not_found; }

void add_member_outcome(const std::string& name, const Outcome& own, Outcome& all) {
  all.report.counts += own.report.counts;
  all.report.commits += own.report.commits;
  for (const std::string& done : own.report.done) {
    if (!std::ranges::contains(all.report.done, done)) all.report.done.push_back(text("{}: {}", name, done));
  }
  for (const std::string& warning : own.report.warnings) all.report.warnings.insert(text("{}: {}", name, warning));
  if (has_failed(own)) add_failure_of(name, own.error.value(), all);
}

}  // namespace

Outcome act_on_family(project::ProjectService& service, const std::string& family,
                      const std::function<Outcome(const std::string& flow)>& act) {
  constexpr std::size_t kMembersAtOnce = 8;
  Outcome all = act(family);
  if (has_failed(all)) return all;
  all.error.reset();
  // The members count the log's records again as they read them, so only what routing has quarantined is kept. A
  // retry, whose count is negative, keeps its counts: the members read those records only at their next sync.
  if (const std::int64_t quarantined = all.report.counts.quarantined; quarantined >= 0)
    all.report.counts = {.read = quarantined, .quarantined = quarantined};
  if (const auto refreshed = service.refresh(); !refreshed) return {all.report, refreshed.error()};

  const auto definition = service.definition();
  const Flow* own = definition->find(family);
  const std::vector<std::string> members =
      own != nullptr && own->family ? own->family->members : std::vector<std::string>{};
  std::vector<Outcome> outcomes(members.size());
  std::atomic<std::size_t> next = 0;
  std::ignore = run_together(kMembersAtOnce, [&](std::size_t /*thread*/) {
    for (std::size_t index = next++; index < members.size(); index = next++) outcomes[index] = act(members[index]);
    return Result<void>();
  });
  for (const auto& [name, outcome] : std::views::zip(members, outcomes)) add_member_outcome(name, outcome, all);
  return all;
}

}  // namespace freshet::commands
