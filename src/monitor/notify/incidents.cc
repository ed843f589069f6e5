#include "monitor/notify/incidents.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "monitor/diagnosis/slowness.h"

namespace freshet::monitor {

using namespace std::chrono_literals;

struct Incidents::Moment {
  const Facts& facts;
  const std::map<std::string, Diagnosis>& diagnoses;
  std::map<std::string, std::string> troubles;  // The event of each flow that has one.

  [[nodiscard]] std::string key_of(const std::string& flow) const {
    const Diagnosis& why = diagnoses.at(flow);
    const Cause cause = why.finding.cause;
    if (!why.finding.connection.empty()) return "connection " + why.finding.connection;
    if (cause == Cause::cluster_limit || cause == Cause::cluster_cpu)
      return "cluster " + facts.flows.at(why.origin()).flow->cluster;
    // One mistake in a family's definition holds up all its members.
    const std::string& family = facts.flows.at(why.origin()).flow->member_of;
    return "flow " + (family.empty() ? why.origin() : family);
  }

  // Its connections have been tried since `time`, so the diagnosis knows whether one is to blame.
  [[nodiscard]] bool is_examined(const std::string& flow, Time time) const {
    const Diagnosis& why = diagnoses.at(flow);
    const auto is_tried = [&](const std::string& name) { return facts.connections.at(name).checked_at >= time; };
    const FlowFacts& origin = facts.flows.at(why.origin());
    const bool is_in_doubt = !origin.health.paused && why.finding.connection.empty() &&
                             (origin.health.failures > 0 || is_lagging(origin, facts.now));
    return !facts.is_served || !is_in_doubt || std::ranges::all_of(origin.connections, is_tried);
  }

