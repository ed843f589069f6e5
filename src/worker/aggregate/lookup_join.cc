#include "worker/aggregate/lookup_join.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "codec/arrow/arrow_schema.h"
#include "table/rows/sort_keys.h"

namespace freshet::worker {
namespace {

// Each slice merges a key's states from the first of these slices on, so the work grows as the square of this number.
constexpr int kSlicesAtOnce = 32;

}  // namespace

struct LookupJoin::Question {
  GroupQuery query;
  std::int32_t row = 0;
};

struct LookupJoin::Answers {
  std::shared_ptr<arrow::Schema> schema;
  arrow::RecordBatchVector rows;
  std::int32_t count = 1;
  std::vector<std::int32_t> of_row;
};

Result<void> LookupJoin::open() {
  const LookupView& view = join_.view;
  SegmentFiles files(store_, view.side_folder, view.aggregation.cache_folder);
  TRY(states_.add_segments(files, view.state.segments));
  TRY_ASSIGN(frontiers_, read_frontiers(files, view.state.segments));
  TRY_ASSIGN(aggregate_, sql::Aggregate::open(view.aggregation));
  files.keep_only(view.state.segments);
  return {};
}

Result<Matches> LookupJoin::match(const arrow::RecordBatch& rows, std::span<const std::int64_t> times) {
  const LookupView& view = join_.view;
  if (view.columns.empty()) return Matches{.found = std::vector<bool>(times.size())};
  TRY_ASSIGN(const Schema columns, codec::from_arrow(*rows.schema()));
  TRY(check_key_types(join_, columns));
  TRY_ASSIGN(const auto parts, table::SortKeys::columns(rows, columns, join_.columns));
  TRY_ASSIGN(const table::SortKeys keys, table::SortKeys::of(rows, columns, join_.columns));
  if (!aggregate_ && !times.empty()) TRY(open());

  std::vector<Question> questions;
  for (std::int32_t row = 0; row < std::ssize(times); ++row) {
    if (std::ranges::any_of(parts, [&](const codec::ArrayPtr& part) { return part->IsNull(row); })) continue;
    // The first slice is true for all earlier time.
    const std::int64_t wanted =
        std::max(times[row] + to_micros(Time(join_.wait)), to_micros(view.state.first_slice.value_or(Time())));
    const std::int64_t slice = std::max(wanted, to_micros(view.state.horizon));
    has_passed_horizon_ |= slice != wanted;
    questions.push_back({{hashed(keys[row]), slice, cutoff_after(view.aggregation, frontiers_, slice)}, row});
  }
  Answers answers{.schema = codec::to_arrow(match_columns(view.columns)),
                  .of_row = std::vector<std::int32_t>(times.size())};
  std::ranges::sort(questions, {}, [](const Question& each) { return each.query.slice; });
  for (auto first = questions.begin(), end = first; first != questions.end(); first = end) {
    for (int slices = 0; slices < kSlicesAtOnce && end != questions.end(); ++slices)
      end = std::find_if(end, questions.end(),
                         [&](const Question& each) { return each.query.slice != end->query.slice; });
    TRY(answer({first, end}, answers));
  }
  return matches_at(answers.rows, answers.schema, answers.of_row);
}

Result<void> LookupJoin::answer(std::span<Question> questions, Answers& answers) {
  std::ranges::sort(questions, {}, &Question::query);
  std::vector<GroupQuery> queries;
  for (const Question& each : questions) {
    if (queries.empty() || queries.back() != each.query) queries.push_back(each.query);
  }
  std::vector<std::int32_t> of_query(queries.size());
  const auto finish = [&](const codec::BatchPtr& states, const std::vector<bool>& gone) -> Result<void> {
    TRY_ASSIGN(const auto finished, aggregate_->finish(*states));
    for (const std::int64_t id : finished.ids) {
      if (!gone[id]) of_query[id] = answers.count;
      ++answers.count;
    }
    TRY_ASSIGN(answers.rows.emplace_back(), codec::conform(*finished.rows, answers.schema));
    return {};
  };
  TRY(evaluate(states_, *aggregate_, queries, {}, finish, &histories_));
  for (std::size_t at = 0; const Question& each : questions) {
    if (queries[at] != each.query) ++at;
    answers.of_row[each.row] = of_query[at];
  }
  return {};
}

}  // namespace freshet::worker
