#include "codec/replication/gtid_set.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <set>
#include <string>

namespace freshet::codec::binlog {
namespace {

TEST(GtidSet, HasExactlyWhatWasAddedInAnyOrder) {
  const std::string server(16, '\x3e');
  std::mt19937 chance(21);  // NOLINT(bugprone-random-generator-seed): the test must be repeatable.
  GtidSet set;
  std::set<std::uint64_t> added;
  for (int round = 0; round < 200; ++round) {
    set.add({server, *added.insert(1 + (chance() % 100)).first});
    const auto again = GtidSet::parse(set.spelled()).value();
    ASSERT_EQ(again.size(), added.size());
    for (std::uint64_t number = 0; number < 102; ++number)
      ASSERT_EQ(again.contains({server, number}), added.contains(number));
  }
}

TEST(GtidSet, RefusesTags) { EXPECT_FALSE(GtidSet::parse("3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:tag:1")); }

}  // namespace
}  // namespace freshet::codec::binlog
