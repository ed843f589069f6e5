#include "sql/row_query.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "base/arrow_result.h"
#include "codec/arrow/arrow_schema.h"

namespace freshet::sql {
namespace {

// Getting DuckDB's own message for a bad row takes a query, which costs some hundred times as much as finding the row.
constexpr int kMostExplained = 1000;

std::span<const std::int32_t> ordinals_of(const arrow::RecordBatch& result) {
  const arrow::ArrayData& data = *result.column_data().back();
  return {data.GetValues<std::int32_t>(1), static_cast<std::size_t>(data.length)};
}

template <class T>
bool is_data_error(const Result<T>& result) {
  return !result && result.error().fault == Fault::invalid;
}

}  // namespace

RowQuery::RowQuery(Engine& engine, Binding binding) : engine_(engine), binding_(std::move(binding)) {
  for (const std::string& sql : binding_.suspect_queries) suspect_queries_.push_back({sql});
}

Result<RowQuery::Output> RowQuery::run(const arrow::RecordBatch& batch) {
  live_.resize(batch.num_rows());
  std::ranges::iota(live_, 0);
  TRY_ASSIGN(input_, codec::conform(batch, codec::to_arrow(binding_.input)));
  const int last = input_->num_columns() - 1;
  const auto ordinals = std::make_shared<arrow::Int32Array>(batch.num_rows(), arrow::Buffer::FromVector(live_));
  TRY_ASSIGN(input_, checked(input_->SetColumn(last, input_->schema()->field(last), ordinals)));

  std::vector<SuspectQuery*> untried;
  for (SuspectQuery& search : suspect_queries_) {
    if (search.found_some) {
      TRY(remove_failing(search));
    } else {
      untried.push_back(&search);
    }
  }
  auto result = execute(binding_.statement, live_);
  for (SuspectQuery* search : untried) {
    if (!is_data_error(result)) break;
    TRY(remove_failing(*search));
    if (search->found_some) result = execute(binding_.statement, live_);
  }
  if (is_data_error(result)) {
    std::vector<codec::BatchPtr> parts;
    TRY_ASSIGN(parts.emplace_back(), execute(binding_.statement, {}));  // If this fails, no row is to blame.
    TRY(bisect(live_, parts));
    result = checked(arrow::ConcatenateRecordBatches(parts));
  }
  TRY(result);
  return finish(**result);
}

Result<codec::BatchPtr> RowQuery::execute(const Statement& statement, std::span<const std::int32_t> rows) {
  TRY_ASSIGN(const codec::BatchPtr batch,
             std::ssize(rows) == input_->num_rows() ? input_ : codec::take_rows(input_, rows));
  auto result = engine_.run(statement, binding_.input, *batch);
  if (!result) result.error().message = short_message(result.error().message);
  return result;
}

Result<void> RowQuery::remove_failing(SuspectQuery& search) {
  search.found_some = false;
  if (!search.statement) search.statement = engine_.prepare(search.sql, binding_.input);
  if (!*search.statement) return {};
  const auto found = execute(**search.statement, live_);
  if (is_data_error(found)) return {};
  TRY(found);

  const auto reasons = std::static_pointer_cast<arrow::StringArray>((*found)->column(0));
  std::vector<bool> failed(input_->num_rows());
  std::int64_t index = 0;
  for (const std::int32_t row : ordinals_of(**found)) {
    failures_.push_back({row, reasons->IsNull(index) ? explain(row) : reasons->GetString(index)});
    failed[row] = true;
    ++index;
  }
  search.found_some = std::erase_if(live_, [&](std::int32_t row) { return failed[row]; }) > 0;
  return {};
}

Result<void> RowQuery::bisect(std::span<const std::int32_t> rows, std::vector<codec::BatchPtr>& parts) {
  auto result = execute(binding_.statement, rows);
  if (!is_data_error(result)) {
    TRY_ASSIGN(parts.emplace_back(), std::move(result));
  } else if (rows.size() == 1) {
    failures_.push_back({rows[0], result.error().message});
  } else {
    // Eight ways, not two: where most rows are bad, that nearly halves the number of attempts.
    const std::size_t size = (rows.size() + 7) / 8;
    for (std::size_t at = 0; at < rows.size(); at += size)
      TRY(bisect(rows.subspan(at, std::min(size, rows.size() - at)), parts));
  }
  return {};
}

std::string RowQuery::explain(std::int32_t row) {
  if (explained_++ < kMostExplained) {
    if (const auto alone = execute(binding_.statement, std::span(&row, 1)); !alone) return alone.error().message;
  }
  return "the expression fails on this row";
}

Result<RowQuery::Output> RowQuery::finish(const arrow::RecordBatch& result) {
  TRY_ASSIGN(Schema schema, codec::from_arrow(*result.schema()));
  std::erase_if(schema, [&](const Field& field) {
    return field.name.starts_with(binding_.input.back().name) || std::ranges::contains(binding_.untyped, field.name);
  });
  Output output{.rows = {std::from_range, ordinals_of(result)}, .failures = std::exchange(failures_, {})};
  TRY_ASSIGN(output.batch, codec::conform(result, codec::to_arrow(schema)));
  if (std::ranges::is_sorted(output.rows)) return output;

  std::vector<std::int32_t> order(output.rows.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t index) { return output.rows[index]; });
  std::ranges::sort(output.rows);
  TRY_ASSIGN(output.batch, codec::take_rows(output.batch, order));
  return output;
}

}  // namespace freshet::sql
