#include "coordinator/coordinator.h"

#include <condition_variable>
#include <mutex>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "coordinator/schedule/runner.h"

namespace freshet::coordinator {
namespace {

// A sync mostly waits, for its source, its catalog or its workers. One lane gets half of the threads (see ThreadPool),
// and must be able to keep every unit busy.
int most_threads_for(const Project& project) {
  constexpr int kBesidesUnits = 48;
  int units = 0;
  for (const Cluster& cluster : project.clusters | std::views::values) units += cluster.max_units;
  return kBesidesUnits + (2 * units);
}

}  // namespace

// The project's runners, by the names of their flows.
class Coordinator::Runners {
 public:
  using All = std::map<std::string, std::shared_ptr<Runner>>;

  Runners(const lake::Lake& first_lake, cluster::Clusters& clusters, const control::ControlDatabase& control,
          Observer& observer, std::stop_token stop, MakeSource make_source)
      : context{.clusters = clusters,
                .control = control,
                .observer = observer,
                .stop = std::move(stop),
                .make_source = std::move(make_source),
                .watermarks = Watermarks(first_lake.clock),
                .on_watermark_moved = std::bind_front(&Runners::wake_downstream, this),
                .scheduler = Scheduler(first_lake.clock, 1)},
        lake(first_lake) {}

  ~Runners() { retire(all()); }

  [[nodiscard]] All all() const {
    const std::scoped_lock lock(mutex_);
    return all_;
  }
  void set(All runners) {
    const std::scoped_lock lock(mutex_);
    all_.swap(runners);
  }
  [[nodiscard]] Result<std::shared_ptr<Runner>> find(const std::string& flow) const {
    const std::scoped_lock lock(mutex_);
    if (const auto found = all_.find(flow); found != all_.end()) return found->second;
    return not_found("there is no flow '{}'", excerpt(flow));
  }

  // The flows' watermarks are held first, so that no reader passes the slice that a flow's first sync makes.
  void start(const All& runners) {
    context.watermarks.begin(runners | std::views::keys | std::ranges::to<std::vector>());
    for (const auto& [name, runner] : runners) runner->start();
  }

  static void retire(const All& runners) {
    for (const auto& [name, runner] : runners) runner->retire();
    for (const auto& [name, runner] : runners) runner->await_idle();
  }

  Runner ad_hoc(const Flow& flow) { return {context, flow, lake, Runner::Kind::ad_hoc, control::FlowHealth{}}; }

  RunnerContext context;
  const lake::Lake lake;
  std::mutex changing;                                       // Is held while the set of flows changes or starts.
  std::map<std::string, std::vector<std::string>> upstream;  // Guarded by `changing`.
  std::mutex one_ad_hoc;                                     // Two ad hoc flows could write one table.

 private:
  void wake_downstream(const std::string& flow) const {
    for (const std::string& name : context.watermarks.downstream_of(flow)) {
      if (const auto runner = find(name)) (*runner)->wake();
    }
  }

