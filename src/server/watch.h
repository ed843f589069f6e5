#pragma once

#include <string>
#include <thread>

#include "monitor/incidents.h"
#include "monitor/reporter.h"
#include "monitor/task_cache.h"
#include "server/project_service.h"

namespace freshet {

// Looks at a service regularly: stores its history, notifies, reports, and keeps the task cache.
class Watch {
 public:
  explicit Watch(ProjectService& service);

  void start();
  // Tells of what a command that does not serve has come to, and tries to deliver it once.
  void look_once();
  // Waits that long for each of the receivers, the reports, the task cache and the probes. Returns whether all ended.
  bool stop(Duration longest);

  Outbox& outbox() { return outbox_; }
  Reporter& reporter() { return reporter_; }

 private:
  void look();
  void notify(const Facts& facts);

  ProjectService& service_;
  Incidents incidents_;
  std::string stored_incidents_;
  Outbox outbox_;
  Reporter reporter_;
  TaskCache task_cache_;
  std::jthread thread_;
};

}  // namespace freshet
