#include "worker/ledger/ledger.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <random>

#include "unit/scratch_folder.h"

namespace freshet {
namespace {

using Entries = std::map<std::string, std::string>;

class Ledgers : public testing::Test {
 protected:
  std::unique_ptr<worker::Ledger> open() { return worker::Ledger::open(storage::local_store(), files).value(); }

  static Entries entries_under(worker::Ledger& ledger, std::string_view prefix) {
    Entries found;
    EXPECT_TRUE(ledger.for_each_page(prefix, [&](std::span<const worker::Ledger::Entry> page) {
      for (const auto& [key, value] : page) EXPECT_TRUE(found.emplace(key, value).second);
      return Result<void>();
    }));
    return found;
  }

  ScratchFolder scratch;
  std::filesystem::path folder = scratch.path;
  LedgerFiles files{folder / "side", folder / "cache"};
};

TEST_F(Ledgers, AgreeWithAMapThroughChangesOfAnySizeAndKeepFewRuns) {
  std::mt19937 chance(7);  // NOLINT(bugprone-random-generator-seed): the test must be the same every time.
  Entries expected;
  const auto any_key = [&] {
    const auto number = chance() % 20'000;
    // Some keys are larger than a block.
    return std::to_string(number) + std::string(number % 500 == 0 ? 5000 : 0, '\xff');
  };
  for (int commit = 0; commit < 60; ++commit) {
    const auto ledger = open();
    for (int change = commit % 10 == 0 ? 20'000 : 300; change > 0; --change) {
      const std::string key = any_key();
      if (chance() % 3 == 0) {
        expected.erase(key);
        ASSERT_TRUE(ledger->erase(key));
      } else {
        ASSERT_TRUE(ledger->put(key, expected[key] = std::string(chance() % 40, static_cast<char>(commit))));
      }
    }
    for (int question = 0; question < 100; ++question) {
      const std::string key = any_key();
      EXPECT_EQ(ledger->get(key).value(), expected.contains(key) ? std::optional(expected.at(key)) : std::nullopt);
    }
    EXPECT_EQ(entries_under(*ledger, "17"), Entries(expected.lower_bound("17"), expected.lower_bound("18")));
    files.runs = ledger->finish().value();
    EXPECT_LT(files.runs.size(), 12);
  }
  EXPECT_EQ(entries_under(*open(), ""), expected);
}

TEST_F(Ledgers, ThatAreNotFinishedLeaveNoFile) {
  {
    const auto ledger = open();
    for (int key = 0; key < 60; ++key) ASSERT_TRUE(ledger->put(std::to_string(key), std::string(kMiB, 'x')));
    EXPECT_FALSE(std::filesystem::is_empty(folder / "side"));
    EXPECT_EQ(entries_under(*ledger, "").size(), 60);
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder / "side"));
}

}  // namespace
}  // namespace freshet
