// What to tell the operator, and when not to.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "monitor/diagnosis/diagnosis.h"

namespace freshet::monitor {

struct Notification {
  std::string event;  // delayed, recovered, failed, alert or test.
  std::string flow;
  std::set<std::string> flows;
  Time at;
  std::string summary;
  std::string alert;
  std::optional<Diagnosis> why;
};

Json to_json(const Notification& notification);

// Groups the flows that have one trouble into an incident, so that the trouble is announced only once. Does no I/O.
class Incidents {
 public:
  // From what state() gave.
  explicit Incidents(const JsonView& stored = {});

  std::vector<Notification> update(const Facts& facts, const std::map<std::string, Diagnosis>& diagnoses);
  [[nodiscard]] Json state() const;

 private:
  struct Incident {
    std::set<std::string> keys;   // What it has been put down to: a connection, a cluster or a flow.
    std::set<std::string> flows;  // That it still holds up.
    std::set<std::string> told;   // The events that have been announced.
    std::string subject;          // The flow that those announcements named.
    Time since;
  };
  struct Moment;

  void gather(const Moment& moment, std::vector<Notification>& due);
  void announce(const Moment& moment, Incident& incident, std::vector<Notification>& due);
  void raise_alerts(const Moment& moment, std::vector<Notification>& due);
  bool may_announce_delay(const std::string& flow, Time now);

  std::vector<Incident> open_;
  std::set<std::string> alerts_;                     // That were raised, and still hold.
  std::map<std::string, std::vector<Time>> delays_;  // When each flow's delays were announced, in the last day.
  std::map<std::string, std::int64_t> overruns_;
};

}  // namespace freshet::monitor
