// What depends on the passing of time: triggers, windows, and joins that are behind.
#include "coordinator/coordinator.h"

#include <gtest/gtest.h>

#include "coordinator_fixture.h"

namespace freshet {
namespace {

using namespace std::chrono_literals;

class Simulated : public CoordinatorFixture {
 protected:
  // The minutes at which the first three syncs begin, when they take that long.
  std::vector<std::int64_t> triggers_with(std::vector<Duration> lengths) {
    clusters.on_ingest = [&] {
      if (lengths.empty()) return;
      clock.pass(lengths.front());
      lengths.erase(lengths.begin());
    };
    coordinator::Coordinator coordinator = start("  a: {from: {files: in}, every: 5m, to: {table: a}}");
    coordinator::Scheduler& scheduler = coordinator.start_scheduling();
    std::vector<std::int64_t> triggers;
    while (triggers.size() < 3) {
      send(R"({"id": 1})");
      run_next(scheduler);
      triggers.push_back(std::chrono::floor<std::chrono::minutes>(syncs().back().triggered_at - kStart).count());
    }
    return triggers;
  }
};

TEST_F(Simulated, ASyncThatOverrunsMovesTheNextTriggerAndTheIntervalCountsFromThere) {
  EXPECT_EQ(triggers_with({6min, 2min}), (std::vector<std::int64_t>{0, 6, 11}));
}

TEST_F(Simulated, ASecondOverrunIsFollowedAtOnce) {
  EXPECT_EQ(triggers_with({6min, 7min}), (std::vector<std::int64_t>{0, 6, 13}));
}

TEST_F(Simulated, GroupsLeaveAWindowOfStreamTimeThoughNoRecordComes) {
  coordinator::Coordinator coordinator = start(R"(
  a: {from: {files: in}, to: {table: a}}
  w:
    from: {flow: a}
    aggregate: select id, count(*) as n from input group by id
    window: 10m
    to: {lookup: {key: id}})");
  const auto groups_after = [&](Duration wait) {
    clock.pass(wait);
    for (const char* flow : {"a", "w"}) EXPECT_FALSE(coordinator.sync(flow).error);
    clock.pass(1s);
    EXPECT_FALSE(coordinator.sync("w").error);
    return rows_of({"_freshet", "w"});
  };
  send("{\"id\": 1}\n{\"id\": 2}");
  EXPECT_EQ(groups_after(0min), 2);
  send(R"({"id": 2})");
  EXPECT_EQ(groups_after(5min), 2);
  EXPECT_EQ(groups_after(4min), 2);
  EXPECT_EQ(groups_after(1min), 1);
  EXPECT_EQ(groups_after(5min), 0);
}

// While the first coordinator is frozen in a sync, a second takes the reader past that sync's stream time.
TEST_F(Simulated, RetentionWaitsForTheReaderOfACommitThatLandedLate) {
  const std::string flows = R"(
  a: {from: {files: in}, to: {table: a, retention: 10m}}
  b: {from: {flow: a}, to: {table: b}})";
  const TableName input{"main", "a"};
  const TableName reader{"main", "b"};
  coordinator::Coordinator frozen = start(flows);
  send(R"({"id": 1})");
  EXPECT_FALSE(frozen.sync("a").error);
  bool has_thawed = false;
  clusters.on_ingest = [&] {
    if (std::exchange(has_thawed, true)) return;
    clock.pass(1min);
    EXPECT_FALSE(start(flows).sync("b").error);
  };
  send(R"({"id": 2})");
  EXPECT_FALSE(frozen.sync("a").error);
  EXPECT_EQ(rows_of(reader), 1);

  coordinator::Coordinator next = start(flows);
  const auto sync_after_an_hour = [&](const char* record) {
    clock.pass(1h);
    send(record);
    for (const char* flow : {"a", "b"}) EXPECT_FALSE(next.sync(flow).error);
  };
  sync_after_an_hour(R"({"id": 3})");
  EXPECT_EQ(rows_of(reader), 3);
  sync_after_an_hour(R"({"id": 4})");
  EXPECT_EQ(rows_of(input), 1);
}

// So many slices that a key's are remembered, and taken in several rounds. Each row says what it must be joined to.
TEST_F(Simulated, AJoinThatIsFarBehindSeesEachSliceAsItWas) {
  coordinator::Coordinator coordinator = start(R"(
  a: {from: {files: in}, to: {table: a}}
  total: {from: {flow: a}, aggregate: "select id, count(*) n from input group by id", to: {lookup: {key: id}}}
  recent: {from: {flow: a}, aggregate: "select id, count(*) n from input group by id", window: 5m, to: {lookup: {key: id}}}
  j:
    from: {flow: a}
    join: {total: {lookup: total}, recent: {lookup: recent}}
    validate: {right: "least(step, 5) = recent.n and step = total.n"}
    to: {table: j})");
  for (int step = 1; step <= 80; ++step) {
    send(text("{{\"id\": 1, \"step\": {0}}}\n{{\"id\": 2, \"step\": {0}}}", step));
    ASSERT_FALSE(coordinator.sync("a").error);
    clock.pass(1min);
  }
  for (const char* flow : {"total", "recent", "j", "total"}) ASSERT_FALSE(coordinator.sync(flow).error);
  EXPECT_EQ(rows_of({"main", "j"}), 160);
  EXPECT_EQ(lake::load_flow_table(lake, {"_freshet", "total"}).value().checkpoint.aggregate.segments.at(0).entries, 2);
}

}  // namespace
}  // namespace freshet
