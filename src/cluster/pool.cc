#include "cluster/pool.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"

namespace freshet::cluster {
namespace {

using namespace std::chrono_literals;

Duration steady_now() { return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch()); }

}  // namespace

// One call of run(), which waits until none of its tasks is open.
struct Pool::Call {
  const std::string& flow;
  const std::stop_token& stop;
  const Executor::OnProgress& on_progress;
  int open = 0;
  std::condition_variable_any finished;
};

struct Pool::Task {
  Call* call;
  Result<TaskResult>* result;
  const TaskRequest* request;
  std::unique_ptr<TaskRequest> changed;  // What `request` points to after a death.
  std::vector<Death> deaths;
  Duration queued_at{};
  Duration waited{};

  void finish(Result<TaskResult> outcome) const {
    *result = std::move(outcome);
    if (--call->open == 0) call->finished.notify_all();
  }
};

struct Pool::Unit {
  ClusterLoad::Worker state;  // It has an id while its worker is ready.
  std::stop_source retirement;
  std::condition_variable woken;
  bool has_ended = false;
  std::string last_flow;  // Its worker has that flow's newest files and keys in its cache.
  std::jthread thread;
};

Pool::Pool(const Cluster& definition, std::string lake, MakeLauncher make_launcher, OnEvent on_event)
    : lake_(std::move(lake)), make_launcher_(std::move(make_launcher)), on_event_(std::move(on_event)) {
  define(definition);
  supervisor_ = std::jthread([this](const std::stop_token& stop) { supervise(stop); });
}

Pool::~Pool() {
  supervisor_ = {};
  {
    const Lock lock(mutex_);
    while (!units_.empty()) retire(*units_.begin()->second);
  }
  retired_.clear();
}

void Pool::define(const Cluster& definition) {
  std::shared_ptr<Launcher> former;  // It may take a while to end, so it outlasts the lock.
  const Lock lock(mutex_);
  const auto worker_side = [](const Cluster& of) { return std::tie(of.ray, of.unit_memory, of.hung_after); };
  if (!launcher_ || worker_side(definition) != worker_side(definition_)) {
    former = std::exchange(launcher_, make_launcher_(definition));
    for (auto next = units_.begin(); next != units_.end();) {
      Unit& unit = *(next++)->second;
      if (unit.state.flow.empty()) retire(unit);
    }
  }
  definition_ = definition;
  rescale();
}

int Pool::units_for(const std::string& flow) {
  const Lock lock(mutex_);
  const Demand boundless{.units = size_, .backlog = definition_.max_units};
  return queue_.share_of(flow, wanted_units(definition_, boundless).units);
}

void Pool::expect(int tasks) {
  const Lock lock(mutex_);
  rescale(tasks);
}

std::vector<Result<TaskResult>> Pool::run(const std::string& flow, const std::vector<TaskRequest>& requests,
                                          const std::stop_token& stop, const Executor::OnProgress& on_progress) {
  std::vector<Result<TaskResult>> results(requests.size(), cancelled());
  if (stop.stop_requested()) return results;
  Call call{flow, stop, on_progress, static_cast<int>(requests.size())};
  std::deque<Task> tasks;
  Lock lock(mutex_);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    enqueue(tasks.emplace_back(&call, &results[index], &requests[index]));
  }
  rescale();
  const auto is_done = [&] { return call.open == 0; };
  if (call.finished.wait(lock, stop, is_done)) return results;
  call.open -= queue_.remove_if(flow, [&](const Task* task) { return task->call == &call; });
  call.finished.wait(lock, is_done);
  return results;
}

ClusterLoad Pool::load() {
  const Lock lock(mutex_);
  const int units = static_cast<int>(units_.size());
  ClusterLoad load{.units = units,
                   .starting = std::max(0, units - ready_.units()),
                   .busy = queue_.running(),
                   .backlog = queue_.waiting(),
                   .cpu = ready_.units() > 0 ? std::min(1.0, demand().cores / ready_.units()) : 0,
                   .unit_time = ready_.total(),
                   .flows = queue_.shares(),
                   .error = error_};
  for (const auto& unit : units_ | std::views::values) {
    if (!unit->state.id.empty()) load.workers.push_back(unit->state);
  }
  return load;
}

