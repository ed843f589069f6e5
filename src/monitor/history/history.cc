#include "monitor/history/history.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "monitor/forms.h"
#include "monitor/history/sampling.h"

namespace freshet::monitor {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kFlowState = "flow";
constexpr int kSyncsStored = 2000;
constexpr int kIdleSyncsStored = 200;
constexpr int kIdleSyncsStoredInAll = 200'000;
constexpr int kLinesStored = 200;
constexpr int kClusterEventsStored = 2000;
constexpr std::size_t kSyncsRemembered = 5;
constexpr std::size_t kErrorGroups = 50;
constexpr std::size_t kCrashesRemembered = 20;
constexpr Duration kLongestKept = std::chrono::days(30);

// Errors that differ only in their words with digits, such as offsets, ids and times, are of one kind.
std::string kind_of(const std::string& message) {
  std::string kind;
  std::string word;
  for (const char c : message + ' ') {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-') {
      word += c;
    } else {
      kind += (word.find_first_of("0123456789") == std::string::npos ? word : "#") + c;
      word.clear();
    }
  }
  return kind;
}

std::string as_it_is(const std::string& message) { return message; }

void group(std::vector<ErrorGroup>& groups, const std::string& message, Phase phase, Time at, auto key_of) {
  ErrorGroup merged{message, phase, 1, at, at};
  const auto same =
      std::ranges::find(groups, key_of(message), [&](const ErrorGroup& each) { return key_of(each.message); });
  if (same != groups.end()) {
    merged.count += same->count;
    merged.first_at = same->first_at;
    groups.erase(same);
  }
  groups.insert(groups.begin(), std::move(merged));
  groups.resize(std::min(groups.size(), kErrorGroups));
}

// Each file that fails a sync has a group of its own, though their names may differ only in digits.
void group_errors(std::vector<ErrorGroup>& groups, const SyncRecord& sync, const Error& error, Time at) {
  if (sync.held.empty() || !sync.held.front().fails) return group(groups, describe(error), sync.phase, at, kind_of);
  for (const HeldInput& held : sync.held) {
    if (held.fails) group(groups, held.why, Phase::source, at, as_it_is);
  }
}

Json state_json(const FlowPast& past) {
  return Json::object(
      {{"table", past.table},
       {"first_seen", past.first_seen},
       {"last_record_at", past.last_record_at},
       {"failing_since", past.failing_since},
       {"delayed", past.is_delayed},
       {"quarantined", past.quarantined},
       {"errors", Json::array_of(past.errors, [](const ErrorGroup& each) { return to_json(each, false); })}});
}

FlowPast past_from(const JsonView& state, const std::vector<control::LogEntry>& syncs, Time now) {
  FlowPast past{.first_seen = state["first_seen"].time().value_or(now),
                .last_record_at = state["last_record_at"].time().value_or(now),
                .failing_since = state["failing_since"].time(),
                .is_delayed = state["delayed"].is_true(),
                .table = state["table"].words()};
  if (!state["quarantined"].is_null()) past.quarantined = state["quarantined"].number();
  for (const JsonView& errors : state["errors"].items()) past.errors.push_back(errors_from_json(errors));
  for (const control::LogEntry& entry : syncs) {
    const auto& sync =
        past.syncs.emplace_back(std::make_shared<SyncRecord>(sync_from_json(JsonView::parse(entry.body))));
    if (past.complete_until || sync->error || sync->was_stopped) continue;
    past.complete_until = sync->triggered_at;
    past.completed_at = sync->finished_at;
  }
  return past;
}

}  // namespace

void History::follow_renames(const std::vector<Flow>& flows) {
  const auto states = journal_.states(kFlowState);
  std::map<std::string, std::string> names;  // By table: the name that its history is stored under.
  for (const auto& [name, state] : states) names[state["table"].words()] = name;
  std::set<std::string> settled;
  for (const Flow& flow : flows) {
    if (!states.contains(flow.name)) continue;
    // A state that names no table is taken to be this flow's.
    const std::string table = states.at(flow.name)["table"].words();
    if (table.empty() || table == flow.table.full()) {
      settled.insert(flow.name);
    } else {
      rename(flow.name, names[table] = text("{} ({})", flow.name, table));
    }
  }
  for (const Flow& flow : flows) {
    const auto former = names.find(flow.table.full());
    if (!settled.contains(flow.name) && former != names.end()) rename(former->second, flow.name);
  }
}

void History::rename(const std::string& from, const std::string& to) {
  samples_.rename(flow_subject(from), flow_subject(to));
  control::ControlBatch moves;
  moves.rename_state(kFlowState, from, to);
  for (const std::string_view kind : {kSyncLog, kIdleLog, kLineLog}) moves.rename_entries(kind, from, to);
  journal_.add(moves);
  const std::scoped_lock lock(mutex_);
  flows_.erase(from);
  flows_.erase(to);
}

void History::meet(const std::vector<Flow>& flows, Time now) {
  idle_syncs_stored_ =
      std::clamp<int>(kIdleSyncsStoredInAll / static_cast<int>(flows.size() + 1), 10, kIdleSyncsStored);
  auto states = journal_.states(kFlowState);
  std::map<std::string, Kept> met;
  for (const Flow& flow : flows) {
    if (past(flow.name)->first_seen != Time()) continue;
    const control::LogQuery newest{.kinds = {kSyncLog, kIdleLog}, .subject = flow.name, .limit = kSyncsRemembered};
    const auto syncs = states.contains(flow.name) ? journal_.entries(newest) : std::vector<control::LogEntry>{};
    met[flow.name].past =
        std::make_shared<FlowPast>(past_from(states[flow.name], syncs.value_or(std::vector<control::LogEntry>{}), now));
  }
  const std::scoped_lock lock(mutex_);
  flows_.merge(met);
}

