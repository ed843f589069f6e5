// The client with which a command reaches a running server.
#pragma once

#include <optional>
#include <string>

#include "commands/invocation.h"
#include "control/project_lock.h"
#include "server/router.h"

namespace freshet::commands {

class Remote {
 public:
  // The server that `--server` names.
  explicit Remote(const ProjectAccess& access);
  // The server that holds the project's lock.
  Remote(const control::LockHolder& holder, const ProjectAccess& access);

  // Fails if there is no answer. A request that changes something waits until the server has done it.
  [[nodiscard]] Result<server::Reply> ask(const server::Request& request) const;

 private:
  std::string address_;
  std::string token_;
  std::string ca_file_;
};

// The coordinator on this machine that holds the project's folder, if any. The project need not be loaded.
control::LockHolder local_holder(const ProjectAccess& access);

// The server that `--server` names, or else one on this machine that serves the project's folder and answers.
std::optional<Remote> find_server(const ProjectAccess& access);

// Prints why a request got no answer, or was refused.
Ending report_refusal(const Result<server::Reply>& reply);

}  // namespace freshet::commands
