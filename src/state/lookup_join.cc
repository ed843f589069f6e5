#include "state/lookup_join.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include <algorithm>

#include "base/arrow_result.h"
#include "codec/arrow_schema.h"
#include "table/sort_keys.h"

namespace freshet {
namespace {

// Without ids, which are the lookup's own.
Schema plain(Schema columns) {
  for (Field& field : columns) {
    field.id = 0;
    field.children = plain(std::move(field.children));
  }
  return columns;
}

// `rows` ends in a row of nulls, which stands for no match.
Result<ArrayPtr> as_structs(const BatchPtr& rows, const std::vector<std::int32_t>& indexes) {
  TRY_ASSIGN(const BatchPtr taken, take_rows(rows, indexes));
  TRY_ASSIGN(const auto valid, checked(arrow::AllocateEmptyBitmap(taken->num_rows())));
  for (std::int64_t row = 0; row < taken->num_rows(); ++row)
    arrow::bit_util::SetBitTo(valid->mutable_data(), row, indexes[row] != rows->num_rows() - 1);
  return std::make_shared<arrow::StructArray>(arrow::struct_(rows->schema()->fields()), taken->num_rows(),
                                              taken->columns(), valid);
}

}  // namespace

Result<void> LookupJoin::open() {
  const LookupView& view = join_.view;
  SegmentFiles files(store_, view.location, view.aggregation.cache_folder);
  TRY(states_.add_segments(files, view.state.segments));
  TRY_ASSIGN(frontiers_, read_frontiers(files, view.state.segments));
  TRY_ASSIGN(aggregate_, sql::Aggregate::open(view.aggregation));
  files.keep_only(view.state.segments);
  return {};
}

Result<void> LookupJoin::check_types(const Schema& columns) const {
  for (std::size_t index = 0; index < join_.columns.size(); ++index) {
    const std::vector<int> path = find_path(columns, join_.columns[index]);
    const Field* key = find_field(join_.view.columns, join_.view.aggregation.key[index]);
    if (path.empty() || key == nullptr || sorts_alike(field_at(columns, path), *key)) continue;
    return invalid_at(join_.place, "'{}' is of type {}, but the key of '{}' is of type {}; cast it in `transform`",
                      join_.columns[index], type_name(field_at(columns, path)), join_.lookup, type_name(*key));
  }
  return {};
}

Result<LookupJoin::Matches> LookupJoin::match(const arrow::RecordBatch& rows, std::span<const std::int64_t> times) {
  const LookupView& view = join_.view;
  Matches matches{.found = std::vector<bool>(times.size())};
  if (view.columns.empty()) return matches;
  TRY_ASSIGN(const Schema columns, from_arrow(*rows.schema()));
  TRY(check_types(columns));
  TRY_ASSIGN(const auto parts, SortKeys::columns(rows, columns, join_.columns));
  TRY_ASSIGN(const SortKeys keys, SortKeys::of(rows, columns, join_.columns));
  if (!aggregate_ && !times.empty()) TRY(open());

  std::vector<std::pair<Probe, std::int32_t>> asked;
  for (std::int32_t row = 0; row < std::ssize(times); ++row) {
    if (std::ranges::any_of(parts, [&](const ArrayPtr& part) { return part->IsNull(row); })) continue;
    const std::int64_t wanted = times[row] + to_micros(Time(join_.wait));
    const std::int64_t slice = std::max(wanted, to_micros(view.state.horizon));
    has_passed_horizon_ |= slice != wanted;
    asked.emplace_back(Probe{hashed(keys[row]), slice, cutoff_after(view.aggregation, frontiers_, slice)}, row);
  }
  std::ranges::sort(asked);
  std::vector<Probe> probes;
  for (const auto& [probe, row] : asked) {
    if (probes.empty() || probes.back() != probe) probes.push_back(probe);
  }

  const auto schema = to_arrow(plain(view.columns));
  arrow::RecordBatchVector answers;
  std::vector<std::int32_t> answer_of(probes.size(), -1);
  std::int32_t count = 0;
  const auto finish = [&](const BatchPtr& states, const std::vector<bool>& gone) -> Result<void> {
    TRY_ASSIGN(const auto finished, aggregate_->finish(*states));
    for (const std::int64_t id : finished.ids) {
      if (!gone[id]) answer_of[id] = count;
      ++count;
    }
    TRY_ASSIGN(answers.emplace_back(), conform(*finished.rows, schema));
    return {};
  };
  if (!probes.empty()) TRY(evaluate(states_, *aggregate_, probes, {}, finish));
  TRY_ASSIGN(answers.emplace_back(),
             conform(*arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector{}), 1, arrow::ArrayVector{}), schema));

  std::vector<std::int32_t> indexes(times.size(), count);
  for (std::size_t at = 0; const auto& [probe, row] : asked) {
    if (probes[at] != probe) ++at;
    matches.found[row] = answer_of[at] >= 0;
    if (answer_of[at] >= 0) indexes[row] = answer_of[at];
  }
  TRY_ASSIGN(const BatchPtr all, checked(arrow::ConcatenateRecordBatches(answers)));
  TRY_ASSIGN(matches.values, as_structs(all, indexes));
  return matches;
}

}  // namespace freshet
