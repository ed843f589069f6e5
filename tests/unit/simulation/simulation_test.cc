#include "simulation/simulation.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <vector>

namespace freshet::simulation {
namespace {

// The check that says `words` must find the bug in some seed. Other checks may find it first in other seeds: a wrong
// sum also makes a wrong join. Without the bug, each of these seeds must pass.
void expect_caught(Bug bug, std::string_view words) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const std::string problem = simulate({seed, bug}).problem;
    if (problem.empty()) continue;
    ASSERT_EQ(simulate({seed}).problem, "") << "seed " << seed << " fails without the bug too";
    if (problem.contains(words)) return;
  }
  ADD_FAILURE() << "no seed says: " << words;
}

TEST(Simulation, NoSeedBreaksAPromiseAndMostMeetSeveralFeaturesAndFaults) {
  constexpr int kSeeds = 200;
  const std::vector<std::string> features{"deletes", "aggregates", "joins",    "deliveries", "removals by retention",
                                          "resets",  "restores",   "rollbacks"};
  std::map<std::string, int> seeds_with;
  int seeds_with_several_features = 0;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    const Verdict verdict = simulate({seed});
    EXPECT_EQ(verdict.problem, "") << "./dev simulate --seed " << seed;
    for (const auto& [event, count] : verdict.events) ++seeds_with[event];
    const auto has = [&](const std::string& feature) { return verdict.events.contains(feature); };
    if (std::ranges::count_if(features, has) >= 2) ++seeds_with_several_features;
  }
  for (const auto& [event, seeds] : seeds_with) std::cout << std::setw(4) << seeds << " seeds have " << event << '\n';
  std::cout << std::setw(4) << seeds_with_several_features << " seeds have several features\n";

  EXPECT_GT(seeds_with_several_features, kSeeds * 3 / 4);
  for (const std::string& feature : features) EXPECT_GT(seeds_with[feature], kSeeds / 8) << feature;
  for (const char* event : {"rewinds",
                            "failed calls",
                            "slow calls",
                            "duplicated calls",
                            "unanswered calls",
                            "late calls",
                            "crashes",
                            "frozen writers",
                            "full disks",
                            "lost tasks",
                            "outside compactions",
                            "outside expiries",
                            "snapshots checked",
                            "jobs run together",
                            "batches read ahead",
                            "shares of merges",
                            "compactions left running",
                            "Delta versions checked",
                            "Hudi timelines checked",
                            "idle syncs that loaded no table",
                            "commands to sync",
                            "commands to pause or resume",
                            "commands to retry",
                            "commands to make a savepoint",
                            "commands to compact",
                            "commands to clean"}) {
    EXPECT_GT(seeds_with[event], 20) << event;
  }
  for (const char* event : {"faults in idle syncs", "windows moved", "changes followed"})
    EXPECT_GT(seeds_with[event], 4) << event;
}

TEST(Simulation, ACrashBeforeAnyOneWriteIsRecoveredFrom) {
  constexpr std::uint64_t kSeed = 0;
  int write = 0;
  for (;; ++write) {
    const Verdict verdict = simulate({.seed = kSeed, .crash_at = write});
    ASSERT_EQ(verdict.problem, "") << "./dev simulate --seed " << kSeed << " --crash-at " << write;
    if (!verdict.events.contains("crashes")) break;
  }
  EXPECT_GT(write, 30);
}

TEST(Simulation, EachRepairCanBeGivenAgainAfterACrashBeforeAnyOfItsWrites) {
  for (std::uint32_t index = 0; index < kRepairNames.size(); ++index) {
    Settings settings{.seed = index, .crash_at = 0, .repair = static_cast<Repair>(index)};
    for (bool has_crashed = true; has_crashed; ++*settings.crash_at) {
      const Verdict verdict = simulate(settings);
      ASSERT_EQ(verdict.problem, "") << "./dev simulate --seed " << settings.seed << " --repair "
                                     << kRepairNames.at(index) << " --crash-at " << *settings.crash_at;
      has_crashed = verdict.events.contains("crashes");
    }
    EXPECT_GT(*settings.crash_at, 3) << kRepairNames.at(index);
  }
}

TEST(Simulation, EachRepairGetsThroughRandomFaults) {
  for (std::uint64_t seed = 0; seed < 5 * kRepairNames.size(); ++seed) {
    const std::size_t index = seed % kRepairNames.size();
    EXPECT_EQ(simulate({.seed = seed, .repair = static_cast<Repair>(index)}).problem, "")
        << "./dev simulate --seed " << seed << " --repair " << kRepairNames.at(index);
  }
}

// In this seed, a flow with a target is rewound to its start, and then finds nothing to read.
TEST(Simulation, ATargetGetsTheKeysOfItsDeletesAfterARewindToAnEmptyTable) {
  EXPECT_EQ(simulate({710'039}).problem, "");
}

// In this seed, the snapshot that an aggregate is being rewound to expires before the rewind commits.
TEST(Simulation, ARewindLosesNoRowsWhenItsSnapshotExpiresMeanwhile) { EXPECT_EQ(simulate({902'741}).problem, ""); }

// In this seed, another engine compacts a quarantine just before a savepoint, and later rolls the table back to that.
TEST(Simulation, AQuarantineFollowsARollbackToASavepointThatAnotherEngineWrote) {
  EXPECT_EQ(simulate({2'004'710}).problem, "");
}

TEST(Simulation, ASeedMakesTheSameCallsEveryTime) {
  for (std::uint64_t seed = 0; seed < 5; ++seed) EXPECT_EQ(simulate({seed}).fingerprint, simulate({seed}).fingerprint);
  EXPECT_NE(simulate({0}).fingerprint, simulate({1}).fingerprint);
}

TEST(PlantedBug, FilesThatAreDeletedAfterALostAnswerAreCaught) {
  expect_caught(Bug::lost_answer_is_a_failure, "is missing");
}

TEST(PlantedBug, AStaleWriterThatWinsIsCaught) { expect_caught(Bug::stale_writer_wins, "was undone"); }

TEST(PlantedBug, ACheckpointThatIsOneRecordShortIsCaught) {
  expect_caught(Bug::checkpoint_is_one_short, "has wrong rows");
}

TEST(PlantedBug, AMirrorThatKeepsReplacedFilesIsCaught) {
  expect_caught(Bug::delta_forgets_removals, "the Delta mirror has wrong rows");
}

TEST(PlantedBug, RetentionThatRemovesYoungRowsIsCaught) {
  expect_caught(Bug::retention_is_early, "before its retention was over");
}

TEST(PlantedBug, AnAggregateThatForgetsStatesIsCaught) { expect_caught(Bug::states_are_forgotten, "has wrong rows"); }

TEST(PlantedBug, AJoinThatSeesLaterRowsIsCaught) { expect_caught(Bug::join_sees_the_future, "has joined row"); }

TEST(PlantedBug, AFollowerThatForgetsItsRowsIsCaught) { expect_caught(Bug::ledger_is_forgotten, "its query"); }

TEST(PlantedBug, ATargetThatKeepsDeletedRowsIsCaught) {
  expect_caught(Bug::target_misses_deletes, "the target has wrong rows");
}

}  // namespace
}  // namespace freshet::simulation
