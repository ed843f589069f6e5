#pragma once

#include <string>
#include <thread>

#include "monitor/history/task_cache.h"
#include "monitor/metrics/reporter.h"
#include "monitor/notify/incidents.h"
#include "project/project_service.h"

namespace freshet::project {

// Looks at a service regularly: stores its history, notifies, reports, and keeps the task cache.
class Watch {
 public:
  explicit Watch(ProjectService& service);

  void start();
  // For a command that ends by itself: makes the notifications for how the flows stand, and tries once to deliver them.
  void look_once();
  // Waits that long for each of the receivers, the reports, the task cache and the measurements. Returns whether all
  // ended.
  bool stop(Duration longest);

  monitor::Outbox& outbox() { return outbox_; }
  monitor::Reporter& reporter() { return reporter_; }

 private:
  void look();
  void notify(const monitor::Facts& facts);

  ProjectService& service_;
  monitor::Incidents incidents_;
  std::string stored_incidents_;
  std::string refresh_problem_;  // The last one that was logged.
  monitor::Outbox outbox_;
  monitor::Reporter reporter_;
  monitor::TaskCache task_cache_;
  std::jthread thread_;
};

}  // namespace freshet::project
