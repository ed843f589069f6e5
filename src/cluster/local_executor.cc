#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "cluster/clusters.h"
#include "cluster/executor.h"
#include "cluster/worker_process.h"
#include "model/wire.h"

namespace freshet {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::chrono::seconds kIdleLifetime{10};
constexpr int kAttempts = 3;

class LocalExecutor final : public Executor {
 public:
  LocalExecutor(int units, const LakeDefinition& lake)
      : setup_(to_message(lake)),
        units_(units),
        free_units_(units),
        reaper_([this](const std::stop_token& stop) { end_idle_workers(stop); }) {}

  [[nodiscard]] int units() const override { return units_; }

  std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& requests, const std::stop_token& stop,
                                      const OnProgress& on_progress) override {
    std::vector<Result<TaskResult>> results(requests.size(), fail(Fault::transient, "stopped"));
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t index = next++; index < requests.size() && take_unit(stop); index = next++) {
        results[index] = run_one(to_message(requests[index]), stop, on_progress);
        return_unit();
      }
    };
    {
      std::vector<std::jthread> others;
      while (std::ssize(others) + 1 < std::min<std::ptrdiff_t>(units_, std::ssize(requests))) others.emplace_back(work);
      work();
    }
    return results;
  }

 private:
  struct Idle {
    std::unique_ptr<WorkerProcess> worker;
    Steady::time_point since;
  };

  Result<TaskResult> run_one(const std::string& request, const std::stop_token& stop, const OnProgress& on_progress) {
    for (int attempt = 1;; ++attempt) {
      TRY_ASSIGN(auto worker, take_worker());
      if (auto result = worker->run(request, stop, on_progress)) {
        const std::scoped_lock lock(mutex_);
        idle_.push_back({std::move(worker), Steady::now()});
        return *std::move(result);
      }
      const std::string how = worker->end();
      if (stop.stop_requested()) return fail(Fault::transient, "stopped");
      if (attempt == kAttempts) return fail(Fault::transient, "a task's worker died {} times ({})", kAttempts, how);
      log_warning(text("a worker died ({}); its task runs again", how));
    }
  }

  bool take_unit(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto turn = waiting_.emplace(waiting_.end());
    changed_.wait(lock, stop, [&] { return free_units_ > 0 && turn == waiting_.begin(); });
    waiting_.erase(turn);
    changed_.notify_all();
    if (stop.stop_requested()) return false;
    --free_units_;
    return true;
  }

  void return_unit() {
    const std::scoped_lock lock(mutex_);
    ++free_units_;
    changed_.notify_all();
  }

  // The one used last, so that those not needed grow old.
  Result<std::unique_ptr<WorkerProcess>> take_worker() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      auto worker = std::move(idle_.back().worker);
      idle_.pop_back();
      return worker;
    }
    return WorkerProcess::start(setup_);
  }

  void end_idle_workers(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !idle_.empty(); }) && !stop.stop_requested()) {
      changed_.wait_until(lock, stop, Steady::time_point(idle_.front().since + kIdleLifetime), [] { return false; });
      while (!idle_.empty() && idle_.front().since + kIdleLifetime <= Steady::now()) idle_.pop_front();
    }
  }

  std::string setup_;
  int units_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int free_units_;
  std::list<std::monostate> waiting_;
  std::deque<Idle> idle_;  // Oldest first.
  std::jthread reaper_;
};

}  // namespace

std::unique_ptr<Clusters> make_clusters(const std::map<std::string, Cluster>& definitions, const LakeDefinition& lake) {
  struct Share final : Executor {
    explicit Share(Executor& all) : pool(all) {}
    [[nodiscard]] int units() const override { return pool.units(); }
    std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& requests, const std::stop_token& stop,
                                        const OnProgress& on_progress) override {
      return pool.run(requests, stop, on_progress);
    }
    Executor& pool;
  };
  struct One final : Clusters {
    One(int units, const LakeDefinition& where) : pool(units, where) {}
    std::unique_ptr<Executor> executor_for(const std::string& /*cluster*/, const std::string& /*flow*/) override {
      return std::make_unique<Share>(pool);
    }
    LocalExecutor pool;
  };
  return std::make_unique<One>(definitions.at("default").max_units, lake);
}

}  // namespace freshet
