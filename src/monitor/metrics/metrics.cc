#include "monitor/metrics/metrics.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "monitor/families.h"

namespace freshet::monitor {
namespace {

class Collector {
 public:
  void set_labels(Metric::Labels labels) { labels_ = std::move(labels); }

  void gauge(std::string_view name, std::string_view help, std::optional<double> value,
             const Metric::Labels& more = {}) {
    if (value) add({name, help}, *value, more);
  }
  void counter(std::string_view name, std::string_view help, auto value, const Metric::Labels& more = {}) {
    add({name, help, true}, static_cast<double>(value), more);
  }
  [[nodiscard]] std::vector<Metric> all() const {
    return metrics_ | std::views::values | std::ranges::to<std::vector>();
  }

 private:
  void add(const Metric& kind, double value, const Metric::Labels& more) {
    Metric& metric = metrics_.try_emplace(kind.name, kind).first->second;
    metric.points.emplace_back(labels_, value).labels.append_range(more);
  }

  Metric::Labels labels_;
  std::map<std::string_view, Metric> metrics_;
};

void add_state(Collector& out, const FlowFacts& flow, const Diagnosis& why, Time now) {
  for (const std::string_view status : kStatusNames) {
    out.gauge("flow_status", "1 for the status that the flow has.", status == name_of(flow.status) ? 1 : 0,
              {{"status", std::string(status)}});
  }
  if (why.finding.cause != Cause::none)
    out.gauge("flow_cause", "1 while the flow is held up.", 1,
              {{"cause", std::string(name_of(why.finding.cause))}, {"origin", why.origin()}});
  const Pending& pending = flow.measure.pending;
  out.gauge("flow_delay_seconds", "The age of the oldest record not yet in the flow's result.",
            flow.measure.delay.transform(in_seconds));
  out.gauge("flow_pending_records", "Records that are yet to be written.", pending.records);
  out.gauge("flow_pending_bytes", "Source bytes that are yet to be written.", pending.bytes);
  out.gauge("flow_retained_wal_bytes", "The WAL that PostgreSQL keeps for the family's slot.", pending.retained_wal);
  for (const auto& [partition, lag] : pending.lags)
    out.gauge("flow_lag_records", "Pending records, by partition.", lag, {{"partition", partition}});
  out.gauge("flow_threshold_seconds", "The sync duration past which the flow is delayed.",
            threshold_of(*flow.flow).transform(in_seconds));
  std::optional<Duration> took;
  if (const SyncRecord* last = flow.past->last_sync()) took = duration_of(*last, now);
  if (flow.open_sync) took = std::max(took, std::optional(duration_of(*flow.open_sync, now)));
  out.gauge("flow_sync_duration_seconds", "Of the last sync, or of the open one once that is longer.",
            took.transform(in_seconds));
}

void add_work(Collector& out, const FlowPast& past) {
  out.counter("flow_syncs", "Syncs that completed.", past.synced);
  out.counter("flow_errors", "Syncs that failed.", past.failed);
  out.counter("flow_records_read", "Source records.", past.counts.read);
  out.counter("flow_records_written", "Source records that reached the table.", past.counts.written);
  out.counter("flow_records_quarantined", "Source records that were set aside.", past.counts.quarantined);
  out.counter("flow_records_stale", "Changes that were dropped as older than their key's row.", past.counts.stale);
  out.counter("flow_read_bytes", "Source bytes.", past.counts.bytes);
  for (const auto& [stage, records] : past.handled)
    out.counter("flow_stage_records", "Records that tasks handled, by stage.", records, {{"stage", stage}});
  for (const auto& [kind, count] : std::views::zip(kRequestKindNames, past.requests)) {
    if (count > 0)
      out.counter("flow_store_requests", "Requests to object stores, by kind.", count, {{"kind", std::string(kind)}});
  }
}

void add_family(Collector& out, const Facts& facts, const FlowFacts& own) {
  out.set_labels({{"family", own.flow->name}});
  const auto counts = count_members(facts, own.flow->family.value());
  for (const auto& [status, count] : std::views::zip(kStatusNames, counts))
    out.gauge("family_members", "A family's members, by status.", count, {{"status", std::string(status)}});
  out.gauge("family_delay_seconds", "The longest delay among a family's members.",
            with_members(facts, own).measure.delay.transform(in_seconds));
}

void add_cluster(Collector& out, const Cluster& cluster, const ClusterFacts& facts) {
  const ClusterLoad& load = facts.load;
  out.gauge("cluster_units", "Workers.", load.units);
  out.gauge("cluster_max_units", "The most workers that it may have.", cluster.max_units);
  out.gauge("cluster_busy_units", "Workers that run a task.", load.busy);
  out.gauge("cluster_backlog_tasks", "Tasks that wait for a unit.", load.backlog);
  out.gauge("cluster_cpu_ratio", "The units' average CPU use, from 0 to 1.", load.cpu);
  out.counter("cluster_crashes", "Workers that crashed, hung or ran out of memory.", facts.crashes);
  out.counter("cluster_unit_seconds", "The time that units were held.", in_seconds(load.unit_time));
  for (const auto& [flow, share] : load.flows)
    out.counter("flow_unit_seconds", "The time that units worked for the flow.", in_seconds(share.unit_time),
                {{"flow", flow}});
  for (const ClusterLoad::Worker& worker : load.workers)
    out.gauge("worker_memory_bytes", "Resident memory, by the worker's slot.", worker.memory,
              {{"slot", std::to_string(worker.slot)}});
}

std::string label_text(const std::string& value) {
  std::string escaped;
  for (const char c : value)
    escaped += c == '\n' ? "\\n" : c == '\\' || c == '"' ? std::string{'\\', c} : std::string{c};
  return escaped;
}

}  // namespace

std::vector<Metric> metrics_of(const Facts& facts) {
  Collector out;
  const auto diagnoses = diagnose(facts);
  for (const auto& [name, flow] : facts.flows) {
    if (flow.flow->family) add_family(out, facts, flow);
    Metric::Labels labels{{"flow", name}};
    if (!flow.flow->member_of.empty()) labels.emplace_back("family", flow.flow->member_of);
    out.set_labels(std::move(labels));
    add_state(out, flow, diagnoses.at(name), facts.now);
    add_work(out, *flow.past);
  }
  for (const auto& [name, cluster] : facts.clusters) {
    out.set_labels({{"cluster", name}});
    add_cluster(out, facts.project->clusters.at(name), cluster);
  }
  for (const auto& [name, health] : facts.connections) {
    out.set_labels({{"connection", name}});
    if (health.is_testable)
      out.gauge("connection_up", "Whether it answered when it was last tried.", health.error.empty() ? 1 : 0);
  }
  return out.all();
}

std::string to_prometheus(const std::vector<Metric>& metrics) {
  std::string page;
  for (const Metric& metric : metrics) {
    const std::string name = text("freshet_{}{}", metric.name, metric.is_counter ? "_total" : "");
    page += text("# HELP {0} {1}\n# TYPE {0} {2}\n", name, metric.help, metric.is_counter ? "counter" : "gauge");
    for (const auto& [labels, value] : metric.points) {
      std::string pairs;
      for (const auto& [label, words] : labels)
        pairs += text(R"({}{}="{}")", pairs.empty() ? "" : ",", label, label_text(words));
      page += text("{}{{{}}} {}\n", name, pairs, value);
    }
  }
  return page;
}

}  // namespace freshet::monitor
