#include "simulation.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "checker.h"
#include "commands.h"
#include "config/project_file.h"
#include "connectors/registry.h"
#include "coordinator/actions.h"
#include "outsider.h"
#include "process.h"
#include "repairs.h"
#include "scenario.h"
#include "target.h"
#include "topic.h"

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;

thread_local Chance* chance_for_ids = nullptr;

// Most seeds are short, and those with few flows can afford more rounds. Some are long enough for Delta's checkpoints
// and the trimming of Hudi's timeline.
int choose_rounds(Chance& chance, int flows) { return chance.one_in(100) ? 25 : std::max(3, 7 / flows); }

// Each seed leaves some faults out, so that the others get far enough to matter.
Odds choose_odds(Chance& chance) {
  const auto some = [&](int often) { return chance.pick({0, often, 4 * often}); };
  return {.failed = some(100),
          .slow = some(200),
          .duplicated = some(60),
          .unanswered = some(60),
          .late = some(60),
          .crash = some(100),
          .freeze = some(300),
          .full_disk = some(300),
          .outsider = some(150),
          .lost_task = some(8)};
}

// The coordinator logs every failed sync to standard error, and here thousands fail on purpose.
class QuietLog {
 public:
  explicit QuietLog(bool is_quiet) : saved_(dup(STDERR_FILENO)) {
    if (!is_quiet) return;
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
  }
  QuietLog(const QuietLog&) = delete;
  ~QuietLog() {
    dup2(saved_, STDERR_FILENO);
    close(saved_);
  }

 private:
  int saved_;
};

class Simulation {
 public:
  explicit Simulation(World& world)
      : world_(world),
        scenario_(choose_scenario(world.chance)),
        project_(must(config::load_project("/", config::ProjectTexts::of(scenario_.yaml))).project),
        checker_(world, scenario_, project_) {
    world.trace(scenario_.yaml);
    world.on_pointer = std::bind_front(&Checker::pointer_moved, &checker_);
    world.on_object = std::bind_front(&Checker::object_changed, &checker_);
    world.on_delivery = std::bind_front(&Checker::target_changed, &checker_);
    world.outsider_acts = [this] {
      try {
        if (world_.chance.one_in(6)) return roll_back_any();
        maintain_from_outside(world_);
      } catch (const std::runtime_error& error) {
        world_.report(text("another engine fails: {}", error.what()));
      }
    };
    world.while_frozen = [this] { play_round(standby_); };
  }

  void run() {
    const int rounds = choose_rounds(world_.chance, static_cast<int>(project_.flows.size()));
    if (!world_.settings.crash_at) world_.odds = choose_odds(world_.chance);
    for (int round = 0; round < rounds && world_.verdict.problem.empty(); ++round) {
      play_round(leader_);
      if (standby_ && world_.chance.one_in(2)) std::swap(leader_, standby_);
    }
    drain();
    if (world_.verdict.problem.empty()) checker_.audit();
  }

 private:
  Process& revive(std::unique_ptr<Process>& process) {
    if (!process || !process->is_alive()) process = std::make_unique<Process>(world_, project_);
    return *process;
  }

  // Flows that keep failing or crashing would fill any span of time, so the number of timers is bounded too.
  void run_schedule(std::unique_ptr<Process>& process, Duration span) {
    constexpr std::size_t kMostTimersOfAFlow = 8;
    const Time deadline = world_.now + span;
    for (std::size_t left = kMostTimersOfAFlow * project_.flows.size(); left > 0; --left) {
      if (!world_.verdict.problem.empty() || !revive(process).run_next_timer(deadline)) return;
    }
  }

  // Rows that a target has received cannot be taken back, so a flow with a target is left alone.
  void roll_back_any() {
    const Flow& flow = project_.flows[world_.chance.index_in(project_.flows)];
    if (!flow.target) roll_back_from_outside(world_, flow.table);
  }

  // The operator resets only a flow that has stopped, so a flow that ought to stop and does not is found out.
  void reset_stopped_flows(std::unique_ptr<Process>& process) {
    for (const Flow& flow : project_.flows) {
      if (!revive(process).is_stopped(flow) || !checker_.may_need_a_reset(flow.name)) continue;
      world_.trace("! reset of the stopped flow " + flow.name);
      process->act(flow, coordinator::reset_action(/*force=*/true, {}));
    }
  }

  void play_round(std::unique_ptr<Process>& process) {
    world_.now += world_.chance.pick<Duration>({0s, kEvery, kEvery, 20min, 2h});
    produce(world_);
    run_schedule(process, world_.chance.pick<Duration>({1s, 1s, kEvery + 1s, 3 * kEvery}));
    if (world_.chance.one_in(2)) reset_stopped_flows(process);
    if (world_.chance.one_in(8)) roll_back_any();
    while (world_.chance.one_in(2)) give_any_command(world_, project_, revive(process));
  }

  // Only the schedule syncs here, and nothing is restarted that has not crashed: a process that stays confused is a
  // bug.
  void drain() {
    // A reset stops the readers of its flow, which are reset in the next round and joined to in the one after.
    constexpr int kMostRounds = 6;
    world_.trace("! the faults end");
    world_.end_faults();
    for (const Flow& flow : project_.flows) revive(leader_).set_paused(flow, false);
    std::string left;
    for (int round = 0; round < kMostRounds && world_.verdict.problem.empty(); ++round) {
      world_.now += 11min;  // Work that has failed waits up to ten minutes before it is tried again.
      run_schedule(leader_, kEvery + 1s);
      reset_stopped_flows(leader_);
      left = checker_.backlog();
      for (const Flow& flow : project_.flows) {
        const std::string complaint = revive(leader_).complaint(flow);
        const bool waits_rightly = flow.view && !has_readable_record(world_) && complaint.contains("has had no row");
        if (!complaint.empty() && !waits_rightly) left += text("; {}: {}", flow.name, complaint);
      }
      if (left.empty()) return;
    }
    world_.report("the backlog does not drain: " + left);
  }

  World& world_;
  const Scenario scenario_;
  const Project project_;
  Checker checker_;
  std::unique_ptr<Process> leader_;
  std::unique_ptr<Process> standby_;  // Takes over while the leader is frozen.
};

}  // namespace

Verdict simulate(const Settings& settings) {
  const QuietLog quiet(!settings.traces);
  World world(settings);
  const auto topic = make_topic_connector(world);
  const auto target = make_target_connector(world);
  const connectors::ScopedConnectors simulated({.sources = {topic.get()}, .targets = {target.get()}});
  const ScopedInterleaving interleaving(std::bind_front(&World::interleave, &world));
  Chance ids(~settings.seed);
  chance_for_ids = &ids;
  try {
    if (settings.repair) {
      play_repair(world, *settings.repair);
    } else {
      Simulation(world).run();
    }
  } catch (const std::exception& error) {
    world.report(error.what());
  }
  chance_for_ids = nullptr;
  return world.verdict;
}

}  // namespace freshet::simulation

// The linker sends Freshet's calls of getentropy() here, so that ids follow from the seed too.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" int __real_getentropy(void* into, std::size_t size);
extern "C" int __wrap_getentropy(void* into, std::size_t size) {
  auto* chance = freshet::simulation::chance_for_ids;
  if (chance == nullptr) return __real_getentropy(into, size);
  for (char& byte : std::span(static_cast<char*>(into), size)) byte = static_cast<char>(chance->bits());
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier)
