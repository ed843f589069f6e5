#pragma once

#include <functional>
#include <future>
#include <memory>
#include <stop_token>
#include <vector>

#include "model/messages/task.h"

namespace freshet::cluster {

// Runs tasks on workers. Safe to share between threads; flows share a cluster's units fairly.
class Executor {
 public:
  // Is told of source bytes as they are read, from any thread.
  using OnProgress = std::function<void(Bytes)>;

  virtual ~Executor() = default;
  // How many units the flow can hope to get now.
  [[nodiscard]] virtual int units() const = 0;
  // Says that so many tasks are about to come, so that their workers can start meanwhile.
  virtual void expect(int /*tasks*/) {}
  // A result for each request, in order. A task whose worker dies is run again.
  virtual std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& requests, const std::stop_token& stop,
                                              const OnProgress& on_progress) = 0;

  // Runs `work`, which calls run(), beside the caller. The future's destructor waits for it.
  virtual std::future<Result<void>> run_apart(std::function<Result<void>()> work) {
    return std::async(std::launch::async, std::move(work));
  }

  // The same as run() for requests of one kind, with their own kind of result.
  template <class Request>
  std::vector<Result<typename Request::Answer>> run_all(std::vector<Request> requests, const std::stop_token& stop,
                                                        const OnProgress& on_progress = {}) {
    std::vector<Result<typename Request::Answer>> answers;
    const std::vector<TaskRequest> tasks(std::move_iterator(requests.begin()), std::move_iterator(requests.end()));
    for (Result<TaskResult>& result : run(tasks, stop, on_progress)) {
      answers.push_back(result.transform(
          [](TaskResult& done) { return std::get<typename Request::Answer>(std::move(done.answer)); }));
    }
    return answers;
  }

  template <class Request>
  Result<typename Request::Answer> run_one(Request request, const std::stop_token& stop) {
    std::vector<Request> requests;
    requests.push_back(std::move(request));
    return std::move(run_all(std::move(requests), stop).at(0));
  }
};

}  // namespace freshet::cluster
