#include "monitor/facts.h"

#include <algorithm>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

namespace freshet::monitor {
namespace {

void subtract_progress(Pending& pending, const Counts& done) {
  if (pending.records) pending.records = std::max<std::int64_t>(*pending.records - done.read, 0);
  if (pending.bytes) pending.bytes = std::max<Bytes>(*pending.bytes - done.bytes, 0);
}

// A reader's sync leaves the slices that its inputs, or its joins' `wait`, do not yet allow.
bool has_left_slices(const Flow& flow, const SyncRecord& sync) {
  const auto waits = [](const Join& each) { return each.wait > Duration(); };
  return flow.source.reads_flows() && sync.backlog && sync.backlog->records.value_or(0) > sync.counts.read &&
         (sync.commits.empty() || std::ranges::any_of(flow.joins, waits));
}

// With no sync to measure it anew, a rate is spread over the time that has passed since.
void let_rate_decay(FlowFacts& facts, Time now) {
  const FlowPast& past = *facts.past;
  const Time until = facts.open_sync ? facts.open_sync->triggered_at : now;
  const Duration idle = until - past.completed_at.value_or(until);
  if (past.records_per_second.value_or(0) == 0 || idle <= past.rate_window) return;
  auto decayed = std::make_shared<FlowPast>(past);
  decayed->records_per_second = past.records_per_second.value_or(0) * in_seconds(past.rate_window) / in_seconds(idle);
  facts.past = std::move(decayed);
}

void add_stuck_input(Pending& pending, const HeldInput& held) {
  pending.records.reset();
  pending.bytes = std::max(pending.bytes.value_or(0), held.bytes);
  pending.oldest = std::min(pending.oldest.value_or(held.since), held.since);
}

void take_input_delays(Facts& facts, FlowFacts& reader, std::set<std::string>& done) {
  if (!done.insert(reader.flow->name).second) return;
  for (const std::string& name : reader.flow->upstream()) {
    FlowFacts& input = facts.flows.at(name);
    take_input_delays(facts, input, done);
    reader.measure.delay = longer_delay(reader.measure.delay, input.measure.delay);
  }
}

}  // namespace

std::string_view name_of(Status status) { return kStatusNames.at(std::to_underlying(status)); }

std::optional<Duration> threshold_of(const Flow& flow) {
  return flow.delay_threshold.transform(
      [&](double times) { return std::chrono::duration_cast<Duration>(flow.every * times); });
}

Duration duration_of(const SyncRecord& sync, Time now) {
  return std::max(sync.finished_at.value_or(now) - sync.triggered_at, Duration());
}

std::optional<Duration> longer_delay(std::optional<Duration> one, std::optional<Duration> other) {
  if (!one || !other) return std::nullopt;
  return std::max(*one, *other);
}

std::optional<Time> failing_since(const FlowFacts& facts) {
  if (facts.health.failures == 0) return std::nullopt;
  return facts.past->failing_since ? facts.past->failing_since : facts.health.held_since;
}

Status status_of(const FlowFacts& facts, Time now) {
  if (facts.health.paused) return Status::paused;
  if (facts.health.failed) return Status::failed;
  const auto threshold = threshold_of(*facts.flow);
  if (!threshold) return Status::running;
  // A sync that is being tried again is still the same piece of work.
  std::optional<Time> since = failing_since(facts);
  if (!since && facts.open_sync) since = facts.open_sync->triggered_at;
  return facts.past->is_delayed || (since && now - *since > *threshold) ? Status::delayed : Status::running;
}

std::vector<std::string> inputs_of(const Flow& flow) {
  std::vector<std::string> names(flow.source.inputs.size());
  std::ranges::transform(flow.source.inputs, names.begin(), &FlowInput::flow);
  return names;
}

std::optional<Time> source_asked_at(const FlowFacts& facts) {
  const std::optional<SyncRecord>& open = facts.open_sync;
  if (!open || open->phase != Phase::source || open->backlog) return facts.measure.unanswered_since;
  return std::min(open->phase_since, facts.measure.unanswered_since.value_or(open->phase_since));
}

const HeldInput* stuck_input_of(const FlowFacts& facts, Time now) {
  constexpr Duration kLongestPauseInWriting = std::chrono::seconds(5);
  const std::optional<HeldInput>& held = facts.health.held;
  return held && (held->fails || now - held->since > kLongestPauseInWriting) ? &*held : nullptr;
}

void bring_up_to_date(FlowFacts& facts, Time now) {
  Measure& measure = facts.measure;
  const auto take_backlog = [&](const SyncRecord& sync) {
    if (sync.table && (sync.counts.read > 0 || measure.at < sync.triggered_at))
      std::tie(measure.id, measure.totals) = std::tie(sync.table->flow_id, sync.table->totals);
    if (!sync.backlog) return;
    measure.pending = *sync.backlog;
    subtract_progress(measure.pending, sync.counts);
    measure.delay = Duration();
  };
  const SyncRecord* last = facts.past->last_sync();
  if (last != nullptr && last->finished_at > measure.at) {
    const bool has_completed = !last->error && !last->was_stopped;
    if (has_completed && !measure.delay) measure.note.clear();  // It said why the source could not be reached.
    if (has_completed) measure.refusal.reset();
    take_backlog(*last);
    if (has_completed && !has_left_slices(*facts.flow, *last)) {
      measure.pending.copy_size.reset();
      for (auto& [partition, lag] : measure.pending.lags) lag = 0;
      measure.pending.records = measure.pending.bytes = 0;
      measure.pending.oldest.reset();
      measure.delay = Duration();
    } else if (last->error && !last->backlog && last->phase == Phase::source) {
      measure.pending = {};
      measure.delay.reset();
    }
  }
  if (facts.open_sync && facts.open_sync->triggered_at > measure.at) take_backlog(*facts.open_sync);
  // An earlier answer says nothing of what has come since.
  const Time asked_at = source_asked_at(facts).value_or(now);
  if (now - asked_at >= kLongestAnswer && measure.at < asked_at) {
    measure.pending = {};
    measure.delay.reset();
  }
  if (const HeldInput* held = stuck_input_of(facts, now)) add_stuck_input(measure.pending, *held);
  let_rate_decay(facts, now);
  // A database tells only that it has changes, and those came after the last sync.
  if (facts.flow->source.abilities.is_database && facts.flow->family && measure.delay && measure.pending.oldest) {
    measure.pending.oldest = std::max(measure.pending.oldest, facts.past->complete_until);
    measure.delay = Duration();
  }
  if (measure.delay && measure.pending.oldest) measure.delay = std::max(*measure.delay, now - *measure.pending.oldest);
}

void pass_delays_on(Facts& facts) {
  std::set<std::string> done;
  for (auto& [name, flow] : facts.flows) take_input_delays(facts, flow, done);
}

}  // namespace freshet::monitor
