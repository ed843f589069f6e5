#pragma once

#include <stop_token>
#include <thread>

namespace freshet::commands {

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

}  // namespace freshet::commands
