#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/background_job.h"
#include "monitor/metrics/metrics.h"
#include "monitor/notify/outbox.h"
#include "monitor/sending.h"

namespace freshet::monitor {

std::string_view type_of(const Report& report);
// Without its secrets.
std::string target_of(const Report& report);

// Pushes metrics to each report on its own schedule. What a failed push held is in the next. Safe to share between
// threads.
class Reporter {
 public:
  explicit Reporter(Time started) : started_(started) {}

  // Starts the pushes that are due.
  void send(const Facts& facts);
  Result<void> send_now(const Report& report, const std::vector<Metric>& metrics, Time now);
  // Returns whether all pushes have ended.
  bool await(Duration longest);
  Sending state_of(const Report& report);

 private:
  struct Channel {
    Time next;
    Sending state;
    std::mutex sending;  // Held during a push. It guards `sent`, and is taken before mutex_.
    std::map<std::pair<std::string_view, Metric::Labels>, double> sent;  // Counters, as of the last push.
    BackgroundJob background_job;
  };

  Time started_;
  std::mutex mutex_;
  std::map<Report, Channel> channels_;
};

}  // namespace freshet::monitor
