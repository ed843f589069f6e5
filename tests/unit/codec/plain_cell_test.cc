#include "codec/csv/plain_cell.h"

#include <arrow/array/data.h>
#include <gtest/gtest.h>

#include <random>
#include <string>

#include "codec/arrow/arrow_schema.h"
#include "codec/records/decoder.h"

namespace freshet::codec::csv {
namespace {

std::int64_t only_value_of(ColumnBuilder& column) {
  return column.finish(1, to_arrow(column.field())->type())->GetValues<std::int64_t>(1)[0];
}

TEST(PlainCell, GivesTheValueThatAnyCellIsReadAs) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed)
  constexpr std::string_view kCharacters = "0001234567890123456789012345678901234567899....,-e ";
  const std::vector<Style> styles{{}, {.dot_is_usual = true}, {.decimal = '.'}, {.decimal = ','}};
  int plain_cells = 0;
  for (int round = 0; round < 50'000; ++round) {
    std::string cell = random() % 4 == 0 ? "-" : "";
    for (auto size = 1 + (random() % 18); size > 0; --size) cell += kCharacters[random() % kCharacters.size()];
    const Field field{.name = "value", .kind = random() % 2 == 0 ? Kind::int64 : Kind::float64};
    const Style& style = styles[random() % styles.size()];
    cell.reserve(cell.size() + kRecordPadding);
    ColumnBuilder quick(field, "value");
    if (!add_plain_cell(quick, cell, style)) continue;
    ++plain_cells;
    std::string scratch;
    const Reading reading = read_cell(cell, style, scratch);
    ColumnBuilder thorough(field, "value");
    ASSERT_TRUE(!reading.is_doubtful && (reading.kind == field.kind || reading.kind == Kind::int64)) << cell;
    ASSERT_TRUE(thorough.add_parsed(reading.text)) << cell;
    ASSERT_EQ(only_value_of(quick), only_value_of(thorough)) << cell;
  }
  EXPECT_GT(plain_cells, 5000);
}

}  // namespace
}  // namespace freshet::codec::csv
