// The real coordinator on the real disk, with its tasks run in line and a clock that moves only when it is told to.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <mutex>

#include "base/ids.h"
#include "catalog/catalogs.h"
#include "config/project_file.h"
#include "coordinator/coordinator.h"
#include "coordinator/schedule/scheduler.h"
#include "lake/flow_table.h"
#include "unit/scratch_folder.h"
#include "worker/task.h"

namespace freshet {

constexpr Time kStart = std::chrono::sys_days(std::chrono::year(2040) / 1 / 1);

// A sleep takes no real time, unless the test gives `on_sleep` something to do.
class SimulatedClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return time; }
  bool sleep(Duration duration, const std::stop_token& stop) override {
    on_sleep(stop);
    pass(duration);
    return !stop.stop_requested();
  }
  void pass(Duration duration) { time = time.load() + duration; }

  std::atomic<Time> time = kStart;
  std::function<void(const std::stop_token&)> on_sleep = [](const std::stop_token&) {};
};

class InlineClusters final : public cluster::Clusters {
 public:
  std::unique_ptr<cluster::Executor> executor_for(const std::string& /*cluster*/,
                                                  const std::string& /*flow*/) override {
    return std::make_unique<Tasks>(*this);
  }
  void apply(const std::map<std::string, Cluster>& /*definitions*/) override {}
  std::map<std::string, ClusterLoad> loads() override { return {}; }
  std::vector<ClusterEvent> take_events() override { return {}; }

  std::function<void()> on_ingest = [] {};  // After each ingest task that wrote.

 private:
  struct Tasks final : cluster::Executor {
    explicit Tasks(InlineClusters& all) : owner(all) {}
    [[nodiscard]] int units() const override { return 1; }
    std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& requests, const std::stop_token& stop,
                                        const OnProgress& /*on_progress*/) override {
      std::vector<Result<TaskResult>> results;
      for (const TaskRequest& request : requests) {
        auto& result =
            results.emplace_back(worker::run_task(request, storage::local_store(), [](Bytes) { return true; }, {}));
        const auto* ingested = result ? std::get_if<IngestResult>(&result->answer) : nullptr;
        if (ingested != nullptr && ingested->wrote) owner.on_ingest();
        if (stop.stop_requested()) result = cancelled();
      }
      return results;
    }
    InlineClusters& owner;
  };
};

// Lets a test see, hold up or fail each load of a table.
class WatchedCatalog final : public table::Catalog {
 public:
  explicit WatchedCatalog(const std::string& path)
      : real_(catalog::make_pointer_catalog(catalog::make_embedded_directory(path), storage::local_store())) {}

  Result<std::vector<TableName>> list() override { return real_->list(); }
  Result<std::optional<iceberg::TableMetadata>> load(const TableName& name) override {
    TRY(on_load(name));
    return real_->load(name);
  }
  Result<bool> is_current(const TableName& name, const std::string& metadata_location) override {
    return real_->is_current(name, metadata_location);
  }
  Result<iceberg::TableMetadata> commit(const TableName& name, const iceberg::TableMetadata& base,
                                        const iceberg::TableChange& change) override {
    return real_->commit(name, base, change);
  }

  std::function<Result<void>(const TableName&)> on_load = [](const TableName&) { return Result<void>(); };

 private:
  std::unique_ptr<table::Catalog> real_;
};

class CoordinatorFixture : public testing::Test, public Observer {
 protected:
  const Project& define(const std::string& flows) {
    EXPECT_TRUE(storage::local_store().put(folder + "/freshet.yaml", "flows:\n" + flows));
    return project = config::load_project(folder, config::read_texts(folder).value()).value().project;
  }

  coordinator::Coordinator start(const std::string& flows) {
    return {define(flows), lake, clusters, control, *this, stop.get_token()};
  }

  void send(const std::string& records) {
    EXPECT_TRUE(storage::local_store().put(folder + "/in/" + random_uuid() + ".jsonl", records + "\n"));
  }

  // Moves the clock to the next timer, and runs its job.
  void run_next(coordinator::Scheduler& scheduler) {
    clock.time = std::max(clock.now(), scheduler.next_due().value());
    EXPECT_TRUE(scheduler.run_one_due());
  }

  std::int64_t rows_of(const TableName& table) {
    const Counts totals = lake::load_flow_table(lake, table).value().checkpoint.totals;
    return totals.rows - totals.removed;
  }

  std::vector<SyncRecord> syncs() {
    const std::scoped_lock lock(mutex_);
    return syncs_;
  }

  ScratchFolder scratch;
  std::string folder = scratch.path;
  SimulatedClock clock;
  InlineClusters clusters;
  WatchedCatalog catalog{folder + "/catalog.db"};
  lake::Lake lake{folder + "/lake", storage::local_store(), catalog, clock};
  control::ControlDatabase control{folder + "/control.db"};
  Project project;
  std::stop_source stop;

 private:
  void sync_finished(const SyncRecord& sync) override {
    const std::scoped_lock lock(mutex_);
    syncs_.push_back(sync);
  }

  std::mutex mutex_;
  std::vector<SyncRecord> syncs_;
};

}  // namespace freshet
