#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "codec/csv/syntax.h"

namespace freshet::codec::csv {
namespace {

// A short row is split a character at a time, and a long one in blocks.
TEST(CsvSplitter, SplitsALongRowAsItDoesTheSameCellsInAShortOne) {
  std::mt19937 random(11);  // NOLINT(bugprone-random-generator-seed)
  constexpr std::string_view kCharacters("aaab,,,;\"\"\"\\ \xa7\0", 15);
  const std::vector<Dialect> dialects{
      {}, {.escape = '\\'}, {.quote = '\0', .escape = '\0'}, {.delimiter = ';'}, {.delimiter = '\xa7'}};
  int split_rows = 0;
  for (int round = 0; round < 50'000; ++round) {
    const Dialect& dialect = dialects[random() % dialects.size()];
    std::string row;
    for (auto size = random() % 10; size > 0; --size) row += kCharacters[random() % kCharacters.size()];
    const std::string first(32 + (random() % 40), 'x');
    const std::string long_row = std::string(first).append(1, dialect.delimiter).append(row);
    Splitter of_short(dialect);
    Splitter of_long(dialect);
    const bool is_split = of_short.split(row);
    ASSERT_EQ(of_long.split(long_row), is_split) << row;
    if (!is_split) continue;
    ++split_rows;
    std::vector<std::string_view> expected{first};
    expected.append_range(of_short.cells());
    ASSERT_EQ(of_long.cells(), expected) << row;
  }
  EXPECT_GT(split_rows, 20'000);
}

}  // namespace
}  // namespace freshet::codec::csv
