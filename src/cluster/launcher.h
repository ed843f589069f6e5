// Where workers come from. All else about a cluster is the same on one machine and on Ray.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "base/handle.h"
#include "base/result.h"
#include "model/definition/cluster.h"
#include "model/definition/connection.h"

namespace freshet::cluster {

// How a worker's process ended.
struct Ending {
  int status = 0;    // The exit status, or a signal's number negated.
  std::string lost;  // Set in place of a status if the machine or the Ray driver was lost. Says what happened.
};

// The connection to one `freshet worker`. A worker ends when its socket closes, so it never outlives the coordinator.
class WorkerLink {
 public:
  virtual ~WorkerLink() = default;
  [[nodiscard]] virtual int socket() const = 0;
  // Gives the worker a moment to remove what it had begun to write, and then kills it. Is called once.
  virtual Ending end() = 0;
};

// Safe to share between threads. It must outlive its links.
class Launcher {
 public:
  virtual ~Launcher() = default;
  // Does not wait for the worker to be ready, which may take long.
  virtual Result<std::unique_ptr<WorkerLink>> launch(const std::stop_token& stop) = 0;
};

std::unique_ptr<Launcher> make_local_launcher();
std::unique_ptr<Launcher> make_ray_launcher(const std::string& address);

using MakeLauncher = std::function<std::unique_ptr<Launcher>(const Cluster&)>;

}  // namespace freshet::cluster
