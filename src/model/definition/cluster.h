#pragma once
// Pools of workers: how they are defined, and how they are doing.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/units.h"

namespace freshet {

enum class Scaling : std::uint8_t { low_cost, low_latency, consistent_low_latency, none };

struct Cluster {
  int min_units = 0;
  int max_units = 0;
  Bytes unit_memory = 0;
  Scaling scaling = Scaling::low_latency;
  bool locked = false;
  std::string ray;  // The address of Ray's head; empty for processes on this machine.
  Duration hung_after{};
  bool operator==(const Cluster&) const = default;
};

// A cluster at one moment.
struct ClusterLoad {
  struct Worker {
    std::string id;
    int slot = 0;      // From 0, and used again once its worker is gone.
    std::string flow;  // Empty while it is idle.
    Bytes memory = 0;
  };
  struct Share {
    int running = 0;
    int waiting = 0;
    Duration unit_time{};  // Since the coordinator started.
  };

  int units = 0;
  int starting = 0;  // Of the units: those whose workers are not ready yet.
  int busy = 0;
  int backlog = 0;       // Tasks that wait for a unit.
  double cpu = 0;        // From 0 to 1: the units' average over the last few seconds.
  Duration unit_time{};  // Held, busy or not, since the coordinator started.
  std::vector<Worker> workers;
  std::map<std::string, Share> flows;
  std::string error;  // Why workers cannot be started, if so.
};

struct ClusterEvent {
  enum class Type : std::uint8_t { scaled, at_limit, crashed, out_of_memory, hung };
  Time at;
  std::string cluster;
  Type type = Type::scaled;
  std::string reason;
  int from_units = 0;
  int to_units = 0;  // For `at_limit`, the units that were wanted.
  std::string flow;  // This and `worker` are set when a worker has ended.
  std::string worker;
};

}  // namespace freshet
