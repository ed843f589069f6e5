#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "coordinator/coordinator.h"
#include "coordinator/schedule/health_record.h"
#include "coordinator/schedule/outcome_log.h"
#include "coordinator/schedule/scheduler.h"
#include "coordinator/schedule/watermarks.h"
#include "coordinator/sync/syncer.h"

namespace freshet::coordinator {

// What the runners of one coordinator share.
struct RunnerContext {
  cluster::Clusters& clusters;
  const control::ControlDatabase& control;
  Observer& observer;
  std::stop_token stop;
  Coordinator::MakeSource make_source;
  Watermarks watermarks;
  // Is called when a flow's watermark may have moved.
  std::function<void(const std::string& flow)> on_watermark_moved;
  std::atomic<bool> is_scheduling = false;  // Flows sync by themselves, and not only on command.
  std::atomic<bool> has_threads = false;    // They do so at the same time, so one can wait for another.
  Scheduler scheduler;                      // Last, so that its jobs end before the rest is destroyed.
};

// Runs one flow's syncs and commands, one at a time. It has no thread: between syncs it is a timer in the scheduler.
// Safe to share between threads.
class Runner : public std::enable_shared_from_this<Runner> {
 public:
  // A flow of the project has a schedule, a stored health and a history. An ad hoc flow, such as that of
  // `freshet ingest`, leaves no trace but in its table.
  enum class Kind : std::uint8_t { of_project, ad_hoc };

  // For `health`, see HealthRecord.
  Runner(RunnerContext& context, const Flow& flow, const lake::Lake& lake, Kind kind,
         const std::optional<control::FlowHealth>& health);

  // Syncs on the flow's schedule from now on.
  void start();
  // Stops the open sync or command, and refuses further ones.
  void retire();
  // Waits until no sync or command is open.
  void await_idle();
  // Looks again at whether a sync is due.
  void wake();

  void redefine(const Flow& flow, const lake::Lake& lake);
  Result<void> set_paused(bool paused);
  [[nodiscard]] const TableName& table() const { return table_; }
  [[nodiscard]] FlowActivity activity() const;

  // A sync that a command asked for. Without a `trigger`, its stream time is now.
  Outcome sync_now(std::optional<Time> trigger, const OnProgress& on_progress);
  Outcome act(const Coordinator::Action& action);

 private:
  // The right to use syncer_, which one sync or command has at a time. Giving it up sets the flow's timer.
  class Turn {
   public:
    // Waits for the turn.
    explicit Turn(Runner& runner);
    // The caller has set is_busy_.
    Turn(Runner& runner, std::adopt_lock_t /*taken*/) : runner_(runner) {}
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    Runner& runner_;
  };

  void on_timer();
  void sync_on_schedule();
  void let_due_sync_go_first();

  // For these, the caller must hold mutex_.
  void set_timer();
  void set_timer_for(Time due);
  [[nodiscard]] Duration time_until_due();
  [[nodiscard]] std::string lane() const;

  // For these, the caller must have the turn.
  std::stop_token begin_work();
  // `attempt` counts from 1 for a sync that a command asked for, and is 0 for one on the schedule.
  Outcome sync_once(std::optional<Time> trigger, const OnProgress& on_progress, int attempt);
  Result<void> contained(const std::function<Result<void>()>& work);
  Result<void> rebuild(const std::string& why, const std::stop_token& stop, const OnProgress& on_progress,
                       SyncReport& report);
  Result<void> follow_inputs(Time trigger, const std::stop_token& stop, const OnProgress& on_progress,
                             SyncReport& report);
  // In memory. Returns whether it is to be stored.
  [[nodiscard]] bool update_health(const SyncRecord& sync, const Outcome& outcome, bool gave_up);
  void learn_checkpoints();
  void reload_own_checkpoint();

  // For these, the caller must not hold mutex_.
  void ask_for_new_syncer();
  [[nodiscard]] std::shared_ptr<const lake::Lake> current_lake() const;
  Result<void> load_health();
  void note_log(const std::string& flow, const lake::FlowTable& table);
  void note_table(const lake::FlowTable& table);
  Result<void> await_lookups(Time time, const std::stop_token& stop);

  RunnerContext& context_;
  const std::string name_;
  const TableName table_;
  const Kind kind_;
  Clock& clock_;
  SyncLog log_;
  HealthRecord health_;

  // These belong to whoever has the turn.
  std::shared_ptr<const lake::Lake> syncer_lake_;
  std::optional<Syncer> syncer_;
  OutcomeLog outcomes_;

  // Guards the rest. No I/O happens under it.
  mutable std::mutex mutex_;
  std::condition_variable turn_ended_;
  bool is_busy_ = false;      // Someone has the turn.
  int waiting_commands_ = 0;  // They go before the next scheduled sync.
  Flow flow_;
  std::shared_ptr<const lake::Lake> lake_;
  bool needs_new_syncer_ = true;  // syncer_ is of another definition, or what it remembers no longer holds.
  bool has_new_lines_ = false;    // freshet.yaml may now have syncer_'s definition on other lines.
  std::optional<Time> started_at_;
  std::optional<Time> next_trigger_;  // Unset before start(). Time::max() during a scheduled sync.
  bool is_retired_ = false;
  bool has_synced_ = false;
  std::stop_source interrupt_;  // Stops the open sync or command, or a command's wait before it tries again.

  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace freshet::coordinator
