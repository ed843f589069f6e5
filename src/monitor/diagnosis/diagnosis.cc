#include "monitor/diagnosis/diagnosis.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "base/calendar.h"
#include "base/text.h"
#include "monitor/diagnosis/slowness.h"
#include "monitor/diagnosis/stoppage.h"
#include "monitor/diagnosis/waiting.h"

namespace freshet::monitor {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 20> kCauses{
    "none",          "paused",         "connection",    "errors",      "silent_source",  "volume",      "uneven_shards",
    "skew",          "short_interval", "cluster_limit", "cluster_cpu", "worker_crashes", "slow_target", "slow_catalog",
    "table_service", "stuck_input",    "slow_store",    "waiting",     "copying",        "needs_reset"};

// A flow that has stopped explains more than one that is slow, and that more than one that only lacks some records.
enum class Weight : std::uint8_t { none, lacking, slow, stopped };

Weight weight_of(const Finding& finding) {
  switch (finding.cause) {
    case Cause::none: return Weight::none;
    case Cause::silent_source:
    case Cause::waiting: return Weight::lacking;
    case Cause::stuck_input: return finding.never_catches_up ? Weight::stopped : Weight::lacking;
    case Cause::paused:
    case Cause::connection:
    case Cause::errors:
    case Cause::needs_reset: return Weight::stopped;
    case Cause::slow_catalog:
    case Cause::slow_store: return finding.connection.empty() ? Weight::slow : Weight::stopped;
    case Cause::volume:
    case Cause::uneven_shards:
    case Cause::skew:
    case Cause::short_interval:
    case Cause::cluster_limit:
    case Cause::cluster_cpu:
    case Cause::worker_crashes:
    case Cause::slow_target:
    case Cause::table_service:
    case Cause::copying: return Weight::slow;
  }
  std::unreachable();
}

std::pair<Weight, Duration> rank_of(const Diagnosis& diagnosis) {
  return {weight_of(diagnosis.finding), diagnosis.delay.value_or(Duration::max())};
}

// How long the flow's source had sent nothing when its last successful sync looked. 0 if anything is pending.
Duration silence_of(const FlowFacts& flow) {
  const Pending& pending = flow.measure.pending;
  if (pending.records.value_or(0) + pending.bytes.value_or(0) > 0) return {};
  return flow.past->complete_until.value_or(Time()) - flow.past->last_record_at;
}

Finding silent(const FlowFacts& flow) {
  return {.cause = Cause::silent_source,
          .summary = "its source has sent nothing for " + format_duration(silence_of(flow)),
          .evidence = {"no sync has found a record since " + format_time(flow.past->last_record_at),
                       "the source answers, and nothing is pending"},
          .advice = "Look at what writes to the source. If such a silence is usual, raise `alert.silent_for`.",
          .setting = text("flows.{}.alert.silent_for", flow.flow->name)};
}

Finding healthy(const Facts& facts, const FlowFacts& flow) {
  Finding finding{.summary = "nothing holds it up", .advice = "Nothing to do."};
  if (flow.measure.delay == 0s) finding.catch_up = 0s;
  if (!flow.measure.delay)
    finding = {.summary = "nothing is known to hold it up", .advice = "Ask again in a few seconds."};
  if (flow.health.failures > 0)
    finding.evidence.push_back("one sync failed, and is tried again: " + flow.health.last_error);
  if (flow.health.filters_all) finding.evidence.push_back(flow.health.note);
  if (!flow.measure.delay && !flow.measure.note.empty())
    finding.evidence.push_back("its delay is unknown: " + flow.measure.note);
  if (flow.past->completed_at)
    finding.evidence.push_back(
        text("its last sync ended {} ago", format_duration(facts.now - std::min(facts.now, *flow.past->completed_at))));
  if (flow.next_trigger > facts.now && flow.measure.delay > 0s) {
    finding.catch_up = flow.next_trigger.value_or(facts.now) - facts.now;
    finding.evidence.push_back("what is pending waits for the next sync, in " + format_duration(*finding.catch_up));
    finding.advice = "Nothing to do. For fresher data, lower `every`.";
  }
  if (!facts.is_served) {
    finding.evidence.emplace_back("no coordinator is running");
    if (flow.measure.delay > 0s) finding.advice = "Start `freshet run`, or sync once with `freshet run --once`.";
  }
  return finding;
}

Finding examine(const Facts& facts, const FlowFacts& flow) {
  const Time now = facts.now;
  if (flow.health.paused && !flow.command) return paused(flow, now);
  if (auto finding = broken_connection(facts, flow)) return *std::move(finding);
  if (auto finding = under_command(flow, now)) return *std::move(finding);
  if (flow.health.paused) return paused(flow, now);
  if (auto finding = crashing(facts, flow)) return *std::move(finding);
  if (auto finding = hindered(flow, now)) return *std::move(finding);
  if (keeps_failing(flow)) return failing(flow, now);
  if (auto finding = facts.is_served ? copying(flow, now) : std::nullopt) return *std::move(finding);
  if (auto finding = waits_for_join(flow, now)) return *std::move(finding);
  if (is_lagging(flow, now) && (flow.health.failures == 0 || is_stalled(flow, now)))
    return explain_slowness(facts, flow);
  if (const HeldInput* held = stuck_input_of(flow, now)) return stuck(*held, now);
  if (auto finding = overdue(flow, now)) return *std::move(finding);
  if (auto finding = held_slot(flow)) return *std::move(finding);
  if (silence_of(flow) > flow.flow->alert.silent_for.value_or(Duration::max())) return silent(flow);
  return healthy(facts, flow);
}

// A flow that has stopped by itself keeps its own cause, unless that is the very trouble which its input has.
bool is_explained_by(const Facts& facts, const FlowFacts& flow, const Finding& own, const Diagnosis& upstream) {
  const Finding& other = upstream.finding;
  if (flow.health.paused || weight_of(other) < std::max(weight_of(own), Weight::lacking)) return false;
  if (weight_of(own) < Weight::stopped && !keeps_failing(flow)) {
    // Of two flows that are slow for different reasons, the input may add next to nothing to the delay.
    const bool are_both_slow = weight_of(own) == Weight::slow && weight_of(other) == Weight::slow;
    const Duration own_part = flow.open_sync ? duration_of(*flow.open_sync, facts.now) : 0s;
    return !are_both_slow || own.cause == other.cause || !upstream.delay || own_part < (4 * *upstream.delay) + 1s;
  }
  if (!own.connection.empty()) return own.connection == other.connection;
  if (own.cause == Cause::worker_crashes) return own.summary == other.summary;
  // Resetting it would be in vain until its input has been reset.
  if (own.cause == Cause::needs_reset && other.cause == Cause::needs_reset) return true;
  const SyncRecord* last = flow.past->last_sync();
  const bool has_waited_in_vain =
      last != nullptr && last->phase == Phase::lookups && last->error && !needs_a_change(*last->error);
  const std::string& error = facts.flows.at(upstream.origin()).health.last_error;
  return has_waited_in_vain || (own.cause == other.cause && !error.empty() && flow.health.last_error.ends_with(error));
}

// Follows a silence back to where it began, whether or not the flows there have an alert of their own.
void follow_silence(const Facts& facts, Diagnosis& diagnosis) {
  const Finding first = diagnosis.finding;
  const Duration least = facts.flows.at(diagnosis.origin()).flow->alert.silent_for.value_or(0s) / 2;
  for (;;) {
    const std::vector<std::string> inputs = inputs_of(*facts.flows.at(diagnosis.origin()).flow);
    const auto quiet =
        std::ranges::find_if(inputs, [&](const std::string& name) { return silence_of(facts.flows.at(name)) > least; });
    if (quiet == inputs.end()) return;
    diagnosis.path.push_back(*quiet);
    diagnosis.finding = silent(facts.flows.at(*quiet));
    diagnosis.finding.setting = first.setting;
  }
}

// Diagnoses the flow after its inputs, whose causes may explain its own. `known` keeps each result.
const Diagnosis& diagnose_flow(const Facts& facts, const std::string& name, std::map<std::string, Diagnosis>& known) {
  if (known.contains(name)) return known.at(name);
  const FlowFacts& flow = facts.flows.at(name);
  Diagnosis diagnosis{{name}, flow.measure.delay, examine(facts, flow)};
  if (const Pending& pending = flow.measure.pending; pending.retained_wal) {
    diagnosis.finding.evidence.push_back(
        text("PostgreSQL keeps {} of WAL for its slot", format_size(*pending.retained_wal)));
    if (!pending.wal_holder.empty())
      diagnosis.finding.evidence.push_back("the slot cannot move past " + pending.wal_holder);
  }
  if (diagnosis.finding.cause == Cause::silent_source) follow_silence(facts, diagnosis);
  const Diagnosis* worst = nullptr;
  for (const std::string& input : flow.flow->upstream()) {
    const Diagnosis& upstream = diagnose_flow(facts, input, known);
    if (!is_explained_by(facts, flow, diagnosis.finding, upstream)) continue;
    if (worst == nullptr || rank_of(upstream) > rank_of(*worst)) worst = &upstream;
  }
  if (worst != nullptr) {
    diagnosis.path = {name};
    diagnosis.path.append_range(worst->path);
    diagnosis.finding = worst->finding;
  }
  // A member's settings are in its family's definition.
  if (std::string& setting = diagnosis.finding.setting;
      !flow.flow->member_of.empty() && setting.starts_with(text("flows.{}.", name)))
    setting = "flows." + flow.flow->member_of + setting.substr(std::string_view("flows.").size() + name.size());
  return known[name] = std::move(diagnosis);
}

// A family is as late as its latest member. If nothing holds up its own flow, it has the worst member's diagnosis.
void take_in_members(const std::string& name, const Family& family, std::map<std::string, Diagnosis>& known) {
  Diagnosis& own = known.at(name);
  const Diagnosis* worst = nullptr;
  std::int64_t held_up = 0;
  for (const std::string& member : family.members) {
    const Diagnosis& each = known.at(member);
    own.delay = longer_delay(own.delay, each.delay);
    if (each.finding.cause == Cause::none) continue;
    ++held_up;
    if (worst == nullptr || rank_of(each) > rank_of(*worst)) worst = &each;
  }
  if (worst == nullptr || own.finding.cause != Cause::none) return;
  own.path.append_range(worst->path);
  own.finding = worst->finding;
  own.finding.evidence.push_back(
      text("{} of {} held up", with_commas(held_up), counted(std::ssize(family.members), "member")));
}

}  // namespace

