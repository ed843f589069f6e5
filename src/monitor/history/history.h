#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "monitor/facts.h"
#include "monitor/history/samples.h"

namespace freshet::monitor {

// What syncs and clusters have done: bounded, and kept across restarts. Safe to share between threads.
class History {
 public:
  explicit History(Journal& journal) : journal_(journal), samples_(journal) {}

  // For the coordinator, before meet(). A history is stored by its flow's name, but belongs to the flow's table, as the
  // id does. So it moves when the flow is renamed, and is put aside when another flow takes the name.
  void follow_renames(const std::vector<Flow>& flows);
  // Loads the stored history of each of `flows` that is not in memory yet.
  void meet(const std::vector<Flow>& flows, Time now);
  void add(const std::string& flow, const TaskRecord& task);
  void add(const Flow& flow, const SyncRecord& sync);
  void add(const ClusterEvent& event);
  void add_line(const std::string& flow, Time at, Severity severity, const std::string& message);
  // Samples the moment, and forgets what is too old.
  void add(const Facts& facts);

  [[nodiscard]] std::shared_ptr<const FlowPast> past(const std::string& flow) const;
  [[nodiscard]] ClusterFacts crashes(const std::string& cluster) const;
  Samples& samples() { return samples_; }

 private:
  struct Recent {
    Time at;
    std::int64_t read = 0;
    std::int64_t quarantined = 0;
  };
  struct Kept {
    std::shared_ptr<const FlowPast> past = std::make_shared<FlowPast>();
    std::deque<Recent> recent;  // Syncs of the last minutes, newest first.
    std::map<std::string, std::int64_t> handled;
  };

  void rename(const std::string& from, const std::string& to);
  static void take_rates(const SyncRecord& sync, std::deque<Recent>& recent, FlowPast& past);

  Journal& journal_;
  Samples samples_;
  std::atomic<int> idle_syncs_stored_ = 0;  // For each flow. Fewer in a large project.
  mutable std::mutex mutex_;
  std::map<std::string, Kept> flows_;
  std::map<std::string, ClusterFacts> clusters_;
  std::optional<Time> sampled_at_;
  Time trimmed_at_;
};

}  // namespace freshet::monitor
