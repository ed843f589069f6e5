#include "monitor/diagnosis/stoppage.h"

#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "monitor/diagnosis/slowness.h"

namespace freshet::monitor {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> failure_evidence(const FlowFacts& flow, Time now) {
  if (flow.health.failures == 0) return {};
  return {text("{} in a row failed, over {}", counted(flow.health.failures, "sync"),
               format_duration(now - failing_since(flow).value_or(now))),
          "the last error: " + flow.health.last_error};
}

Finding unreachable(const FlowFacts& flow, const std::string& connection, std::string evidence, Time now) {
  Finding finding{
      .cause = Cause::connection,
      .summary =
          connection.empty() ? "its source cannot be reached" : text("the connection '{}' is broken", connection),
      .evidence = failure_evidence(flow, now),
      .advice =
          "Bring the service back, or correct its address and credentials; `freshet check --connect` tries it. "
          "The flow goes on by itself.",
      .setting = connection.empty() ? text("flows.{}.from", flow.flow->name) : "connections." + connection,
      .connection = connection,
      .never_catches_up = true};
  finding.evidence.insert(finding.evidence.begin(), std::move(evidence));
  return finding;
}

Finding broken(const FlowFacts& flow, const std::string& name, const ConnectionHealth& health, Time now) {
  Finding finding = unreachable(flow, name, "trying it gives: " + health.error, now);
  if (!health.is_silent) return finding;
  switch (health.part) {
    case ConnectionHealth::Part::lake_store:
      finding.cause = Cause::slow_store;
      finding.summary = "the lake's object store is not answering";
      finding.advice = "Look at the object store, and at the network on the way to it. The flow goes on by itself.";
      finding.setting = "lake";
      break;
    case ConnectionHealth::Part::catalog:
      finding.cause = Cause::slow_catalog;
      finding.summary = text("the catalog '{}' is not answering", name);
      break;
    case ConnectionHealth::Part::other: finding.summary = text("the connection '{}' is not answering", name); break;
  }
  return finding;
}

// For as long as no try of the source's own connection has shown that the service answers.
std::optional<Finding> unreachable_source(const Facts& facts, const FlowFacts& flow) {
  const bool has_own = flow.flow->source.abilities.has_own_service && !flow.connections.empty();
  const std::string own = has_own && flow.connections.front() != "lake" ? flow.connections.front() : "";
  const auto has_answered_since = [&](Time time) {
    if (!has_own) return false;
    const ConnectionHealth& health = facts.connections.at(flow.connections.front());
    return health.is_testable && health.error.empty() && health.checked_at > time;
  };
  const SyncRecord* last = flow.past->last_sync();
  if (keeps_failing(flow) && last != nullptr && last->error && last->phase == Phase::source &&
      !needs_a_change(*last->error) && !has_answered_since(failing_since(flow).value_or(facts.now)))
    return unreachable(flow, own, "its syncs fail while they ask the source what there is to read", facts.now);
  // A measurement that is unanswered may be waiting for the lake instead, so only a sync can tell.
  if (!has_own || !flow.open_sync || flow.open_sync->phase != Phase::source || flow.open_sync->backlog)
    return std::nullopt;
  const Duration silence = facts.now - flow.open_sync->phase_since;
  if (silence < kLongestAnswer || has_answered_since(flow.open_sync->phase_since)) return std::nullopt;
  return unreachable(flow, own, "the source has not answered for " + format_duration(silence), facts.now);
}

Finding awaits_reset(const FlowFacts& flow, const std::string& error, bool can_switch) {
  const std::string& name = flow.flow->name;
  return {
      .cause = Cause::needs_reset,
      .summary = can_switch ? "its table was filled from another source" : "it cannot go on from what its table holds",
      .evidence = {"the last error: " + error},
      .advice = can_switch ? text("Run `freshet switch {0} --yes` to keep the rows, or `freshet reset {0} --yes "
                                  "--force` to replace them.",
                                  name)
                           : text("Run `freshet reset {} --yes`, or undo what the error names.", name),
      .command = can_switch ? "switch" : "reset",
      .never_catches_up = true};
}

}  // namespace

