#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "control/control_database.h"

namespace freshet::monitor {

// Gathers what is to be stored, so that no flow waits for the control database. Safe to share between threads.
class Journal {
 public:
  explicit Journal(const control::ControlDatabase& control) : control_(control) {}
  ~Journal() { flush(); }

  void put(std::string_view kind, const std::string& name, const Json& body);
  // The subject keeps about its `most` newest entries of this kind.
  void append(std::string_view kind, const std::string& subject, Time at, const Json& body, int most);
  void forget_before(std::string_view kind, Time at);
  // Comes after all that has been put and appended so far.
  void add(const control::ControlBatch& changes);
  // What cannot be written is kept for the next time, up to a bound.
  void flush();

  // These flush first.
  Result<std::vector<control::LogEntry>> entries(const control::LogQuery& query);
  // Empty if they cannot be read, which is logged.
  std::map<std::string, JsonView> states(std::string_view kind);

 private:
  // The caller must hold mutex_.
  void put_states();

  const control::ControlDatabase& control_;
  std::mutex writing_;  // Lets one flush run at a time, and guards the next two. It is taken before mutex_.
  control::ControlBatch unwritten_;
  bool is_failing_ = false;

  std::mutex mutex_;  // Guards what has been gathered since the last flush, and `appended_`.
  control::ControlBatch batch_;
  std::map<std::pair<std::string_view, std::string>, Json> states_;
  std::map<std::pair<std::string_view, std::string>, int> appended_;
};

}  // namespace freshet::monitor
