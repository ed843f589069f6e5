#include "monitor/forms.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>
#include <vector>

namespace freshet::monitor {
namespace {

constexpr std::array<std::string_view, 6> kPhases{"source", "lookups", "tasks", "catalog", "services", "target"};
constexpr std::array<std::string_view, 5> kClusterEvents{"scaled", "at_limit", "crashed", "out_of_memory", "hung"};

// An unknown name gives the first phase.
Phase phase_named(const std::string& name) {
  return static_cast<Phase>((std::ranges::find(kPhases, name) - kPhases.begin()) % std::ssize(kPhases));
}

Json commit_json(const CommitRecord& commit) {
  return Json::object({{"number", commit.number},
                       {"started_at", commit.started_at},
                       {"finished_at", commit.finished_at},
                       {"duration_seconds", commit.finished_at - commit.started_at},
                       {"catalog_seconds", commit.in_catalog},
                       {"shards", commit.shards},
                       {"records", commit.counts.read},
                       {"bytes", commit.counts.bytes}});
}

Json task_json(const TaskRecord& task) {
  return Json::object({{"stage", task.stage},
                       {"worker", task.worker},
                       {"commit", task.commit},
                       {"finished_at", task.finished_at},
                       {"waited_seconds", task.waited},
                       {"duration_seconds", task.elapsed},
                       {"cpu_seconds", task.cpu_time},
                       {"peak_memory", task.peak_memory},
                       {"records", task.records},
                       {"bytes", task.bytes}});
}

template <class T>
std::span<const T> newest(const std::vector<T>& all, std::size_t count) {
  return std::span(all).last(std::min(count, all.size()));
}

}  // namespace

std::string_view name_of(Phase phase) { return kPhases.at(std::to_underlying(phase)); }

Json line_json(Time at, Severity severity, const std::string& message) {
  constexpr std::array<std::string_view, 3> kLevels{"info", "warning", "error"};
  return Json::object({{"at", at}, {"level", kLevels.at(std::to_underlying(severity))}, {"message", message}});
}

Json to_json(const Pending& pending) { return Json::object({{"records", pending.records}, {"bytes", pending.bytes}}); }

Json to_json(const SyncRecord& sync, Time now) {
  std::map<std::string, Duration> phases;
  for (const auto& [phase, time] : sync.time) phases.emplace(name_of(phase), time);
  return Json::object({{"triggered_at", sync.triggered_at},
                       {"finished_at", sync.finished_at},
                       {"duration_seconds", duration_of(sync, now)},
                       {"records", sync.counts.read},
                       {"bytes", sync.counts.bytes},
                       {"written", sync.counts.written},
                       {"quarantined", sync.counts.quarantined},
                       {"backlog", sync.backlog ? to_json(*sync.backlog) : Json()},
                       {"phase", name_of(sync.phase)},
                       {"seconds_by_phase", Json::object_of(phases)},
                       {"error", sync.error ? Json(describe(*sync.error)) : Json()},
                       {"stopped", sync.was_stopped},
                       {"commits", Json::array_of(newest(sync.commits, 100), commit_json)},
                       {"tasks", Json::array_of(newest(sync.tasks, 200), task_json)}});
}

SyncRecord sync_from_json(const JsonView& json) {
  SyncRecord sync{.triggered_at = json["triggered_at"].time().value_or(Time()),
                  .finished_at = json["finished_at"].time(),
                  .counts = {.read = json["records"].integer(), .bytes = json["bytes"].integer()},
                  .phase = phase_named(json["phase"].words()),
                  .was_stopped = json["stopped"].is_true()};
  if (!json["error"].is_null()) sync.error = Error{Fault::transient, json["error"].words()};
  for (const auto& [phase, time] : json["seconds_by_phase"].members()) sync.time[phase_named(phase)] = time.seconds();
  for (const JsonView& task : json["tasks"].items()) {
    sync.tasks.push_back({.stage = task["stage"].words(),
                          .commit = task["commit"].integer(),
                          .waited = task["waited_seconds"].seconds(),
                          .elapsed = task["duration_seconds"].seconds(),
                          .cpu_time = task["cpu_seconds"].seconds(),
                          .records = task["records"].integer(),
                          .bytes = task["bytes"].integer()});
  }
  return sync;
}

Json to_json(const ErrorGroup& errors, bool is_continuous) {
  return Json::object({{"message", errors.message},
                       {"phase", name_of(errors.phase)},
                       {"count", errors.count},
                       {"first_at", errors.first_at},
                       {"last_at", errors.last_at},
                       {"continuous", is_continuous}});
}

ErrorGroup errors_from_json(const JsonView& json) {
  return {json["message"].words(), phase_named(json["phase"].words()), json["count"].integer(),
          json["first_at"].time().value_or(Time()), json["last_at"].time().value_or(Time())};
}

Json to_json(const ClusterEvent& event) {
  return Json::object({{"at", event.at},
                       {"type", kClusterEvents.at(std::to_underlying(event.type))},
                       {"reason", event.reason},
                       {"from_units", event.from_units},
                       {"to_units", event.to_units},
                       {"flow", Json::or_null(event.flow)},
                       {"worker", Json::or_null(event.worker)}});
}

}  // namespace freshet::monitor
