#pragma once

#include <mutex>
#include <optional>

#include "base/clock.h"
#include "cluster/executor.h"
#include "model/messages/events.h"

namespace freshet::coordinator {

// The record of a flow's open sync, which other threads may read. It is also the flow's executor: it passes tasks on to
// the real one, and adds each to the record.
class SyncLog final : public cluster::Executor {
 public:
  SyncLog(std::string flow, Clock& clock, Observer& observer)
      : flow_(std::move(flow)), clock_(clock), observer_(observer) {}

  // Marks a command as open, for as long as this object lives. See command().
  class Command {
   public:
    Command(SyncLog& log, std::string name);
    Command(const Command&) = delete;
    ~Command();

   private:
    SyncLog& log_;
  };

  // Sets the executor that runs the tasks. It must be called only between syncs.
  void use(std::unique_ptr<cluster::Executor> executor) { executor_ = std::move(executor); }

  void open(Time trigger);
  // Returns the phase that ends.
  Phase enter(Phase phase);
  // The records of this sync and of later ones have these totals, until the next call.
  void note_table(TableTotals table);
  void found(const Pending& backlog);
  // `started_at` is set if its tasks have already run.
  void begin_commit(std::int64_t number, int shards, std::optional<Time> started_at = {});
  void end_commit(const Counts& counts);
  // What is counted here goes into the record of the sync that ends next.
  RequestTally& requests() { return requests_; }
  SyncRecord close();
  [[nodiscard]] std::optional<SyncRecord> current() const;
  // How much of its source the open command has read.
  void note_progress(Bytes done, Bytes total);
  [[nodiscard]] std::optional<OpenCommand> command() const;

  [[nodiscard]] int units() const override { return executor_->units(); }
  void expect(int tasks) override { executor_->expect(tasks); }
  std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& requests, const std::stop_token& stop,
                                      const OnProgress& on_progress) override;
  std::future<Result<void>> run_apart(std::function<Result<void>()> work) override {
    return executor_->run_apart(std::move(work));
  }

 private:
  const std::string flow_;
  Clock& clock_;
  Observer& observer_;
  std::unique_ptr<cluster::Executor> executor_;
  RequestTally requests_;
  mutable std::mutex mutex_;
  bool is_open_ = false;
  SyncRecord record_;
  std::optional<TableTotals> table_;
  CommitRecord commit_;
  std::optional<OpenCommand> command_;
  Time entered_;
  Duration waited_before_{};  // What requests_ had waited when the phase was entered.
};

}  // namespace freshet::coordinator
