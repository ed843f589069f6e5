#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "model/task.h"

namespace freshet {

// Runs tasks on workers. Safe to share between threads; a free unit goes to the task that has waited longest.
class Executor {
 public:
  // Is told of source bytes as they are read, from any thread.
  using OnProgress = std::function<void(Bytes)>;

  virtual ~Executor() = default;
  [[nodiscard]] virtual int units() const = 0;
  // A result for each request, in order. A task whose worker dies is run again.
  virtual std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& requests, const std::stop_token& stop,
                                              const OnProgress& on_progress) = 0;
};

}  // namespace freshet
