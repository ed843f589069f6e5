// How one flow's syncs and commands meet pauses, new definitions, bugs and services that hang.
#include <sqlite3.h>

#include <filesystem>
#include <future>
#include <latch>

#include "base/handle.h"
#include "base/invariant.h"
#include "coordinator/actions.h"
#include "coordinator_fixture.h"

namespace freshet {
namespace {

using namespace std::chrono_literals;

using Runner = CoordinatorFixture;

constexpr const char* kOneFlow = "  a: {from: {files: in}, to: {table: a}}\n";
// Only a test that fails waits this long.
constexpr Duration kPatience = 20s;

std::future<void> in_background(std::function<void()> work) { return std::async(std::launch::async, std::move(work)); }

bool ends_in_time(const std::future<void>& work) { return work.wait_for(kPatience) == std::future_status::ready; }

TEST_F(Runner, ASyncThatAPauseCutsShortFails) {
  send(R"({"id": 1})");
  coordinator::Coordinator coordinator = start(kOneFlow);
  clusters.on_ingest = [&] { EXPECT_TRUE(coordinator.set_paused("a", true)); };
  const coordinator::Outcome outcome = coordinator.sync("a");
  ASSERT_TRUE(outcome.error);
  EXPECT_TRUE(outcome.error->message.contains("freshet resume a")) << outcome.error->message;
  EXPECT_EQ(coordinator.activity("a")->health.failures, 0);
}

TEST_F(Runner, AResetThatWorkedEndsTheFailure) {
  send(R"({"id": 1})");
  coordinator::Coordinator coordinator = start(kOneFlow);
  ASSERT_FALSE(coordinator.sync("a").error);
  coordinator.apply(define("  a: {from: {files: in}, to: {table: a, key: id}}"), lake);
  ASSERT_TRUE(coordinator.sync("a").error);
  ASSERT_TRUE(coordinator.activity("a")->health.failed);

  ASSERT_FALSE(coordinator.act(project.flows[0], coordinator::savepoint_action("kept")).error);
  EXPECT_TRUE(coordinator.activity("a")->health.failed);
  ASSERT_FALSE(coordinator.act(project.flows[0], coordinator::reset_action(false, {})).error);
  EXPECT_EQ(coordinator.activity("a")->health, control::FlowHealth{});
  EXPECT_EQ(control.health("a").value(), control::FlowHealth{});
}

TEST_F(Runner, AResetLeavesNoRowTwiceWheneverAnotherWriterCommits) {
  send(R"({"id": 0})");
  coordinator::Coordinator resetting = start(kOneFlow);
  coordinator::Coordinator other(project, lake, clusters, control, *this, stop.get_token());
  ASSERT_FALSE(resetting.sync("a").error);

  // In each round, the other writer commits one record before a later load of the reset.
  int round = 1;
  for (;; ++round) {
    int loads = 0;
    catalog.on_load = [&](const TableName&) {
      if (++loads != round) return Result<void>();
      send(text(R"({{"id": {}}})", round));
      EXPECT_FALSE(other.sync("a").error);
      return Result<void>();
    };
    resetting.act(project.flows[0], coordinator::reset_action(true, {}));
    catalog.on_load = [](const TableName&) { return Result<void>(); };
    if (loads < round) break;

    ASSERT_FALSE(other.sync("a").error);
    const auto table = catalog.load({"main", "a"}).value().value();
    EXPECT_EQ(table.current_snapshot()->summary.at("total-records"), std::to_string(round + 1)) << round;
    clock.pass(1s);
  }
  EXPECT_GT(round, 4);
}

TEST_F(Runner, APauseOutlastsAControlDatabaseThatCannotBeReadAtTheStart) {
  send(R"({"id": 1})");
  ASSERT_TRUE(start(kOneFlow).set_paused("a", true));
  const std::string path = folder + "/control.db";
  std::filesystem::rename(path, path + ".away");
  ASSERT_TRUE(storage::local_store().put(path, std::string(4096, 'x')));

  coordinator::Coordinator coordinator = start(kOneFlow);
  coordinator::Scheduler& scheduler = coordinator.start_scheduling();
  run_next(scheduler);
  EXPECT_TRUE(coordinator.activity("a")->health.last_error.contains("whether the flow is paused"));
  std::filesystem::rename(path + ".away", path);
  run_next(scheduler);
  EXPECT_TRUE(coordinator.activity("a")->health.paused);
  EXPECT_EQ(rows_of({"main", "a"}), 0);
}

TEST_F(Runner, ATableThatHangsHoldsUpNeitherItsInputNorOtherFlows) {
  send(R"({"id": 1})");
  std::latch released(1);
  std::promise<void> both_synced;
  std::atomic<int> ingests = 0;
  catalog.on_load = [&](const TableName& table) {
    if (table.name == "hanging") released.wait();
    return Result<void>();
  };
  clusters.on_ingest = [&] {
    if (++ingests == 2) both_synced.set_value();
  };
  const lake::Lake in_real_time{lake.path, lake.store, catalog, system_clock()};
  define(R"(
  a: {from: {files: in}, to: {table: a}}
  b: {from: {flow: a}, to: {table: hanging}}
  c: {from: {files: in}, to: {table: c}})");
  coordinator::Coordinator coordinator(project, in_real_time, clusters, control, *this, stop.get_token());
  const std::jthread running([&] { coordinator.run(); });
  EXPECT_TRUE(ends_in_time(both_synced.get_future()));
  released.count_down();
  stop.request_stop();
}

TEST_F(Runner, StatusAndStopDoNotWaitForTheControlDatabase) {
  send(R"({"id": 1})");
  ASSERT_TRUE(control.set_health("a", {}));
  coordinator::Coordinator coordinator = start(kOneFlow);
  Handle<sqlite3, sqlite3_close> locker;
  ASSERT_EQ(sqlite3_open((folder + "/control.db").c_str(), std::out_ptr(locker)), SQLITE_OK);
  ASSERT_EQ(sqlite3_exec(locker.get(), "BEGIN EXCLUSIVE", nullptr, nullptr, nullptr), SQLITE_OK);

  // The sync's failure shows while its write to the database is still waiting.
  catalog.on_load = [](const TableName&) { return Result<void>(invalid("broken")); };
  const auto syncing = in_background([&] { coordinator.sync("a"); });
  const auto asking = in_background([&] {
    while (!coordinator.activity("a")->health.failed) std::this_thread::sleep_for(1ms);
    stop.request_stop();
  });
  EXPECT_TRUE(ends_in_time(asking));
  EXPECT_EQ(syncing.wait_for(0s), std::future_status::timeout);
  locker.reset();
}

TEST_F(Runner, ApplyDoesNotWaitOutTheBackOffOfACommand) {
  coordinator::Coordinator coordinator = start(kOneFlow);
  catalog.on_load = [](const TableName&) { return Result<void>(fail(Fault::transient, "down")); };
  std::future<void> applying;
  clock.on_sleep = [&](const std::stop_token& interrupt) {
    applying = in_background([&] { coordinator.apply(define("  b: {from: {files: in}, to: {table: b}}"), lake); });
    EXPECT_TRUE(ends_in_time(applying));
    EXPECT_TRUE(interrupt.stop_requested());
  };
  EXPECT_TRUE(coordinator.sync("a").error);
  EXPECT_TRUE(applying.valid());
}

TEST_F(Runner, ABrokenInvariantFailsOneFlowWhichThenRecovers) {
  send(R"({"id": 1})");
  bool is_broken = true;
  catalog.on_load = [&](const TableName& table) {
    INVARIANT(!is_broken || table.name != "a");
    return Result<void>();
  };
  coordinator::Coordinator coordinator = start(std::string(kOneFlow) + "  b: {from: {files: in}, to: {table: b}}");
  coordinator::Scheduler& scheduler = coordinator.start_scheduling();
  while (scheduler.run_one_due()) {
  }
  EXPECT_TRUE(coordinator.activity("a")->health.last_error.contains("runner_test.cc"));
  EXPECT_EQ(rows_of({"main", "b"}), 1);
  is_broken = false;
  run_next(scheduler);
  EXPECT_EQ(rows_of({"main", "a"}), 1);
}

TEST_F(Runner, AnIdleSyncLoadsNoTableButNoticesAnotherWriter) {
  send(R"({"id": 1})");
  coordinator::Coordinator coordinator = start(kOneFlow);
  coordinator::Scheduler& scheduler = coordinator.start_scheduling();
  run_next(scheduler);
  int loads = 0;
  catalog.on_load = [&](const TableName&) {
    ++loads;
    return Result<void>();
  };
  run_next(scheduler);
  EXPECT_EQ(loads, 0);
  EXPECT_EQ(syncs().back().table->totals.written, 1);

  send(R"({"id": 2})");
  ASSERT_FALSE(start(kOneFlow).sync("a").error);
  run_next(scheduler);
  EXPECT_EQ(syncs().back().table->totals.written, 2);
  EXPECT_EQ(syncs().back().counts.read, 0);
  send(R"({"id": 3})");
  run_next(scheduler);
  EXPECT_EQ(rows_of({"main", "a"}), 3);
}

}  // namespace
}  // namespace freshet
