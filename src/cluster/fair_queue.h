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

  // At least one task must be waiting. The task counts as running until release() is called with its flow.
  Task take() {
    const auto rank = [](const auto& entry) {
      return std::tuple(entry.second.tasks.empty(), entry.second.running.units(), entry.second.served);
    };
    FlowQueue& queue = std::ranges::min_element(flows_, {}, rank)->second;
    Task task = std::move(queue.tasks.front());
    queue.tasks.pop_front();
    queue.running.add(1);
    queue.served = ++turns_;
    --waiting_;
    ++running_;
    return task;
  }

  void release(const std::string& flow) {
    flows_.at(flow).running.add(-1);
    --running_;
  }

  // Removes the flow's waiting tasks that match, and returns their number.
  int remove_if(const std::string& flow, const auto& matches) {
    const int removed = static_cast<int>(std::erase_if(flows_[flow].tasks, matches));
    waiting_ -= removed;
    return removed;
  }

  // How many of `units` the flow may have: all that other flows do not ask for, and at least an equal share.
  [[nodiscard]] int share_of(const std::string& flow, int units) const {
    int others = 0;
    int asked = 0;
    for (const auto& [name, queue] : flows_) {
      const int tasks = name == flow ? 0 : queue.running.units() + static_cast<int>(queue.tasks.size());
      others += tasks > 0 ? 1 : 0;
      asked += tasks;
    }
    return std::max({1, units - asked, units / (others + 1)});
  }

  [[nodiscard]] std::map<std::string, ClusterLoad::Share> shares() const {
    std::map<std::string, ClusterLoad::Share> shares;
    for (const auto& [name, queue] : flows_) {
      shares[name] = {queue.running.units(), static_cast<int>(queue.tasks.size()), queue.running.total()};
    }
    return shares;
  }

 private:
  struct FlowQueue {
    std::deque<Task> tasks;
    UnitMeter running;
    std::int64_t served = 0;  // The value of `turns_` when a task of this flow was last taken.
  };

  std::map<std::string, FlowQueue> flows_;
  std::int64_t turns_ = 0;
  int waiting_ = 0;
  int running_ = 0;
};

}  // namespace freshet::cluster