  mutable std::mutex mutex_;
  All all_;
};

Coordinator::Coordinator(const Project& project, const lake::Lake& lake, cluster::Clusters& clusters,
                         const control::ControlDatabase& control, Observer& observer, std::stop_token stop,
                         MakeSource make_source)
    : runners_(std::make_unique<Runners>(lake, clusters, control, observer, std::move(stop), std::move(make_source))) {
  apply(project, lake);
}

Coordinator::~Coordinator() = default;

Scheduler& Coordinator::start_scheduling() {
  const std::scoped_lock lock(runners_->changing);
  runners_->context.is_scheduling = true;
  runners_->start(runners_->all());
  return runners_->context.scheduler;
}

void Coordinator::run() {
  runners_->context.has_threads = true;
  start_scheduling().run(runners_->context.stop);
  const std::scoped_lock lock(runners_->changing);
  runners_->context.is_scheduling = false;
  Runners::retire(runners_->all());
}

std::map<std::string, Outcome> Coordinator::run_once(const std::set<std::string>& flows,
                                                     const std::function<OnProgress(const std::string&)>& progress_of) {
  const std::scoped_lock changing(runners_->changing);
  Runners::All all = runners_->all();
  std::erase_if(all, [&](const auto& entry) { return !flows.contains(entry.first); });
  const Time trigger = runners_->context.watermarks.begin(all | std::views::keys | std::ranges::to<std::vector>());
  std::map<std::string, std::size_t> unfinished_inputs;
  std::multimap<std::string, std::string> readers;
  for (const std::string& name : all | std::views::keys) {
    std::size_t& count = unfinished_inputs[name];
    for (const std::string& input : runners_->upstream.at(name)) {
      if (!all.contains(input)) continue;
      readers.emplace(input, name);
      ++count;
    }
  }

  std::mutex mutex;
  std::condition_variable one_finished;
  std::map<std::string, Outcome> outcomes;
  // The caller must hold `mutex`.
  const std::function<void(const std::string&)> start = [&](const std::string& name) {
    runners_->context.scheduler.pool().add("", [&, name, on_progress = progress_of(name)] {
      Runner& runner = *all.at(name);
      Outcome outcome =
          runner.activity().health.paused ? Outcome{{.done = {"paused"}}} : runner.sync_now(trigger, on_progress);
      const std::scoped_lock lock(mutex);
      outcomes[name] = std::move(outcome);
      for (auto [reader, end] = readers.equal_range(name); reader != end; ++reader) {
        if (--unfinished_inputs.at(reader->second) == 0) start(reader->second);
      }
      one_finished.notify_one();
    });
  };
  std::unique_lock lock(mutex);
  for (const auto& [name, count] : unfinished_inputs) {
    if (count == 0) start(name);
  }
  one_finished.wait(lock, [&] { return outcomes.size() == all.size(); });
  return outcomes;
}

void Coordinator::apply(const Project& project, const lake::Lake& lake) {
  const std::scoped_lock lock(runners_->changing);
  RunnerContext& context = runners_->context;
  Runners::All removed = runners_->all();
  Runners::All kept;
  for (const Flow& flow : project.flows) {
    const auto former = removed.find(flow.name);
    if (former != removed.end() && former->second->table() == flow.table) kept.insert(removed.extract(former));
  }
  Runners::retire(removed);  // Before other flows take their tables over.

  context.scheduler.pool().set_most_threads(most_threads_for(project));
  context.watermarks.define(project.flows);
  auto stored_health = context.control.health_of_all();
  runners_->upstream.clear();
  Runners::All added;
  for (const Flow& flow : project.flows) {
    runners_->upstream[flow.name] = flow.upstream();
    if (kept.contains(flow.name)) {
      kept.at(flow.name)->redefine(flow, lake);
    } else {
      if (stored_health && stored_health->contains(flow.name) && !stored_health->at(flow.name).held_since)
        context.watermarks.note_synced(flow.name);
      const auto health = stored_health ? std::optional((*stored_health)[flow.name]) : std::nullopt;
      added[flow.name] = std::make_shared<Runner>(context, flow, lake, Runner::Kind::of_project, health);
    }
  }
  kept.insert_range(added);
  runners_->set(std::move(kept));
  if (context.is_scheduling) runners_->start(added);
}

Result<void> Coordinator::set_paused(const std::string& flow, bool paused) {
  TRY_ASSIGN(const auto runner, runners_->find(flow));
  return runner->set_paused(paused);
}

std::optional<FlowActivity> Coordinator::activity(const std::string& flow) const {
  const auto runner = runners_->find(flow);
  return runner ? std::optional((*runner)->activity()) : std::nullopt;
}

bool Coordinator::is_copying(const std::string& flow) const { return runners_->context.watermarks.is_copying(flow); }

Outcome Coordinator::sync(const std::string& flow, const OnProgress& on_progress) {
  const auto runner = runners_->find(flow);
  return runner ? (*runner)->sync_now({}, on_progress) : Outcome{.error = runner.error()};
}

Outcome Coordinator::ingest(const Flow& flow, const OnProgress& on_progress) {
  for (const auto& [name, runner] : runners_->all()) {
    if (runner->table() == flow.table)
      return {.error = invalid("the flow '{}' writes {}; ingest into another table", name, flow.table.full()).error()};
  }
  const std::scoped_lock one_at_a_time(runners_->one_ad_hoc);
  return runners_->ad_hoc(flow).sync_now({}, on_progress);
}

Outcome Coordinator::retry_quarantine(const std::string& flow) {
  const auto runner = runners_->find(flow);
  if (!runner) return {.error = runner.error()};
  return (*runner)->act({[&](Syncer& syncer, const std::stop_token& stop, SyncReport& report) {
    return syncer.retry_quarantine(runners_->context.watermarks.begin({}), stop, report);
  }});
}

Outcome Coordinator::act(const Flow& flow, const Action& action) {
  if (const auto own = runners_->find(flow.name); own && (*own)->table() == flow.table) return (*own)->act(action);
  const std::scoped_lock one_at_a_time(runners_->one_ad_hoc);
  return runners_->ad_hoc(flow).act(action);
}

}  // namespace freshet::coordinator