void Pool::keep_worker(Unit& unit) {
  const std::stop_token retired = unit.retirement.get_token();
  Duration pause = 500ms;
  Lock lock(mutex_);
  while (!retired.stop_requested()) {
    auto launcher = launcher_;
    const WorkerSetup setup{{definition_.unit_memory, definition_.hung_after}, lake_};
    lock.unlock();
    auto worker = Worker::start(*launcher, setup, retired);
    lock.lock();
    if (worker) {
      pause = 500ms;
      serve(unit, **worker, launcher.get(), lock);
    } else if (!retired.stop_requested()) {
      fail_to_start({worker.error().fault, "cannot start a worker: " + worker.error().message});
      pause = std::min<Duration>(2 * pause, 30s);
      unit.woken.wait_for(lock, pause, [&] { return retired.stop_requested(); });
    }
    lock.unlock();
    if (worker) worker->reset();
    launcher.reset();
    lock.lock();
  }
  unit.has_ended = true;
}

// Feeds the worker tasks until it dies, its unit is retired, or the launcher that it came from is replaced.
void Pool::serve(Unit& unit, Worker& worker, const Launcher* origin, Lock& lock) {
  unit.state.id = worker.id();
  ready_.add(1);
  error_.clear();
  while (!unit.retirement.stop_requested() && launcher_.get() == origin) {
    if (worker.is_gone()) {
      lock.unlock();
      const Death death = worker.end();
      lock.lock();
      report_death(death, unit);
      log_warning(text("an idle worker died ({})", death.how));
      break;
    }
    if (queue_.waiting() == 0) {
      idle_.push_back(&unit);
      unit.woken.wait_for(lock, 5s);
      std::erase(idle_, &unit);
      continue;
    }
    const bool lives = run_task(unit, worker, *queue_.take(), lock);
    if (std::cmp_greater(units_.size(), size_)) retire(unit);
    if (!lives) break;
  }
  ready_.add(-1);
  unit.state = {.slot = unit.state.slot};
  if (queue_.waiting() > 0 && !idle_.empty()) idle_.back()->woken.notify_one();  // It may have been woken for a task.
}

// Returns whether the worker can take another task.
bool Pool::run_task(Unit& unit, Worker& worker, Task& task, Lock& lock) {
  const Call& call = *task.call;
  const Duration began = steady_now();
  task.waited += began - task.queued_at;
  unit.state.flow = unit.last_flow = call.flow;
  lock.unlock();
  auto result = worker.run(*task.request, call.stop, [&](const Vitals& vitals) {
    if (call.on_progress && vitals.figures.read > 0) call.on_progress(vitals.figures.read);
    const Lock inner(mutex_);
    unit.state.memory = vitals.figures.memory;
    window_.add_cpu(steady_now(), vitals.figures.cpu);
  });
  // A stop closes the socket even if it comes just after the result.
  const bool lives = result && !call.stop.stop_requested();
  if (!result) task.deaths.push_back(worker.end());
  lock.lock();
  queue_.release(call.flow);

  if (result) {
    if (*result) std::tie((*result)->waited, (*result)->elapsed) = std::pair(task.waited, steady_now() - began);
    task.finish(*std::move(result));
  } else if (call.stop.stop_requested()) {
    task.finish(cancelled());
  } else {
    report_death(task.deaths.back(), unit);
    if (auto next = next_attempt(*task.request, task.deaths)) {
      log_warning(text("{}: a worker died ({}); its task runs again", call.flow, task.deaths.back().how));
      task.changed = std::make_unique<TaskRequest>(*std::move(next));
      task.request = task.changed.get();
      enqueue(task);
    } else {
      task.finish(std::unexpected(next.error()));
    }
  }
  unit.state.flow.clear();
  return lives;
}