void History::add(const std::string& flow, const TaskRecord& task) {
  samples_.add(flow_subject(flow), {.rates = {{"stage_records_per_second:" + task.stage, task.records}}});
  const std::scoped_lock lock(mutex_);
  if (flows_.contains(flow)) flows_.at(flow).handled[task.stage] += task.records;
}

void History::take_rates(const SyncRecord& sync, std::deque<Recent>& recent, FlowPast& past) {
  constexpr Duration kRateWindow = 1min;
  constexpr Duration kQuarantineWindow = 5min;
  recent.push_front({sync.triggered_at, sync.counts.read, sync.counts.quarantined});
  while (recent.size() > 2 && (sync.triggered_at - recent.back().at > kQuarantineWindow || recent.size() > 1000))
    recent.pop_back();
  double read = 0;
  double quarantined = 0;
  for (const Recent& each : recent) {
    // A sync's records came after the trigger before it.
    const Duration age = sync.triggered_at - each.at;
    if (age > 0s && (age <= kRateWindow || &each == &recent[1])) {
      past.records_per_second = read / in_seconds(age);
      past.rate_window = age;
    }
    if (age > kQuarantineWindow) break;
    read += static_cast<double>(each.read);
    quarantined += static_cast<double>(each.quarantined);
  }
  if (read > 0) past.quarantined = quarantined / read;
}

void History::add(const Flow& flow, const SyncRecord& sync) {
  const Time end = sync.finished_at.value_or(sync.triggered_at);
  const bool is_idle = sync.commits.empty() && sync.tasks.empty() && !sync.error;
  journal_.append(is_idle ? kIdleLog : kSyncLog, flow.name, sync.triggered_at, to_json(sync, end),
                  is_idle ? idle_syncs_stored_.load() : kSyncsStored);
  if (!is_idle || duration_of(sync, end) >= 1s) samples_.add(flow_subject(flow.name), sample_of(sync));

  const std::scoped_lock lock(mutex_);
  Kept& kept = flows_[flow.name];
  FlowPast past = *kept.past;
  past.syncs.insert(past.syncs.begin(), std::make_shared<SyncRecord>(sync));
  past.syncs.resize(std::min(past.syncs.size(), kSyncsRemembered));
  past.table = flow.table.full();
  past.counts += sync.counts;
  past.handled = kept.handled;
  add_counts(past.requests, sync.requests);
  if (sync.counts.read > 0) past.last_record_at = sync.triggered_at;
  take_rates(sync, kept.recent, past);
  const bool overran = duration_of(sync, end) > threshold_of(flow).value_or(Duration::max());
  past.overruns += overran ? 1 : 0;
  past.is_delayed |= overran;
  if (sync.error) {
    ++past.failed;
    past.failing_since = past.failing_since.value_or(sync.triggered_at);
    group_errors(past.errors, sync, *sync.error, end);
  } else if (!sync.was_stopped) {
    ++past.synced;
    past.failing_since.reset();
    past.is_delayed = overran;
    past.complete_until = sync.triggered_at;
    past.completed_at = end;
  }
  if (!is_idle || past.synced == 1 || past.is_delayed != kept.past->is_delayed || kept.past->failing_since)
    journal_.put(kFlowState, flow.name, state_json(past));
  kept.past = std::make_shared<FlowPast>(std::move(past));
}

void History::add(const ClusterEvent& event) {
  journal_.append(kClusterLog, event.cluster, event.at, to_json(event), kClusterEventsStored);
  if (event.type == ClusterEvent::Type::scaled || event.type == ClusterEvent::Type::at_limit) return;
  samples_.add(cluster_subject(event.cluster), {.counts = {{"crashes", 1}}});
  const std::scoped_lock lock(mutex_);
  ClusterFacts& cluster = clusters_[event.cluster];
  ++cluster.crashes;
  cluster.recent_crashes.push_back(event);
  if (cluster.recent_crashes.size() > kCrashesRemembered) cluster.recent_crashes.erase(cluster.recent_crashes.begin());
}

void History::add_line(const std::string& flow, Time at, Severity severity, const std::string& message) {
  journal_.append(kLineLog, flow, at, line_json(at, severity, message), kLinesStored);
}

void History::add(const Facts& facts) {
  std::unique_lock lock(mutex_);
  const Time before = std::exchange(sampled_at_, facts.now).value_or(facts.now);
  const bool trims = facts.now - trimmed_at_ > 1h;
  if (trims) trimmed_at_ = facts.now;
  lock.unlock();
  const Duration elapsed = std::clamp<Duration>(facts.now - before, 0s, 10s);
  for (const auto& [name, flow] : facts.flows) {
    if (flow.measure.delay != 0s) samples_.add(flow_subject(name), sample_of(flow, facts.now));
  }
  for (const auto& [name, cluster] : facts.clusters) {
    if (cluster.load.units + cluster.load.backlog > 0)
      samples_.add(cluster_subject(name), sample_of(cluster.load, facts.project->clusters.at(name), elapsed));
  }
  samples_.advance(facts.now, elapsed);
  if (!trims) return;
  for (const std::string_view kind : {kSyncLog, kIdleLog, kLineLog, kClusterLog, kNotificationLog})
    journal_.forget_before(kind, facts.now - kLongestKept);
}

std::shared_ptr<const FlowPast> History::past(const std::string& flow) const {
  const std::scoped_lock lock(mutex_);
  return flows_.contains(flow) ? flows_.at(flow).past : Kept().past;
}

ClusterFacts History::crashes(const std::string& cluster) const {
  const std::scoped_lock lock(mutex_);
  return clusters_.contains(cluster) ? clusters_.at(cluster) : ClusterFacts{};
}

}  // namespace freshet::monitor
