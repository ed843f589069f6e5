#include "monitor/families.h"

#include <algorithm>
#include <utility>

namespace freshet::monitor {

FlowFacts with_members(const Facts& facts, const FlowFacts& family) {
  FlowFacts whole = family;
  auto past = std::make_shared<FlowPast>(*family.past);
  past->records_per_second.reset();
  Measure& measure = whole.measure;
  // The members write the log's records again, so the family's own count of those is left out.
  measure.totals = {.quarantined = family.measure.totals.quarantined};
  for (const std::string& name : family.flow->family.value().members) {
    const FlowFacts& member = facts.flows.at(name);
    measure.totals += member.measure.totals;
    measure.pending += member.measure.pending;
    measure.delay = longer_delay(measure.delay, member.measure.delay);
    if (member.past->records_per_second)
      past->records_per_second = past->records_per_second.value_or(0) + *member.past->records_per_second;
    if (whole.status != Status::paused && member.status != Status::paused)
      whole.status = std::max(whole.status, member.status);
    if (whole.health.last_error.empty() && !member.health.last_error.empty())
      whole.health.last_error = text("{}: {}", name, member.health.last_error);
  }
  whole.past = std::move(past);
  return whole;
}

std::array<int, kStatusNames.size()> count_members(const Facts& facts, const Family& family) {
  std::array<int, kStatusNames.size()> counts{};
  for (const std::string& name : family.members) ++counts.at(std::to_underlying(facts.flows.at(name).status));
  return counts;
}

}  // namespace freshet::monitor
