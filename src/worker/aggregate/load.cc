#include "worker/aggregate/load.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <numeric>

#include "base/arrow_result.h"
#include "codec/arrow/arrow_schema.h"
#include "table/layout.h"
#include "table/rows/sort_keys.h"
#include "worker/aggregate/state_merge.h"

namespace freshet::worker {
namespace {

using sql::Aggregate;

constexpr Bytes kGroupedAtOnce = 8 * kMiB;

}  // namespace

std::optional<std::int64_t> LoadedStates::lead(Aggregate::Lead column, std::int64_t row) const {
  const arrow::ArrayData& values = *leads->column_data()[column];
  return values.IsNull(row) ? std::nullopt : std::optional(values.GetValues<std::int64_t>(1)[row]);
}

Result<LoadedStates> load_states(Aggregate& aggregate, const arrow::RecordBatch& rows, const codec::ArrayPtr& commits,
                                 std::int64_t first_place) {
  std::vector<std::int64_t> places(rows.num_rows());
  std::ranges::iota(places, first_place);
  const auto place = std::make_shared<arrow::Int64Array>(rows.num_rows(), arrow::Buffer::FromVector(std::move(places)));
  TRY_ASSIGN(codec::BatchPtr placed, checked(rows.AddColumn(0, "__place", place)));
  TRY_ASSIGN(placed, checked(placed->AddColumn(0, "__commit", commits)));
  LoadedStates loaded;
  TRY_ASSIGN(loaded.leads, aggregate.load(*placed));
  std::vector<int> others(loaded.leads->num_columns() - Aggregate::kLeads);
  std::ranges::iota(others, int{Aggregate::kLeads});
  TRY_ASSIGN(loaded.states, checked(loaded.leads->SelectColumns(others)));
  TRY_ASSIGN(loaded.columns, codec::from_arrow(*loaded.states->schema()));
  const std::vector<std::string> groups = aggregate.group_columns();
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (const Field* group = find_field(loaded.columns, groups[index]); group != nullptr && is_nested(group->kind)) {
      return invalid("'{}' is a struct, list or map, and rows cannot be grouped by one; name a field inside it",
                     aggregate.split().key[index]);
    }
  }
  TRY_ASSIGN(loaded.keys, table::SortKeys::of(*loaded.states, loaded.columns, groups));
  return loaded;
}

AggregateLoad::AggregateLoad(storage::Store& store, const IngestRequest& request)
    : request_(request),
      writer_(store, table::side_file_path(request.table.side_folder, new_key_file_name("loaded"))) {}

Result<void> AggregateLoad::add(const codec::BatchPtr& rows) {
  if (rows->num_rows() == 0) return {};
  held_.push_back(rows);
  held_size_ += arrow::util::ReferencedBufferSize(*rows).ValueOr(0);
  return held_size_ >= kGroupedAtOnce || request_.batch_records ? flush() : Result<void>();
}

Result<void> AggregateLoad::flush() {
  if (held_.empty()) return {};
  TRY_ASSIGN(const codec::BatchPtr rows, checked(arrow::ConcatenateRecordBatches(std::exchange(held_, {}))));
  held_size_ = 0;
  TRY_ASSIGN(const auto aggregate, Aggregate::open(*request_.job.aggregation));
  TRY_ASSIGN(const LoadedStates loaded,
             load_states(*aggregate, *rows, codec::repeat(request_.commit, arrow::int64(), rows->num_rows()),
                         (std::int64_t{request_.shard} << kShardShift) + rows_));
  if (std::exchange(rows_, rows_ + rows->num_rows()) == 0) TRY(writer_.begin(loaded.columns));
  const auto lead = [&](Aggregate::Lead column, std::int64_t row) { return loaded.lead(column, row).value_or(0); };
  for (std::int64_t row = 0; row < loaded.states->num_rows(); ++row) {
    const std::int64_t slice = lead(Aggregate::kSlice, row);
    TRY(writer_.add({loaded.keys[row], lead(Aggregate::kPane, row), slice, lead(Aggregate::kRows, row)}, *loaded.states,
                    row));
    if (!loaded.lead(Aggregate::kNewest, row)) continue;
    std::int64_t& newest = states_.newest.try_emplace(slice, lead(Aggregate::kNewest, row)).first->second;
    newest = std::max(newest, lead(Aggregate::kNewest, row));
  }
  return {};
}

Result<ShardStates> AggregateLoad::finish() {
  TRY(flush());
  if (rows_ == 0) return ShardStates{};
  TRY(writer_.file().finish());
  states_.path = writer_.file().path();
  return std::move(states_);
}

Result<codec::BatchPtr> try_aggregate(Aggregate& aggregate, const arrow::RecordBatch& rows) {
  TRY_ASSIGN(const LoadedStates loaded,
             load_states(aggregate, rows, codec::repeat(0, arrow::int64(), rows.num_rows()), 0));
  std::map<std::string_view, std::int64_t> groups;
  std::vector<std::int64_t> ids(loaded.states->num_rows());
  for (std::size_t row = 0; row < ids.size(); ++row)
    ids[row] = groups.try_emplace(loaded.keys[row], std::ssize(groups)).first->second;
  TRY_ASSIGN(const codec::BatchPtr merged, aggregate.merge(*with_ids(*loaded.states, std::move(ids))));
  TRY_ASSIGN(const auto finished, aggregate.finish(*merged));
  return finished.rows;
}

}  // namespace freshet::worker