std::string_view name_of(Cause cause) { return kCauses.at(std::to_underlying(cause)); }

bool keeps_failing(const FlowFacts& flow) {
  if (flow.health.failed || flow.health.failures > 1) return true;
  const SyncRecord* last = flow.past->last_sync();
  return flow.health.failures > 0 && last != nullptr && last->error && needs_a_change(*last->error);
}

std::map<std::string, Diagnosis> diagnose(const Facts& facts) {
  std::map<std::string, Diagnosis> known;
  for (const auto& [name, flow] : facts.flows) diagnose_flow(facts, name, known);
  // Waiting for an input's `every` is not passed on to readers like other causes: it depends on each reader's own.
  for (auto& [name, diagnosis] : known) {
    if (diagnosis.finding.cause != Cause::none || diagnosis.delay <= 0s) continue;
    if (auto waiting = waits_for_interval(facts, facts.flows.at(name))) diagnosis = *std::move(waiting);
  }
  for (const auto& [name, flow] : facts.flows) {
    if (flow.flow->family) take_in_members(name, *flow.flow->family, known);
  }
  return known;
}

std::string duration_setting(Duration duration) {
  for (const auto& [unit, length] : {std::pair<const char*, Duration>("h", 1h), {"m", 1min}, {"s", 1s}}) {
    if (duration % length == 0s) return text("{}{}", duration / length, unit);
  }
  return text("{}ms", duration.count());
}

Json to_json(const Diagnosis& diagnosis) {
  const Finding& finding = diagnosis.finding;
  return Json::object({{"flow", diagnosis.path.front()},
                       {"delay_seconds", diagnosis.delay},
                       {"origin", diagnosis.origin()},
                       {"path", Json::array_of(diagnosis.path)},
                       {"cause", name_of(finding.cause)},
                       {"summary", finding.summary},
                       {"evidence", Json::array_of(finding.evidence)},
                       {"advice", finding.advice},
                       {"setting", Json::or_null(finding.setting)},
                       {"value", Json::or_null(finding.value)},
                       {"command", Json::or_null(finding.command)},
                       {"connection", Json::or_null(finding.connection)},
                       {"input", Json::or_null(finding.input)},
                       {"progress", finding.progress},
                       {"catch_up_seconds", finding.catch_up},
                       {"never_catches_up", finding.never_catches_up}});
}

}  // namespace freshet::monitor
