#include "cli/session.h"

#include <csignal>
#include <cstdlib>

#include "base/ids.h"

namespace freshet::cli {

StopOnSignal::StopOnSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) {
    sigaddset(&signals, signal);
    std::ignore = std::signal(signal, SIG_DFL);  // A shell starts background jobs with SIGINT ignored.
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  waiter_ = std::jthread([this, signals](const std::stop_token& leaving) {
    for (int signal = 0; sigwait(&signals, &signal) == 0 && !leaving.stop_requested();) {
      if (!source_.request_stop()) std::_Exit(static_cast<int>(Exit::failed));
    }
  });
}

StopOnSignal::~StopOnSignal() {
  waiter_.request_stop();
  pthread_kill(waiter_.native_handle(), SIGINT);
}

Session::Session(Workspace& workspace, ProjectLock lock, const std::stop_token& stop)
    : workspace_(workspace),
      lock_(std::move(lock)),
      clusters_(make_clusters(workspace.project.clusters, workspace.project.lake)),
      coordinator_(workspace.project, workspace.lake, *clusters_, workspace.control, observer_, stop) {}

Result<std::string> Session::serve(const std::string& listen) {
  const std::string token = random_uuid();
  TRY_ASSIGN(server_, HttpServer::start(listen, token, *workspace_.catalog, [this](const WriteCommand& command) {
               return execute(command, workspace_.project, coordinator_);
             }));
  TRY(lock_.announce(server_->address(), token));
  return server_->address();
}

}  // namespace freshet::cli
