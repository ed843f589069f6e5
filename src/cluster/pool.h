#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "cluster/executor.h"
#include "cluster/fair_queue.h"
#include "cluster/scaling.h"
#include "cluster/unit_meter.h"
#include "cluster/worker.h"

namespace freshet::cluster {

// One cluster. Each unit is a thread that keeps one worker and feeds it tasks. Safe to share between threads.
class Pool {
 public:
  // Is called with the pool's lock held. The event's time and cluster are left for the callee to fill in.
  using OnEvent = std::function<void(ClusterEvent)>;

  Pool(const Cluster& definition, std::string lake, MakeLauncher make_launcher, OnEvent on_event);
  // No `run` may be under way.
  ~Pool();

  // Workers that no longer fit the definition are replaced as they finish their tasks.
  void define(const Cluster& definition);
  int units_for(const std::string& flow);
  void expect(int tasks);
  std::vector<Result<TaskResult>> run(const std::string& flow, const std::vector<TaskRequest>& requests,
                                      const std::stop_token& stop, const Executor::OnProgress& on_progress);
  ClusterLoad load();

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Call;
  struct Task;
  struct Unit;

  // These run on a unit's thread. keep_worker() takes mutex_, and the others are called with it held.
  void keep_worker(Unit& unit);
  void serve(Unit& unit, Worker& worker, const Launcher* origin, Lock& lock);
  bool run_task(Unit& unit, Worker& worker, Task& task, Lock& lock);
  void report_death(const Death& death, const Unit& unit);
  void fail_to_start(const Error& error);

  void supervise(const std::stop_token& stop);

  // The caller of these must hold mutex_.
  Demand demand(int expected_tasks = 0);
  void rescale(int expected_tasks = 0);
  void resize();
  void retire(Unit& unit);
  void enqueue(Task& task);

  const std::string lake_;
  const MakeLauncher make_launcher_;
  const OnEvent on_event_;

  std::mutex mutex_;  // Guards the members below.
  Cluster definition_;
  std::shared_ptr<Launcher> launcher_;
  FairQueue<Task*> queue_;
  DemandWindow window_;
  int size_ = 0;
  std::map<int, std::unique_ptr<Unit>> units_;  // By slot. More than `size_` while some finish their last tasks.
  std::vector<Unit*> idle_;                     // The one used last is last.
  std::list<std::unique_ptr<Unit>> retired_;
  UnitMeter ready_;    // The units whose workers have started.
  std::string error_;  // Why the last worker failed to start.
  std::optional<Duration> limit_reported_at_;
  bool is_at_rest_ = true;  // There has been no task lately, so the supervisor has nothing to shrink.
  std::condition_variable_any supervisor_woken_;
  std::jthread supervisor_;
};

}  // namespace freshet::cluster
