#include "monitor/diagnosis/slowness.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.h"
#include "model/definition/graph.h"
#include "monitor/diagnosis/effort.h"

namespace freshet::monitor {
namespace {

using namespace std::chrono_literals;

constexpr double kBusyCpu = 0.85;

std::string percent(double share) { return text("{:.0f}%", share * 100); }

bool depends_on(const Facts& facts, const Flow& flow, const std::string& other) {
  return std::ranges::any_of(flow.upstream(), [&](const std::string& name) {
    return name == other || depends_on(facts, *facts.flows.at(name).flow, other);
  });
}

// Each method gives one cause, if the facts show it.
struct Examination {
  const Facts& facts;
  const FlowFacts& state;
  const Flow& flow = *state.flow;
  const Cluster& cluster = facts.project->clusters.at(flow.cluster);
  const ClusterLoad& load = facts.clusters.at(flow.cluster).load;
  Effort effort{state, facts.now};
  // On the flow's cluster. Flows downstream of this one are left out, as their delay says nothing of the cluster.
  std::int64_t late_flows = std::ranges::count_if(facts.flows, [this](const auto& other) {
    return other.second.flow->cluster == flow.cluster && is_lagging(other.second, facts.now) &&
           !depends_on(facts, *other.second.flow, flow.name);
  });

  [[nodiscard]] std::string own(std::string_view key) const { return text("flows.{}.{}", flow.name, key); }
  [[nodiscard]] std::string of_cluster(std::string_view key) const { return text("clusters.{}.{}", flow.cluster, key); }

  [[nodiscard]] std::string time_in(Phase phase, std::string_view doing) const {
    const Duration time = effort.time.contains(phase) ? effort.time.at(phase) : 0s;
    return text("{} of that goes to {}",
                percent(std::min(in_seconds(time) / std::max(in_seconds(effort.duration), 0.001), 1.0)), doing);
  }

  [[nodiscard]] Finding short_interval(std::string evidence) const {
    const Duration enough = std::chrono::ceil<std::chrono::seconds>(effort.per_sync(effort.duration) * 3 / 2);
    return {Cause::short_interval,
            "`every` is shorter than the least that a sync takes",
            {std::move(evidence)},
            text("Raise `every` to {} or more. More shards would not help.", format_duration(enough)),
            own("every"),
            duration_setting(enough)};
  }

  // A view runs whole on one unit, so neither shards nor units make it faster.
  [[nodiscard]] std::optional<Finding> outgrown_view() const {
    if (!flow.view || effort.longest_phase() != Phase::tasks || effort.waited > effort.worked) return std::nullopt;
    Finding finding = short_interval(time_in(Phase::tasks, "running the view over all rows of its inputs"));
    finding.summary = "its view has outgrown `every`";
    finding.advice += " An `aggregate`, or a `join` to a flow, costs only by what has changed.";
    return finding;
  }

  // A database's family reads the log itself, and makes its slot before that.
  [[nodiscard]] Finding slow_source() const {
    if (!flow.family || !flow.source.abilities.is_database || effort.is_small)
      return short_interval(time_in(Phase::source, "asking the source what there is to read"));
    if (!state.past->complete_until) {
      return {Cause::waiting,
              "it waits for the database to start its log",
              {"that waits for the transactions which were open"},
              "End long transactions in the database, or wait for them."};
    }
    return {Cause::volume,
            "the database has more changes than can be read within `every`",
            {time_in(Phase::source, "reading the database's log")},
            "The log is read over one connection. Leave tables out with `exclude`, or split them among families.",
            own("from")};
  }

