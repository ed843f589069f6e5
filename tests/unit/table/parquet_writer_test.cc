// What our encoder writes, Arrow's reader must give back.
#include "table/parquet/writer.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <gtest/gtest.h>
#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/file_reader.h>
#include <parquet/page_index.h>

#include <fstream>
#include <functional>
#include <random>

#include "base/damage.h"
#include "base/decimal.h"
#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/column_builder.h"
#include "table/iceberg/literal.h"
#include "table/parquet/reader.h"
#include "unit/scratch_folder.h"

namespace freshet {
namespace {

constexpr std::array kScalars{Kind::boolean, Kind::int32, Kind::int64,  Kind::float32,     Kind::float64,
                              Kind::decimal, Kind::date,  Kind::string, Kind::timestamptz, Kind::binary};

void add_number(codec::ColumnBuilder& column, std::int64_t number) {
  switch (column.field().kind) {
    case Kind::boolean: return column.add(number % 2 == 0);
    case Kind::int32:
    case Kind::date: return column.add(static_cast<std::int32_t>(number));
    case Kind::float32: return column.add(static_cast<float>(number) / 4);
    case Kind::float64: return column.add(static_cast<double>(number) / 4);
    case Kind::decimal: return column.add(Int128{number});
    case Kind::string:
    case Kind::binary: return column.add_bytes(number == 0 ? "" : text("{}é", number));
    default: return column.add(number);
  }
}

// Schemas and rows of every shape, from one seed.
class Shapes {
 public:
  explicit Shapes(int seed) : random_(seed), nulls_(std::array{0, 2, 50, 98, 100}[seed % 5]) {}

  Field field(std::string name, int depth) {
    Field made{.name = std::move(name), .kind = kScalars[pick(kScalars.size())]};
    made.id = ++last_id_;
    made.required = pick(4) == 0;
    if (const int shape = depth < 3 ? pick(6) : 3; shape == 0) {
      made.kind = Kind::structure;
      made.children = {field("a", depth + 1), field("b", depth + 1)};
    } else if (shape == 1) {
      made.kind = Kind::list;
      made.children = {field("element", depth + 1)};
    } else if (shape == 2) {
      made.kind = Kind::map;
      made.children = {field("key", 3), field("value", depth + 1)};
      made.children[0].required = true;
    }
    if (made.kind == Kind::decimal) made.precision = std::array{9, 18, 19, 38}[pick(4)];
    return made;
  }

  void add(codec::ColumnBuilder& column) {
    if (!column.field().required && pick(100) < nulls_) return column.pad(column.length() + 1);
    if (column.field().kind == Kind::structure) {
      for (codec::ColumnBuilder& child : column.children()) {
        child.pad(column.length());
        add(child);
      }
      return column.end_struct();
    }
    if (!is_nested(column.field().kind)) {
      const int spread = 1 << (column.field().id * 3 % 23);
      return add_number(column, pick(spread) - (spread / 2));
    }
    for (int count = pick(4); count > 0; --count) {
      for (codec::ColumnBuilder& child : column.children()) add(child);
    }
    column.end_list();
  }

  int pick(std::size_t count) { return static_cast<int>(random_() % count); }

 private:
  std::mt19937 random_;
  int nulls_;  // In a hundred.
  int last_id_ = 0;
};

codec::BatchPtr rows_of(const Schema& schema, int count,
                        const std::function<void(codec::ColumnBuilder&, int row)>& add) {
  arrow::ArrayDataVector columns;
  for (const Field& field : schema) {
    codec::ColumnBuilder column(field, field.name);
    for (int row = 0; row < count; ++row) add(column, row);
    columns.push_back(column.finish(count, codec::to_arrow(field)->type()));
  }
  return arrow::RecordBatch::Make(codec::to_arrow(schema), count, columns);
}

Schema one_column(Kind kind) {
  Field field{.name = "x", .kind = kind, .precision = kind == Kind::decimal ? 30 : 0};
  field.id = 1;
  return {field};
}

class ParquetWriterTest : public testing::Test {
 protected:
  DataFile write(const Schema& schema, const codec::BatchPtr& rows, std::int64_t step, Bytes row_group = kGiB) {
    const auto writer =
        table::ParquetWriter::create(storage::local_store(), path_, schema, row_group, key_ids_).value();
    for (std::int64_t row = 0; row < rows->num_rows(); row += step) writer->append(*rows->Slice(row, step)).value();
    return writer->finish().value();
  }

  bool holds(const codec::BatchPtr& rows) {
    const auto reader = table::ParquetReader::open(storage::local_store(), path_).value();
    std::int64_t row = 0;
    while (const codec::BatchPtr read = reader->next().value()) {
      if (!codec::conform(*read, rows->schema()).value()->Equals(*rows->Slice(row, read->num_rows()))) return false;
      row += read->num_rows();
    }
    return row == rows->num_rows();
  }

  bool has_dictionary() {
    return parquet::ParquetFileReader::OpenFile(path_)->metadata()->RowGroup(0)->ColumnChunk(0)->has_dictionary_page();
  }

