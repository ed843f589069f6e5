#include "table/file_bounds.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "storage/arrow_io.h"
#include "table/iceberg/literal.h"
#include "table/iceberg/snapshot.h"
#include "table/rows/file_scan.h"

namespace freshet::table {
namespace {

// What is known of one column's values in one file.
struct ValueSpread {
  std::optional<std::pair<std::int64_t, std::int64_t>> bounds;
  std::int64_t nulls = 0;

  void include(std::int64_t value) {
    bounds =
        bounds ? std::pair(std::min(bounds->first, value), std::max(bounds->second, value)) : std::pair(value, value);
  }
};

bool has_four_bytes(Kind kind) { return kind == Kind::int32 || kind == Kind::date; }

// Whether the stored numbers are the column's values as they are. An imported file may count in other units.
bool stores_plainly(const parquet::ColumnDescriptor& stored, Kind kind) {
  const parquet::LogicalType& type = *stored.logical_type();
  if (stored.physical_type() != parquet::Type::INT32 && stored.physical_type() != parquet::Type::INT64) return false;
  if (kind == Kind::date) return type.is_date();
  if (kind == Kind::int32 || kind == Kind::int64)
    return type.is_none() || (type.is_int() && stored.sort_order() == parquet::SortOrder::SIGNED);
  return type.is_timestamp() &&
         dynamic_cast<const parquet::TimestampLogicalType&>(type).time_unit() == parquet::LogicalType::TimeUnit::MICROS;
}

// Nothing if the footer does not say.
std::optional<ValueSpread> spread_in_footer(const parquet::FileMetaData& footer, const Field& column) {
  int index = 0;
  while (index < footer.num_columns() && footer.schema()->Column(index)->schema_node()->field_id() != column.id)
    ++index;
  if (index == footer.num_columns() || !stores_plainly(*footer.schema()->Column(index), column.kind))
    return std::nullopt;
  ValueSpread spread;
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    const auto row_group = footer.RowGroup(group);
    const auto chunk = row_group->ColumnChunk(index);
    const auto statistics = chunk->statistics();
    if (!statistics || !statistics->HasNullCount()) return std::nullopt;
    spread.nulls += statistics->null_count();
    if (statistics->null_count() == chunk->num_values()) continue;
    if (!statistics->HasMinMax()) return std::nullopt;
    spread.include(iceberg::integer_of(statistics->EncodeMin()));
    spread.include(iceberg::integer_of(statistics->EncodeMax()));
  }
  return spread;
}

Result<ValueSpread> spread_in_rows(storage::Store& store, const DataFile& file, const Schema& schema,
                                   std::vector<int> path) {
  const bool is_short = has_four_bytes(field_at(schema, path).kind);
  const FileScan scan{store, {schema[path[0]]}};
  path[0] = 0;
  ValueSpread spread;
  TRY(scan.all(file, [&](const codec::BatchPtr& rows, std::int64_t /*first*/) -> Result<void> {
    TRY_ASSIGN(const codec::ArrayPtr values, codec::column_at(*rows, path));
    spread.nulls += values->null_count();
    const arrow::ArrayData& data = *values->data();
    for (std::int64_t row = 0; row < values->length(); ++row) {
      if (values->IsValid(row))
        spread.include(is_short ? data.GetValues<std::int32_t>(1)[row] : data.GetValues<std::int64_t>(1)[row]);
    }
    return {};
  }));
  return spread;
}

Result<ValueSpread> read_spread(storage::Store& store, const DataFile& file, const Schema& schema, int field_id) try {
  const std::vector<int> path = find_path(schema, field_id);
  TRY_ASSIGN(auto object, store.open(file.path));
  const auto footer = parquet::ReadMetaData(storage::as_arrow_file(std::move(object)));
  if (const auto spread = spread_in_footer(*footer, field_at(schema, path))) return *spread;
  return spread_in_rows(store, file, schema, path);
} catch (const parquet::ParquetException& error) {
  return fail(Fault::transient, "{}: {}", file.path, error.what());
}

// Data files never change, and services look at the same ones again after every commit.
Result<ValueSpread> remembered_spread(storage::Store& store, const DataFile& file, const Schema& schema, int field_id) {
  constexpr std::size_t kMostRemembered = 50'000;
  static std::mutex mutex;
  static std::map<std::tuple<std::string, Bytes, int>, ValueSpread> remembered;
  const std::tuple key(file.path, file.size, field_id);
  if (const std::scoped_lock lock(mutex); remembered.contains(key)) return remembered.at(key);
  TRY_ASSIGN(const ValueSpread spread, read_spread(store, file, schema, field_id));
  const std::scoped_lock lock(mutex);
  if (remembered.size() == kMostRemembered) remembered.erase(remembered.begin());
  remembered[key] = spread;
  return spread;
}

bool manifest_suffices(const DataFile& file, int field_id) {
  const auto nulls = file.null_counts.find(field_id);
  return iceberg::integer_bounds(file, field_id) || (nulls != file.null_counts.end() && nulls->second == file.records);
}

}  // namespace

Result<void> add_missing_bounds(storage::Store& store, std::vector<LiveFile>& files, const Schema& schema,
                                int field_id) {
  const std::vector<int> path = find_path(schema, field_id);
  if (path.empty()) return {};
  const bool is_short = has_four_bytes(field_at(schema, path).kind);
  const auto literal = [&](std::int64_t value) {
    return is_short ? iceberg::fixed_literal(static_cast<std::int32_t>(value)) : iceberg::fixed_literal(value);
  };
  for (LiveFile& live : files) {
    DataFile& file = live.data;
    if (manifest_suffices(file, field_id)) continue;
    TRY_ASSIGN(const ValueSpread spread, remembered_spread(store, file, schema, field_id));
    file.null_counts[field_id] = spread.nulls;
    if (!spread.bounds) continue;
    file.lower_bounds[field_id] = literal(spread.bounds->first);
    file.upper_bounds[field_id] = literal(spread.bounds->second);
  }
  return {};
}

}  // namespace freshet::table