  [[nodiscard]] std::optional<Finding> outside_tasks() const {
    constexpr Duration kUsualCost = 400ms;
    const Phase phase = effort.longest_phase();
    if (phase == Phase::tasks || (effort.is_small && effort.per_sync(effort.time.at(phase)) < kUsualCost))
      return std::nullopt;
    // What a reader asks its source is in the lake.
    const bool is_in_lake = phase == Phase::catalog || (phase == Phase::source && flow.source.reads_flows());
    if (is_in_lake && effort.in_store.contains(phase) && 2 * effort.in_store.at(phase) > effort.time.at(phase)) {
      return Finding{
          Cause::slow_store,
          "the lake's object store answers slowly",
          {time_in(phase, "loading and committing tables, mostly in requests to the object store")},
          "Look at the object store, and at the network on the way to it. A longer `every` makes fewer requests.",
          "lake"};
    }
    switch (is_in_lake ? Phase::catalog : phase) {
      case Phase::target:
        return Finding{Cause::slow_target,
                       "its target takes rows slowly",
                       {time_in(phase, "delivering to the target")},
                       "Look for locks, load or throttling at the target. A longer `every` makes fewer deliveries.",
                       own("to")};
      case Phase::catalog:
        return Finding{Cause::slow_catalog,
                       "the catalog answers slowly",
                       {time_in(phase, "loading the table, committing and publishing")},
                       "Look at the catalog of record and those in `publish_to`. A longer `every` or a larger "
                       "`max_commit_size` makes fewer commits.",
                       "lake.catalog"};
      case Phase::services:
        return Finding{
            Cause::table_service,
            "table services hold up its syncs",
            {time_in(phase, "compaction, clustering and cleaning")},
            "Let them run less often with `maintenance`, or make fewer and larger files with a longer `every`.",
            own("maintenance")};
      case Phase::lookups:
        return short_interval(time_in(phase, "waiting for the lookups that it joins, as `wait` asks"));
      case Phase::source: return slow_source();
      case Phase::tasks: break;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Finding> cluster_limit() const {
    const int waiting = load.flows.contains(flow.name) ? load.flows.at(flow.name).waiting : 0;
    const bool is_full = load.units >= cluster.max_units;
    const bool is_held = cluster.locked || cluster.scaling == Scaling::none;
    // A task also waits while its worker starts, which is no sign of a limit.
    const bool waits = (waiting > 0 && load.busy >= load.units) ||
                       (effort.waited * 2 > effort.worked && effort.per_sync(effort.waited) > 500ms);
    if (!waits || !(is_full || (is_held && (late_flows < 2 || load.cpu <= kBusyCpu)))) return std::nullopt;
    return Finding{
        Cause::cluster_limit,
        text("cluster '{}' is at its limit of {}", flow.cluster, counted(load.units, "unit")),
        {text("its tasks waited {} for a unit and worked {}", format_duration(effort.waited),
              format_duration(effort.worked)),
         text("the cluster has {} waiting, and {} late", counted(load.backlog, "task"), counted(late_flows, "flow"))},
        is_full ? "Raise `max_units`, or move flows to another cluster."
                : "Let the cluster grow: it is locked, or its `scaling` is `none`.",
        of_cluster(is_full          ? "max_units"
                   : cluster.locked ? "locked"
                                    : "scaling"),
        is_full          ? std::to_string(2 * cluster.max_units)
        : cluster.locked ? "false"
                         : ""};
  }

  [[nodiscard]] std::optional<Finding> crowded() const {
    if (late_flows < 2) return std::nullopt;
    if (auto finding = cluster_limit()) return finding;
    if (load.cpu <= kBusyCpu) return std::nullopt;
    return Finding{Cause::cluster_cpu,
                   text("cluster '{}' is short of CPU", flow.cluster),
                   {text("{} are late on it, and its {} average {} CPU", counted(late_flows, "flow"),
                         counted(load.units, "unit"), percent(load.cpu))},
                   "Give the cluster more units and the flows more shards, or move flows to another cluster.",
                   of_cluster(load.units >= cluster.max_units ? "max_units" : "min_units")};
  }

  [[nodiscard]] const Pending& backlog() const {
    if (state.open_sync && state.open_sync->backlog) return *state.open_sync->backlog;
    // Not every sync asks for it.
    for (const auto& sync : state.past->syncs) {
      if (state.measure.pending.records.value_or(0) == 0 && sync->backlog) return *sync->backlog;
    }
    return state.measure.pending;
  }

  [[nodiscard]] std::optional<Finding> uneven_shards() const {
    std::vector<std::pair<int, std::string>> parts{
        {std::max(backlog().partitions, state.measure.pending.partitions), "partitions of its source"}};
    for (const std::string& input : inputs_of(flow))
      parts.emplace_back(facts.flows.at(input).flow->shards.value_or(0), text("shards of '{}'", input));
    for (const auto& [count, what] : parts) {
      if (!flow.shards || count % *flow.shards == 0) continue;

      return Finding{Cause::uneven_shards,
                     text("its {} shards do not divide the {} {}", *flow.shards, count, what),
                     {"some shards get more to do than others, and a commit waits for the last"},
                     text("Set `shards` to one of {}, or to `auto`.", shards_that_fit(count)),
                     own("shards"),
                     "auto"};
    }
    return std::nullopt;
  }

  // The longest task of a stage of one commit, if it took most of a sync's time and far longer than the next.
  [[nodiscard]] std::string straggler() const {
    std::map<std::pair<std::int64_t, std::string>, std::vector<const TaskRecord*>> peers;
    for (const TaskRecord& task : effort.tasks) peers[{task.commit, task.stage}].push_back(&task);
    std::string evidence;
    Duration lost{};
    for (auto& [key, tasks] : peers) {
      std::ranges::sort(tasks, std::greater(), &TaskRecord::elapsed);
      if (tasks.size() < 2 || tasks[0]->elapsed < 3 * tasks[1]->elapsed) continue;
      lost += tasks[0]->elapsed - tasks[1]->elapsed;
      evidence = text("one {} task took {} for {}, and the next longest {} for {}", key.second,
                      format_duration(tasks[0]->elapsed), counted(tasks[0]->records, "record"),
                      format_duration(tasks[1]->elapsed), with_commas(tasks[1]->records));
    }
    return lost * 3 > effort.duration ? evidence : "";
  }

  [[nodiscard]] std::string hot_partition() const {
    const auto& lags = backlog().lags;
    const auto hottest = std::ranges::max_element(lags, {}, [](const auto& entry) { return entry.second; });
    const std::int64_t all = backlog().records.value_or(0);
    if (flow.shards.value_or(1) < 2 || lags.size() < 2 || all == 0 || hottest->second * 5 < all * 4) return "";
    return text("partition {} holds {} of the {} pending", hottest->first, with_commas(hottest->second),
                counted(all, "record"));
  }

  // In the open commit, all tasks but one ended in the first third of its time.
  [[nodiscard]] std::string last_task_running() const {
    if (!state.open_sync || state.open_sync->tasks.empty() || state.open_sync->phase != Phase::tasks ||
        !load.flows.contains(flow.name))
      return "";
    const SyncRecord& sync = *state.open_sync;
    const TaskRecord& last = sync.tasks.back();
    const ClusterLoad::Share& share = load.flows.at(flow.name);
    const bool is_first_stage =
        std::ranges::all_of(sync.tasks, [&](const TaskRecord& task) { return task.stage == last.stage; });
    const Duration since = facts.now - last.finished_at;
    if (!sync.commits.empty() || !is_first_stage || share.running != 1 || share.waiting > 0 ||
        flow.shards.value_or(1) < 2 || std::cmp_not_equal(sync.tasks.size() + 1, flow.shards.value_or(1)) ||
        since < 2 * (last.finished_at - sync.triggered_at))
      return "";
    return text("one {} task is still running, {} after the others ended", last.stage, format_duration(since));
  }

  [[nodiscard]] std::optional<Finding> skew() const {
    std::vector<std::string> evidence{hot_partition(), straggler(), last_task_running()};
    std::erase(evidence, "");
    if (evidence.empty()) return std::nullopt;
    return Finding{Cause::skew, "one shard has far more to do than the others", evidence,
                   "Spread records more evenly over partitions or files. `shards: auto` splits a hot Kafka partition; "
                   "a compressed file cannot be split.",
                   own("shards")};
  }

  [[nodiscard]] Finding volume() const {
    const bool has_room = flow.shards.value_or(cluster.max_units) < cluster.max_units;
    return {Cause::volume,
            "it makes steady progress, but has more to do than fits in `every`",
            {time_in(Phase::tasks, "its tasks")},
            has_room ? text("Raise `shards` from {}, or set it to `auto`; the cluster allows {}.",
                            flow.shards.value_or(0), counted(cluster.max_units, "unit"))
                     : text("Give it more shards: raise `max_units` from {}{}.", cluster.max_units,
                            flow.shards ? ", and `shards` with it" : ""),
            has_room ? own("shards") : of_cluster("max_units"),
            has_room      ? "auto"
            : flow.shards ? ""
                          : std::to_string(2 * cluster.max_units)};
  }

  [[nodiscard]] Finding cause() const {
    if (auto finding = outgrown_view()) return *std::move(finding);
    if (auto finding = outside_tasks()) return *std::move(finding);
    if (effort.is_small) {
      const std::string evidence =
          text("each reads only about {}", counted(effort.counts.read / effort.syncs, "record"));
      return cluster_limit().value_or(short_interval(evidence));
    }
    if (auto finding = uneven_shards()) return *std::move(finding);
    if (auto finding = skew()) return *std::move(finding);
    if (auto finding = crowded()) return *std::move(finding);
    return cluster_limit().value_or(volume());
  }
};

void add_pace(Finding& finding, const FlowFacts& flow, Time now) {
  constexpr double kLeastMargin = 1.05;
  const auto pace = pace_of(flow, now);
  if (!pace) return;
  const auto amount = [&](double value) {
    return pace->in_records ? counted(std::llround(value), "record") : format_size(std::llround(value));
  };
  finding.evidence.push_back(text("it handles {} a second while {} arrive, and has {} pending", amount(pace->speed),
                                  amount(pace->arrival), amount(pace->pending)));
  if (pace->speed > pace->arrival * kLeastMargin) {
    finding.catch_up = Duration(std::llround(1000 * (pace->pending - pace->under_way) / (pace->speed - pace->arrival)));
  } else {
    finding.never_catches_up = pace->is_settled;
  }
}

}  // namespace

bool is_stalled(const FlowFacts& flow, Time now) {
  constexpr Duration kLongestStep = 8s;
  if (!flow.open_sync) return false;
  const Phase phase = flow.open_sync->phase;
  if (phase != Phase::source && phase != Phase::catalog && phase != Phase::target) return false;
  Duration usual{};
  for (const auto& sync : flow.past->syncs) {
    if (!sync->error && sync->time.contains(phase)) usual = std::max(usual, sync->time.at(phase));
  }
  return now - flow.open_sync->phase_since > std::max(kLongestStep, 3 * usual);
}

bool is_lagging(const FlowFacts& flow, Time now) {
  if (flow.health.paused) return false;
  if (is_stalled(flow, now)) return true;
  if (flow.flow->delay_threshold) return flow.status == Status::delayed;
  const Duration every = flow.flow->every;
  const Duration too_long =
      std::min(std::max<Duration>(2 * every, 5s), std::max(every, flow.flow->alert.delay.value_or(Duration::max())));
  if (flow.open_sync && duration_of(*flow.open_sync, now) > too_long) return true;
  const auto& past = flow.past->syncs;
  if (past.empty() || past.front()->error || (!flow.open_sync && now - past.front()->finished_at.value_or(now) > 1min))
    return false;
  const auto overran = [&](const auto& sync) { return duration_of(*sync, now) > every && sync->counts.read > 0; };
  return duration_of(*past.front(), now) > too_long ||
         (past.size() >= 3 && std::ranges::all_of(past | std::views::take(3), overran));
}

std::optional<Finding> crashing(const Facts& facts, const FlowFacts& flow) {
  const ClusterFacts& cluster = facts.clusters.at(flow.flow->cluster);
  const bool is_failing = flow.health.failures > 0;
  if (!is_failing && !is_lagging(flow, facts.now)) return std::nullopt;
  const std::string setting = "clusters." + flow.flow->cluster;
  if (!cluster.load.error.empty() && cluster.load.workers.empty()) {
    return Finding{.cause = Cause::worker_crashes,
                   .summary = text("cluster '{}' cannot start workers", flow.flow->cluster),
                   .evidence = {cluster.load.error},
                   .advice = "Mend what the error names.",
                   .setting = setting,
                   .never_catches_up = true};
  }
  const SyncRecord* last = flow.past->last_sync();
  const Time since = is_failing && last != nullptr ? last->triggered_at : Effort(flow, facts.now).since;
  std::vector<ClusterEvent> crashes = cluster.recent_crashes;
  std::erase_if(crashes, [&](const ClusterEvent& crash) { return crash.flow != flow.flow->name || crash.at < since; });
  if (crashes.empty()) return std::nullopt;
  const bool lacks_memory = std::ranges::contains(crashes, ClusterEvent::Type::out_of_memory, &ClusterEvent::type);
  Finding finding{Cause::worker_crashes,
                  lacks_memory ? "its workers die for lack of memory" : "its workers crash",
                  {text("{} ended in the last {}", counted(std::ssize(crashes), "worker"),
                        format_duration(facts.now - crashes.front().at)),
                   "the last: " + crashes.back().reason},
                  lacks_memory ? "Raise `unit_memory`, or lower `max_commit_size`."
                               : "Look in the log for what ends them, and at the machines that they run on.",
                  lacks_memory ? setting + ".unit_memory" : setting};
  if (is_failing) finding.evidence.push_back("the last error: " + flow.health.last_error);
  finding.never_catches_up = is_failing;
  if (!is_failing) add_pace(finding, flow, facts.now);
  return finding;
}

Finding explain_slowness(const Facts& facts, const FlowFacts& flow) {
  const Examination examination{facts, flow};
  Finding finding = examination.cause();
  const Effort& effort = examination.effort;
  finding.evidence.insert(finding.evidence.begin(),
                          text("a sync takes {}, and `every` is {}", format_duration(effort.per_sync(effort.duration)),
                               format_duration(flow.flow->every)));
  // What has been done so far says nothing of when a target, or whatever else it waits for, lets it go on.
  if (finding.cause == Cause::slow_target || is_stalled(flow, facts.now)) return finding;
  add_pace(finding, flow, facts.now);
  // Each of its syncs takes all that is pending, however they compare with `every`.
  if (finding.cause == Cause::short_interval)
    std::tie(finding.catch_up, finding.never_catches_up) = std::pair(effort.per_sync(effort.duration), false);
  return finding;
}

}  // namespace freshet::monitor
