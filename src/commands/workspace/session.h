#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "commands/workspace/workspace.h"
#include "control/project_lock.h"
#include "project/watch.h"
#include "server/http.h"

namespace freshet::commands {

// This process as the project's one coordinator, until it is stopped or loses the lock.
class Session {
 public:
  Session(Workspace& workspace, std::unique_ptr<control::ProjectLock> lock, const std::stop_token& stop);

  coordinator::Coordinator& coordinator() { return service_.coordinator(); }
  project::ProjectService& service() { return service_; }
  project::Watch& watch() { return watch_; }
  // Takes requests at `listen`, and watches over the flows. Returns the address.
  Result<std::string> serve(const std::string& listen);
  // Ends the syncs, stores the history and gives the lock up. Returns false if a source or a receiver has yet to
  // answer, in which case destroying the session would wait for that answer.
  bool close();
  // After close(): the project to start again with, if a rotated secret has ended the session.
  std::optional<config::ProjectFile>& renewed() { return renewed_; }

 private:
  std::unique_ptr<control::ProjectLock> lock_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::stop_callback<std::function<void()>> on_loss_;
  std::optional<config::ProjectFile> renewed_;
  project::ProjectService service_;
  project::Watch watch_;
  server::Router router_;
  std::vector<std::unique_ptr<server::HttpServer>> servers_;
};

}  // namespace freshet::commands