  [[nodiscard]] Notification notification(std::string event, const std::string& flow, std::set<std::string> flows,
                                          const std::string& what, std::string alert = "") const {
    const Diagnosis& why = diagnoses.at(flow);
    std::string summary = text("{} {}", flow, what);
    if (flows.size() > 1) summary += text(", with {}", counted(std::ssize(flows) - 1, "other flow"));
    if (why.finding.cause != Cause::none && event != "recovered")
      summary += text(": {}{}", why.origin() == flow ? "" : text("at {}, ", why.origin()), why.finding.summary);
    return {std::move(event), flow, std::move(flows), facts.now, std::move(summary), std::move(alert), why};
  }
};

namespace {

// An unknown delay is at most the time since the flows that it depends on were last complete.
bool exceeds_delay(const Facts& facts, const FlowFacts& flow, const Diagnosis& why) {
  if (!flow.flow->alert.delay) return false;
  const FlowPast& origin = *facts.flows.at(why.origin()).past;
  const Duration at_most =
      why.finding.cause == Cause::none ? 0s : facts.now - origin.complete_until.value_or(origin.first_seen);
  return flow.measure.delay.value_or(at_most) > *flow.flow->alert.delay;
}

std::set<std::string> set_in(const JsonView& json) { return json.texts() | std::ranges::to<std::set>(); }

}  // namespace

Json to_json(const Notification& notification) {
  return Json::object({{"event", notification.event},
                       {"flow", notification.flow},
                       {"flows", Json::array_of(notification.flows)},
                       {"at", notification.at},
                       {"summary", notification.summary},
                       {"alert", Json::or_null(notification.alert)},
                       {"why", notification.why ? to_json(*notification.why) : Json()}});
}

Incidents::Incidents(const JsonView& stored) : alerts_(set_in(stored["alerts"])) {
  for (const JsonView& each : stored["open"].items())
    open_.push_back({set_in(each["keys"]), set_in(each["flows"]), set_in(each["told"]), each["subject"].words(),
                     each["since"].time().value_or(Time())});
  for (const auto& [flow, times] : stored["delays"].members()) {
    for (const JsonView& time : times.items()) delays_[flow].push_back(time.time().value_or(Time()));
  }
}

Json Incidents::state() const {
  const auto incident_json = [](const Incident& each) {
    return Json::object({{"keys", Json::array_of(each.keys)},
                         {"flows", Json::array_of(each.flows)},
                         {"told", Json::array_of(each.told)},
                         {"subject", each.subject},
                         {"since", each.since}});
  };
  std::map<std::string, Json> delays;
  for (const auto& [flow, times] : delays_) delays[flow] = Json::array_of(times);
  return Json::object({{"open", Json::array_of(open_, incident_json)},
                       {"alerts", Json::array_of(alerts_)},
                       {"delays", Json::object_of(delays)}});
}

std::vector<Notification> Incidents::update(const Facts& facts, const std::map<std::string, Diagnosis>& diagnoses) {
  Moment moment{facts, diagnoses};
  for (const auto& [name, flow] : facts.flows) {
    // A slow sync and the quick one after it may both fall between two updates.
    const bool has_overrun = std::exchange(overruns_[name], flow.past->overruns) != flow.past->overruns;
    if (flow.status == Status::failed) {
      moment.troubles[name] = "failed";
    } else if (flow.status == Status::delayed || (has_overrun && flow.status == Status::running)) {
      moment.troubles[name] = "delayed";
    } else if (exceeds_delay(facts, flow, diagnoses.at(name))) {
      moment.troubles[name] = "alert";
    }
  }
  std::vector<Notification> due;
  gather(moment, due);
  for (Incident& incident : open_) announce(moment, incident, due);
  raise_alerts(moment, due);
  return due;
}

void Incidents::gather(const Moment& moment, std::vector<Notification>& due) {
  const auto& flows = moment.facts.flows;
  for (Incident& incident : open_) {
    // A flow stays where it is while its diagnosis changes, and until its delay is known again.
    std::erase_if(incident.flows, [&](const std::string& name) {
      if (!flows.contains(name)) return true;
      const FlowFacts& flow = flows.at(name);
      // A pause does not end a failure that has been told: its end is told when the flow runs again.
      if (flow.health.paused && flow.health.failed && incident.told.contains("failed")) return false;
      return !moment.troubles.contains(name) && (flow.measure.delay || !flow.flow->alert.delay);
    });
    // Once all its flows are paused, an incident takes in no others: their troubles are new incidents.
    const auto is_paused = [&](const std::string& name) { return flows.at(name).health.paused; };
    if (std::ranges::all_of(incident.flows, is_paused)) {
      incident.keys.clear();
      continue;
    }
    for (const std::string& name : incident.flows) incident.keys.insert(moment.key_of(name));
  }
  for (const std::string& name : moment.troubles | std::views::keys) {
    if (std::ranges::any_of(open_, [&](const Incident& each) { return each.flows.contains(name); })) continue;
    const std::string key = moment.key_of(name);
    auto home = std::ranges::find_if(open_, [&](const Incident& each) { return each.keys.contains(key); });
    if (home == open_.end()) home = open_.insert(home, {.keys = {key}, .since = moment.facts.now});
    home->flows.insert(name);
  }
  // An incident that has not been announced yet is merged into another that turns out to have the same cause.
  for (Incident& young : open_) {
    const auto same = std::ranges::find_if(open_, [&](const Incident& other) {
      return &other != &young && !other.flows.empty() &&
             std::ranges::find_first_of(other.keys, young.keys) != other.keys.end();
    });
    if (young.told.empty() && same != open_.end()) same->flows.merge(young.flows);
  }
  std::erase_if(open_, [&](const Incident& incident) {
    if (!incident.flows.empty()) return false;
    const bool told_of_status = incident.told.contains("delayed") || incident.told.contains("failed");
    if (told_of_status && flows.contains(incident.subject) && flows.at(incident.subject).status == Status::running)
      due.push_back(moment.notification("recovered", incident.subject, {incident.subject}, "is running again"));
    return true;
  });
}

void Incidents::announce(const Moment& moment, Incident& incident, std::vector<Notification>& due) {
  constexpr Duration kLongestExamination = 15s;
  const bool is_outage =
      std::ranges::any_of(incident.keys, [](const std::string& key) { return key.starts_with("connection"); });
  for (const std::string event : {"failed", "delayed", "alert"}) {
    if (incident.told.contains("failed") || (is_outage && !incident.told.empty())) return;
    if (incident.told.contains(event)) continue;
    std::string subject;
    for (const std::string& name : incident.flows) {
      if (!moment.troubles.contains(name) || moment.troubles.at(name) != event) continue;
      if (subject.empty() || moment.diagnoses.at(name).path.size() < moment.diagnoses.at(subject).path.size())
        subject = name;
    }
    if (subject.empty()) continue;
    if (moment.facts.now - incident.since < kLongestExamination && !moment.is_examined(subject, incident.since)) return;
    if (event == "delayed" && !may_announce_delay(subject, moment.facts.now)) continue;
    const Duration limit = moment.facts.flows.at(subject).flow->alert.delay.value_or(0s);
    const std::string what = event == "failed"    ? "has failed"
                             : event == "delayed" ? "is delayed"
                                                  : text("is more than {} behind", format_duration(limit));
    due.push_back(moment.notification(event, subject, incident.flows, what, event == "alert" ? "delay" : ""));
    incident.told.insert(event);
    if (event != "alert") incident.subject = subject;
  }
}

bool Incidents::may_announce_delay(const std::string& flow, Time now) {
  constexpr std::size_t kMostInADay = 3;
  std::vector<Time>& times = delays_[flow];
  std::erase_if(times, [&](Time time) { return now - time >= 24h; });
  if (times.size() >= kMostInADay) return false;
  times.push_back(now);
  return true;
}

void Incidents::raise_alerts(const Moment& moment, std::vector<Notification>& due) {
  std::set<std::string> holding;
  const auto is_new = [&](const std::string& key) { return holding.insert(key).second && !alerts_.contains(key); };
  for (const auto& [name, flow] : moment.facts.flows) {
    const Diagnosis& why = moment.diagnoses.at(name);
    const Alert& alert = flow.flow->alert;
    if (alert.silent_for && why.finding.cause == Cause::silent_source && is_new("silent " + why.origin()))
      due.push_back(moment.notification("alert", name, {name}, "gets no records", "silent_for"));
    const double share = flow.past->quarantined.value_or(0);
    if (share > alert.quarantined.value_or(1) && is_new("quarantined " + name)) {
      due.push_back(moment.notification(
          "alert", name, {name},
          text("quarantines {:.3g}% of its records; `freshet quarantine list {}` says why", share * 100, name),
          "quarantined"));
    }
    const Bytes retained = flow.measure.pending.retained_wal.value_or(0);
    if (alert.retained_wal && retained > *alert.retained_wal && is_new("retained_wal " + name))
      due.push_back(moment.notification(
          "alert", name, {name}, text("makes PostgreSQL keep {} of WAL", format_size(retained)), "retained_wal"));
    for (const std::string& catalog : flow.health.diverged) {
      if (!is_new(text("diverged {} {}", name, catalog))) continue;
      due.push_back(moment.notification(
          "alert", name, {name},
          text("is no longer published in '{}', because another writer has committed to {} there; drop that entry "
               "without purging",
               catalog, flow.flow->table.full()),
          "diverged"));
    }
  }
  alerts_ = std::move(holding);
}

}  // namespace freshet::monitor