  std::vector<int> key_ids_;
  ScratchFolder scratch_;
  std::string path_ = scratch_.path + "/file.parquet";
};

TEST_F(ParquetWriterTest, RowsOfEveryShapeComeBack) {
  for (int seed = 0; seed < 120; ++seed) {
    Shapes shapes(seed);
    const Schema schema{shapes.field("x", 0), shapes.field("y", 0), shapes.field("z", 0)};
    const int count = 4 + shapes.pick(seed % 8 == 0 ? 20'000 : 300);
    const codec::BatchPtr rows =
        rows_of(schema, count, [&](codec::ColumnBuilder& column, int) { shapes.add(column); })->Slice(3);
    const DataFile file = write(schema, rows, 1 + shapes.pick(count), seed % 3 == 0 ? kKiB : kGiB);
    ASSERT_EQ(file.records, count - 3);
    ASSERT_TRUE(holds(rows)) << "seed " << seed;
  }
}

TEST_F(ParquetWriterTest, ADictionaryThatFillsGivesWayToPlainPages) {
  for (const Kind kind : {Kind::int32, Kind::int64, Kind::string}) {
    const Schema schema = one_column(kind);
    const codec::BatchPtr rows = rows_of(schema, 200'000, [](codec::ColumnBuilder& column, int row) {
      add_number(column, row < 100'000 ? 1 + (row / 100 % 7) : row);
    });
    const DataFile file = write(schema, rows, 5000);
    EXPECT_TRUE(holds(rows));
    EXPECT_TRUE(has_dictionary());
    if (kind == Kind::string) continue;
    EXPECT_EQ(table::iceberg::integer_of(file.lower_bounds.at(1)), 1);
    EXPECT_EQ(table::iceberg::integer_of(file.upper_bounds.at(1)), 199'999);
  }
}

TEST_F(ParquetWriterTest, ValuesThatSeldomRepeatGetNoDictionary) {
  const Schema schema = one_column(Kind::string);
  for (const int count : {10, 20'000}) {
    write(schema, rows_of(schema, count, add_number), 1000);
    EXPECT_FALSE(has_dictionary());
  }
}

TEST_F(ParquetWriterTest, ValuesMayFollowPagesOfNulls) {
  const Schema schema = one_column(Kind::int64);
  const codec::BatchPtr rows = rows_of(schema, 160'000, [](codec::ColumnBuilder& column, int row) {
    column.add_optional(row < 150'000 ? std::nullopt : std::optional<std::int64_t>(row));
  });
  EXPECT_EQ(write(schema, rows, 8192).null_counts.at(1), 150'000);
  EXPECT_TRUE(holds(rows));
}

TEST_F(ParquetWriterTest, BoundsFollowEachTypesOrder) {
  const auto bounds = [&](Kind kind, std::vector<std::string> values) {
    const Schema schema = one_column(kind);
    const auto add = [&](codec::ColumnBuilder& column, int row) { ASSERT_TRUE(column.add_parsed(values[row])); };
    DataFile file = write(schema, rows_of(schema, static_cast<int>(values.size()), add), 1);
    return std::pair(file.lower_bounds[1], file.upper_bounds[1]);
  };
  const auto bytes = [](double value) { return std::string(reinterpret_cast<const char*>(&value), sizeof value); };
  using Bounds = std::pair<std::string, std::string>;
  EXPECT_EQ(bounds(Kind::string, {"b", "é", "ab", "z"}), Bounds("ab", "é"));
  for (const std::size_t shared : {0, 9, 31, 32, 40}) {  // Texts that start alike, and are compared a block at a time.
    const std::string start(shared, 'm');
    std::vector<std::string> texts{start + "b", start + "é", start + "ab", start + "a", start + "éa", start + "z"};
    texts.insert(texts.end(), 3, start + std::string(40, 'c'));
    const std::string least = start + "a";
    const std::string greatest = start + "éa";
    const Bounds found = bounds(Kind::string, texts);
    EXPECT_TRUE(least.starts_with(found.first) && found.second >= greatest) << shared;
    if (shared < 10) {
      EXPECT_EQ(found, Bounds(least, greatest));
    }
  }
  EXPECT_EQ(bounds(Kind::string, {"a", std::string(5000, 'z')}), Bounds());
  EXPECT_EQ(bounds(Kind::float64, {"NaN", "2.5", "-1", "NaN"}), Bounds(bytes(-1), bytes(2.5)));
  EXPECT_EQ(bounds(Kind::float64, {"0"}), Bounds(bytes(-0.0), bytes(0.0)));
  EXPECT_EQ(bounds(Kind::float64, {"NaN"}), Bounds());
  EXPECT_EQ(bounds(Kind::decimal, {"5", "-300", "-2", "200"}),
            Bounds(table::iceberg::decimal_literal(-300), table::iceberg::decimal_literal(200)));
}

TEST_F(ParquetWriterTest, EachPagesBoundsHoldItsValues) {
  constexpr int kRows = 270'000;
  using Value = std::optional<std::int64_t>;
  struct Case {
    std::function<Value(int)> value_of;
    bool has_exact_bounds;
  };
  const std::vector<Case> cases{
      {[](int row) { return row; }, true},                                           // Plain pages.
      {[](int row) { return row / 50; }, true},                                      // A dictionary, sorted.
      {[](int row) { return row < 100'000 ? row % 9 : 4; }, true},                   // Reuses few values.
      {[](int row) { return row * 7L % 3001; }, false},                              // Reuses very many.
      {[](int row) { return row < 100'000 ? row / 100 : -row; }, true},              // The dictionary fills.
      {[](int row) { return row % 200'000 < 140'000 ? Value() : row % 5; }, true}};  // Pages of nulls.
  const Schema schema = one_column(Kind::int64);
  for (const auto& [value_of, has_exact_bounds] : cases) {
    write(schema, rows_of(schema, kRows, [&](auto& column, int row) { column.add_optional(value_of(row)); }), 5000);
    const auto file = parquet::ParquetFileReader::OpenFile(path_);
    const auto group = file->GetPageIndexReader()->RowGroup(0);
    const auto index = std::static_pointer_cast<parquet::Int64ColumnIndex>(group->GetColumnIndex(0));
    const auto pages = group->GetOffsetIndex(0)->page_locations();
    ASSERT_GT(pages.size(), 3);
    for (std::size_t page = 0; page < pages.size(); ++page) {
      std::int64_t least = INT64_MAX;
      std::int64_t greatest = INT64_MIN;
      std::int64_t nulls = 0;
      const std::int64_t end = page + 1 < pages.size() ? pages[page + 1].first_row_index : kRows;
      for (auto row = static_cast<int>(pages[page].first_row_index); row < end; ++row) {
        const Value value = value_of(row);
        nulls += value ? 0 : 1;
        least = std::min(least, value.value_or(least));
        greatest = std::max(greatest, value.value_or(greatest));
      }
      ASSERT_EQ(index->null_counts()[page], nulls);
      ASSERT_EQ(index->null_pages()[page], least > greatest);
      if (least > greatest) continue;
      const auto bounds = std::pair(table::iceberg::integer_of(index->encoded_min_values()[page]),
                                    table::iceberg::integer_of(index->encoded_max_values()[page]));
      ASSERT_TRUE(bounds.first <= least && bounds.second >= greatest);
      ASSERT_TRUE(!has_exact_bounds || (bounds.first == least && bounds.second == greatest));
    }
  }
}

TEST_F(ParquetWriterTest, ABloomFilterHoldsEveryKeyOfItsRowGroup) {
  key_ids_ = {1};
  const Schema schema = one_column(Kind::string);
  const auto number_of = [](int row) { return row < 70'000 ? 1 + (row / 10) : row; };
  write(schema, rows_of(schema, 200'000, [&](auto& column, int row) { add_number(column, number_of(row)); }), 5000,
        1800 * kKiB);
  const auto file = parquet::ParquetFileReader::OpenFile(path_);
  ASSERT_GT(file->metadata()->num_row_groups(), 1);
  for (int group = 0, row = 0; group < file->metadata()->num_row_groups(); ++group) {
    const auto filter = file->GetBloomFilterReader().RowGroup(group)->GetColumnBloomFilter(0);
    const auto may_hold = [&](int number) {
      return filter->FindHash(filter->Hash(std::string_view(text("{}é", number))));
    };
    for (auto left = file->metadata()->RowGroup(group)->num_rows(); left > 0; --left)
      ASSERT_TRUE(may_hold(number_of(row++)));
    int mistakes = 0;
    for (int absent = -1000; absent < 0; ++absent) mistakes += may_hold(absent) ? 1 : 0;
    EXPECT_LT(mistakes, 30);
  }
}

TEST_F(ParquetWriterTest, AFlippedByteInAnyPageIsDamageOrHarmless) {
  const Schema schema = one_column(Kind::int64);
  const codec::BatchPtr rows = rows_of(schema, 60, [](auto& column, int row) { add_number(column, row % 7 * 1000); });
  const DataFile file = write(schema, rows, 60);
  const std::string sound = storage::local_store().get(path_).value();
  for (std::int64_t place = 4; place < 4 + file.column_sizes.at(1); ++place) {
    std::string bytes = sound;
    bytes[place] = static_cast<char>(bytes[place] ^ 4);
    std::ofstream(path_, std::ios::binary | std::ios::in) << bytes;
    const auto read = table::ParquetReader::open(storage::local_store(), path_).and_then([](const auto& reader) {
      return reader->next().and_then([&](const auto&) { return reader->next(); });
    });
    ASSERT_TRUE(read ? holds(rows) : is_damage(read.error())) << place;
  }
}

TEST_F(ParquetWriterTest, ANullInARequiredColumnIsRefused) {
  Schema schema = one_column(Kind::int64);
  schema[0].required = true;
  const auto writer = table::ParquetWriter::create(storage::local_store(), path_, schema, kMiB).value();
  const auto appended = writer->append(*rows_of(schema, 1, [](codec::ColumnBuilder& column, int) { column.pad(1); }));
  EXPECT_EQ(appended.error().message, "'x' is required, but a row has no value for it");
}

}  // namespace
}  // namespace freshet
