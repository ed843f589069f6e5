#include "commands/stop_on_signal.h"

#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <tuple>

#include "commands/invocation.h"

namespace freshet::commands {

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

}  // namespace freshet::commands