void Pool::report_death(const Death& death, const Unit& unit) {
  using enum ClusterEvent::Type;
  ClusterEvent event{.type = death.cause == Death::Cause::memory ? out_of_memory : crashed,
                     .reason = death.position.empty() ? death.how : text("{}, at {}", death.how, death.position),
                     .from_units = size_,
                     .to_units = size_,
                     .flow = unit.state.flow,
                     .worker = unit.state.id};
  if (death.cause == Death::Cause::hung) event.type = hung;
  on_event_(std::move(event));
}

// If no worker is ready, the waiting tasks fail with the error, which their flows would otherwise never see. A
// transient error must occur twice for that.
void Pool::fail_to_start(const Error& error) {
  const bool is_repeated = !error_.empty();
  error_ = error.message;
  if (ready_.units() > 0 || (!is_repeated && error.fault == Fault::transient)) return;
  while (queue_.waiting() > 0) {
    const Task* task = queue_.take();
    queue_.release(task->call->flow);
    task->finish(std::unexpected(error));
  }
}

void Pool::supervise(const std::stop_token& stop) {
  Lock lock(mutex_);
  while (!stop.stop_requested()) {
    supervisor_woken_.wait(lock, stop, [&] { return !is_at_rest_ || !retired_.empty(); });
    if (supervisor_woken_.wait_for(lock, stop, kVitalsEvery, [&] { return stop.stop_requested(); })) return;
    rescale();
    retired_.remove_if([](const auto& unit) { return unit->has_ended; });
  }
}

Demand Pool::demand(int expected_tasks) {
  return window_.observe(steady_now(),
                         {.units = size_, .busy = queue_.running(), .backlog = queue_.waiting() + expected_tasks});
}

void Pool::rescale(int expected_tasks) {
  using enum ClusterEvent::Type;
  const Demand present = demand(expected_tasks);
  const Wish wish = wanted_units(definition_, present);
  if (wish.units != size_)
    on_event_({.type = scaled, .reason = wish.reason, .from_units = size_, .to_units = wish.units});
  size_ = wish.units;
  // A cluster that stays at its limit, or keeps reaching it, reports that at most once a minute.
  if (wish.unbounded > size_ && (!limit_reported_at_ || *limit_reported_at_ + 1min <= steady_now())) {
    limit_reported_at_ = steady_now();
    on_event_({.type = at_limit, .reason = wish.reason, .from_units = size_, .to_units = wish.unbounded});
  }
  if (size_ == 0) error_.clear();
  resize();
  is_at_rest_ = present.peak_tasks == 0;
  supervisor_woken_.notify_one();
}

void Pool::resize() {
  for (int slot = 0; std::cmp_less(units_.size(), size_); ++slot) {
    if (units_.contains(slot)) continue;
    Unit& unit = *(units_[slot] = std::make_unique<Unit>());
    unit.state.slot = slot;
    unit.thread = std::jthread([this, &unit] { keep_worker(unit); });
  }
  // Units that are still starting are retired first, then idle ones. A busy unit retires when its task is done.
  while (std::cmp_greater(units_.size(), size_)) {
    const auto starting =
        std::ranges::find_if(units_, [](const auto& entry) { return entry.second->state.id.empty(); });
    if (starting == units_.end() && idle_.empty()) break;
    retire(starting != units_.end() ? *starting->second : *idle_.front());
  }
}

void Pool::retire(Unit& unit) {
  std::erase(idle_, &unit);
  retired_.push_back(std::move(units_.extract(unit.state.slot).mapped()));
  unit.retirement.request_stop();
  unit.woken.notify_one();
}

void Pool::enqueue(Task& task) {
  task.queued_at = steady_now();
  queue_.add(task.call->flow, &task);
  if (idle_.empty()) return;
  const auto same_flow = std::ranges::find_last(idle_, task.call->flow, &Unit::last_flow);
  const auto chosen = same_flow.empty() ? idle_.end() - 1 : same_flow.begin();
  (*chosen)->woken.notify_one();
  idle_.erase(chosen);
}

}  // namespace freshet::cluster