Finding paused(const FlowFacts& flow, Time now) {
  return {.cause = Cause::paused,
          .summary = "it is paused",
          .evidence = {text("it was paused {} ago", format_duration(now - flow.health.held_since.value_or(now)))},
          .advice = text("Run `freshet resume {}`.", flow.flow->name),
          .command = "resume",
          .never_catches_up = true};
}

std::optional<Finding> broken_connection(const Facts& facts, const FlowFacts& flow) {
  const bool is_held_up = flow.health.failures > 0 || is_lagging(flow, facts.now);
  const bool is_long_at_work = (flow.open_sync && duration_of(*flow.open_sync, facts.now) > kLongestAnswer) ||
                               (flow.command && facts.now - flow.command->since > kLongestAnswer);
  for (const std::string& name : flow.connections) {
    const ConnectionHealth& health = facts.connections.at(name);
    if (health.error.empty()) continue;
    // Tasks need the source and the lake. A further catalog that is down does not keep them from working.
    const bool is_needed = health.part != ConnectionHealth::Part::other || name == flow.connections.front() ||
                           (flow.open_sync && flow.open_sync->phase == Phase::target);
    // One that a sync has done without since holds nothing up.
    const bool hides_delay = !flow.measure.delay && health.checked_at > flow.past->complete_until;
    if (is_held_up || (is_long_at_work && is_needed) || hides_delay) return broken(flow, name, health, facts.now);
  }
  const bool is_explained = flow.health.hindrance != control::Hindrance::none || flow.health.held;
  return flow.flow->source.reads_flows() || is_explained ? std::nullopt : unreachable_source(facts, flow);
}

std::optional<Finding> hindered(const FlowFacts& flow, Time now) {
  const bool has_failed = flow.health.failures > 0;
  if (!has_failed && !flow.measure.refusal) return std::nullopt;
  if (flow.health.held && flow.health.held->fails) return stuck(*flow.health.held, now);
  const std::string& error = has_failed ? flow.health.last_error : flow.measure.note;
  switch (has_failed ? flow.health.hindrance : flow.measure.refusal.value_or(control::Hindrance::none)) {
    case control::Hindrance::needs_reset: return awaits_reset(flow, error, /*can_switch=*/false);
    case control::Hindrance::other_source:
      return awaits_reset(flow, error, !flow.flow->source.reads_flows() && !flow.flow->family);
    case control::Hindrance::open_transaction:
      return Finding{.cause = Cause::waiting,
                     .summary = "it waits for a transaction in the database",
                     .evidence = {"the last error: " + error},
                     .advice = "End that transaction, or wait for it. The flow goes on by itself."};
    case control::Hindrance::none: break;
  }
  if (has_failed) return std::nullopt;
  return Finding{.cause = Cause::errors,
                 .summary = "its source or its table cannot be read: " + excerpt(error, 200),
                 .evidence = {"the last error: " + error},
                 .advice = "Mend what the error names, or the next sync will fail.",
                 .never_catches_up = true};
}

Finding failing(const FlowFacts& flow, Time now) {
  return {
      .cause = Cause::errors,
      .summary = "its syncs keep failing: " + excerpt(flow.health.last_error, 200),
      .evidence = failure_evidence(flow, now),
      .advice = text(
          "Mend what the error names; `freshet errors {}` lists all of them. It is tried again at least once a minute.",
          flow.flow->name),
      .never_catches_up = true};
}

Finding stuck(const HeldInput& held, Time now) {
  return {.cause = Cause::stuck_input,
          .summary = text("the file {} {}", held.name, held.fails ? "cannot be read" : "is not complete"),
          .evidence = {held.why, text("it was last changed {} ago; other files are still read",
                                      format_duration(now - std::min(now, held.since)))},
          .advice = held.fails ? "Mend the file, or move it out of the source. The flow goes on by itself."
                               : "Look at what writes the file. Complete it, or move it out of the source.",
          .input = held.name,
          .never_catches_up = held.fails};
}

}  // namespace freshet::monitor
