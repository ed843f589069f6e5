#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <tuple>

#include "cluster/unit_meter.h"
#include "model/definition/cluster.h"

namespace freshet::cluster {

// The next task is from the flow with the fewest running, and among those from the one that was served longest ago.
template <class Task>
class FairQueue {
 public:
  [[nodiscard]] int waiting() const { return waiting_; }
  [[nodiscard]] int running() const { return running_; }

  void add(const std::string& flow, Task task) {
    flows_[flow].tasks.push_back(std::move(task));
    ++waiting_;
  }

  // Some must be waiting. It counts as running until its flow is given to `release`.
  Task take() {
    const auto rank = [](const auto& entry) {
      return std::tuple(entry.second.tasks.empty(), entry.second.running.units(), entry.second.served);
    };
    Line& line = std::ranges::min_element(flows_, {}, rank)->second;
    Task task = std::move(line.tasks.front());
    line.tasks.pop_front();
    line.running.add(1);
    line.served = ++turns_;
    --waiting_;
    ++running_;
    return task;
  }

  void release(const std::string& flow) {
    flows_.at(flow).running.add(-1);
    --running_;
  }

  // Of the waiting tasks. Returns how many there were.
  int remove_if(const std::string& flow, const auto& matches) {
    const int removed = static_cast<int>(std::erase_if(flows_[flow].tasks, matches));
    waiting_ -= removed;
    return removed;
  }

  // Of `units`: all that the other flows do not ask for, and no less than an equal share.
  [[nodiscard]] int share_of(const std::string& flow, int units) const {
    int others = 0;
    int asked = 0;
    for (const auto& [name, line] : flows_) {
      const int tasks = name == flow ? 0 : line.running.units() + static_cast<int>(line.tasks.size());
      others += tasks > 0 ? 1 : 0;
      asked += tasks;
    }
    return std::max({1, units - asked, units / (others + 1)});
  }

  [[nodiscard]] std::map<std::string, ClusterLoad::Share> shares() const {
    std::map<std::string, ClusterLoad::Share> shares;
    for (const auto& [name, line] : flows_) {
      shares[name] = {line.running.units(), static_cast<int>(line.tasks.size()), line.running.total()};
    }
    return shares;
  }

 private:
  struct Line {
    std::deque<Task> tasks;
    UnitMeter running;
    std::int64_t served = 0;
  };

  std::map<std::string, Line> flows_;
  std::int64_t turns_ = 0;
  int waiting_ = 0;
  int running_ = 0;
};

}  // namespace freshet::cluster
