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

struct Ending {
  int status = 0;    // A signal's number is negative.
  std::string lost;  // If there is no status: what became of the place that it ran in.
};

// The way to one `freshet worker`. That ends when its socket closes, so it never outlives the coordinator.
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
  // The worker may take long to answer.
  virtual Result<std::unique_ptr<WorkerLink>> launch(const std::stop_token& stop) = 0;
};

std::unique_ptr<Launcher> make_local_launcher();
std::unique_ptr<Launcher> make_ray_launcher(const std::string& address);

using MakeLauncher = std::function<std::unique_ptr<Launcher>(const Cluster&)>;

}  // namespace freshet::cluster
