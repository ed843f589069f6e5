#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "model/task.h"

namespace freshet {

// Runs tasks on workers. Safe to share between threads; flows share a cluster's units fairly.
class Executor {
 public:
  // Is told of source bytes as they are read, from any thread.
  using OnProgress = std::function<void(Bytes)>;

  virtual ~Executor() = default;
  // That the flow can hope to get now.
  [[nodiscard]] virtual int units() const = 0;
  // A result for each request, in order. A task whose worker dies is run again.
  virtual std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& requests, const std::stop_token& stop,
                                              const OnProgress& on_progress) = 0;

  Result<TaskResult> run_one(TaskRequest request, const std::stop_token& stop) {
    return std::move(run({std::move(request)}, stop, {}).at(0));
  }
};

}  // namespace freshet
