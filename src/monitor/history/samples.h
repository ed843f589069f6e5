// Numbers over time, for charts.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "monitor/history/journal.h"

namespace freshet::monitor {

// What happened in a stretch of time. A name may have a label after a colon, as in "lag:3".
struct Sample {
  static constexpr double kUnknown = -1;

  std::map<std::string, double> rates;   // Amounts, which are shown by the second.
  std::map<std::string, double> counts;  // Amounts, which are shown as they are.
  std::map<std::string, double> peaks;

  void add(const Sample& other);
};

struct ChartQuery {
  std::string subject;
  Time since;
  Time until;
  int points = 0;
  Time exists_since;
  // Series that every chart has, and that are 0 while a coordinator ran and recorded nothing. Others are then unknown.
  std::vector<std::string> resting;
  std::string only_share;  // If set, the only flow whose `share:` series is shown.
};

// Keeps samples in steps of 10 seconds for 6 hours, and of 5 minutes for 8 days. A quiet subject takes no room.
// Safe to share between threads.
class Samples {
 public:
  explicit Samples(Journal& journal) : journal_(journal) {}

  void add(const std::string& subject, const Sample& sample);
  // Says that a coordinator was watching for the `elapsed` time up to `now`.
  void advance(Time now, Duration elapsed);
  // Stores the steps that are still open.
  void close_all();
  // For a coordinator that starts: stores the long step that a killed one left open.
  void recover();
  void rename(const std::string& from, const std::string& to);
  Result<Json> chart(const ChartQuery& query, Time now);

 private:
  struct Tier {
    std::string_view kind;
    Duration step;
    Duration kept;
    Time start;
    std::map<std::string, Sample> open;
  };

  // For these, the caller must hold mutex_.
  void close(Tier& tier);
  void keep_open_step();

  Result<std::vector<Sample>> steps_of(const Tier& tier, const std::string& subject, Time start, Duration step,
                                       std::size_t count);

  Journal& journal_;
  std::mutex mutex_;
  std::array<Tier, 2> tiers_{{{"fine", std::chrono::seconds(10), std::chrono::hours(6)},
                              {"coarse", std::chrono::minutes(5), std::chrono::days(8)}}};
};

inline std::string flow_subject(const std::string& flow) { return "flow:" + flow; }
inline std::string cluster_subject(const std::string& cluster) { return "cluster:" + cluster; }

}  // namespace freshet::monitor
