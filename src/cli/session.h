#pragma once

#include <memory>
#include <stop_token>
#include <thread>

#include "cli/workspace.h"
#include "control/project_lock.h"
#include "flow/coordinator.h"
#include "server/http.h"

namespace freshet::cli {

// Turns Ctrl-C and SIGTERM into a request to stop; a second one ends the process at once.
// It must be made before any other thread is.
class StopOnSignal {
 public:
  StopOnSignal();
  ~StopOnSignal();

  std::stop_source& source() { return source_; }

 private:
  std::stop_source source_;
  std::jthread waiter_;
};

// This process as the project's one coordinator.
class Session {
 public:
  Session(Workspace& workspace, ProjectLock lock, const std::stop_token& stop);

  Coordinator& coordinator() { return coordinator_; }
  // Takes commands from other processes at `listen`, and returns the address.
  Result<std::string> serve(const std::string& listen);

 private:
  Workspace& workspace_;
  ProjectLock lock_;
  std::unique_ptr<Clusters> clusters_;
  Observer observer_;
  Coordinator coordinator_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace freshet::cli
