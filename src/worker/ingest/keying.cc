#include "worker/ingest/keying.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/column_builder.h"
#include "table/rows/file_scan.h"
#include "table/rows/sort_keys.h"
#include "worker/steps/edit.h"
#include "worker/steps/origin_columns.h"
#include "worker/steps/row_selection.h"

namespace freshet::worker {
namespace {

constexpr const char* kKeyRule = "key";

}  // namespace

Result<codec::Rows> Keying::filter(const FilterStep& step, const codec::Rows& rows) {
  TRY_ASSIGN(const auto verdicts, scope_.test(step.condition, rows, "filter"));
  return rows_where(rows, [&](std::int32_t row) { return verdicts[row] == true || is_delete(rows.records[row]); });
}

Result<codec::Rows> Keying::restore_deletes(const codec::Rows& source, const codec::Rows& rows,
                                            const std::vector<std::string>& key) {
  if (events_.empty()) return rows;
  if (rows.records == source.records) return rows;
  TRY_ASSIGN(codec::Rows lost, rows_where(source, [&](std::int32_t row) {
               const std::int32_t record = source.records[row];
               const bool may_have_a_row = job_.merging.from_database && events_[record].kind == ChangeKind::upsert;
               return (is_delete(record) || may_have_a_row) && !std::ranges::binary_search(rows.records, record);
             }));
  if (lost.records.empty()) return rows;
  for (const std::int32_t record : lost.records) {
    if (is_delete(record)) continue;
    events_[record].kind = ChangeKind::removal;
    events_[record].unchanged.clear();
  }
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*lost.batch->schema()));
  TRY_ASSIGN(lost.batch, codec::conform(*lost.batch, codec::to_arrow(table::columns_holding(schema, key))));
  return interleave(rows, lost);
}

Result<RowChanges> Keying::changes_of(const codec::Rows& rows) {
  RowChanges changes{std::vector(rows.records.size(), ChangeKind::upsert)};
  for (std::size_t row = 0; row < rows.records.size() && !events_.empty(); ++row) {
    const Event& event = events_[rows.records[row]];
    changes.kinds[row] = event.kind;
    if (event.unchanged.empty()) continue;
    changes.unchanged.resize(rows.records.size());
    changes.unchanged[row] = event.unchanged;
  }
  if (!job_.merging.delete_when) return changes;
  TRY_ASSIGN(const auto verdicts, scope_.test(*job_.merging.delete_when, rows, "delete_when"));
  for (std::size_t row = 0; row < verdicts.size(); ++row) {
    if (verdicts[row] == true && !removes(changes.kinds[row])) changes.kinds[row] = ChangeKind::removal;
  }
  return changes;
}

Result<codec::BatchPtr> Keying::with_event_columns(const codec::Rows& rows, const std::vector<std::string>& key) const {
  codec::BatchPtr batch = rows.batch;
  const auto add_column = [&](const Field& field, const auto& value_of) -> Result<void> {
    codec::ColumnBuilder values(field, field.name);
    for (const std::int32_t record : rows.records) values.add_optional(value_of(events_[record]));
    const auto data = values.finish(values.length(), codec::to_arrow(field)->type());
    TRY_ASSIGN(batch, set_column(*batch, field.name, arrow::MakeArray(data)));
    return {};
  };
  if (std::ranges::contains(job_.merging.order_by, kCommittedAtColumn)) {
    TRY(add_column({std::string(kCommittedAtColumn), Kind::timestamptz},
                   [](const Event& event) { return std::optional(event.committed_micros); }));
    return batch;
  }
  if (job_.merging.from_database && std::ranges::contains(key, kRowColumn))
    TRY(add_column({std::string(kRowColumn)},
                   [](const Event& event) { return std::optional<std::string_view>(event.row_name); }));
  TRY(add_column({std::string(kPositionColumn)}, [&](const Event& event) -> std::optional<std::string_view> {
    if (!event.position.empty()) return event.position;
    // In a history, a snapshot's row without a position is the first version.
    if (job_.following && event.kind == ChangeKind::snapshot) return "0";
    return std::nullopt;
  }));
  return batch;
}

Result<codec::Rows> Keying::complete(codec::Rows rows, const std::vector<std::string>& key) {
  if (job_.merging.has_events) {
    TRY_ASSIGN(rows.batch, with_event_columns(rows, key));
  }
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*rows.batch->schema()));
  for (const std::string& name : std::array{key, job_.merging.order_by} | std::views::join) {
    if (!find_path(schema, name).empty() || name == kCommitColumn || name == kTimeColumn) continue;
    if (const Field* origin = find_field(origin_columns(), name)) {
      TRY_ASSIGN(const codec::ArrayPtr values, origin_column(*origin, rows.records, provenance_));
      TRY_ASSIGN(rows.batch, set_column(*rows.batch, origin->name, values));
    } else if (!schema.empty()) {
      TRY(scope_.note_missing({name}, *rows.batch));
    }
  }
  TRY(reject_null_keys(rows, key));
  return rows;
}

Result<void> Keying::reject_null_keys(const codec::Rows& rows, const std::vector<std::string>& key) {
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*rows.batch->schema()));
  TRY_ASSIGN(const auto columns, table::SortKeys::columns(*rows.batch, schema, key));
  for (std::size_t index = 0; index < key.size(); ++index) {
    if (columns[index]->null_count() == 0) continue;
    for (std::int64_t row = 0; row < columns[index]->length(); ++row) {
      if (columns[index]->IsNull(row))
        scope_.reject({rows.records[row], kKeyRule, text("'{}' is null, but is part of the key", key[index])});
    }
  }
  return {};
}

Result<void> Keying::reject_null_orders(const codec::Rows& rows, const RowChanges& changes) {
  const std::string& name = job_.merging.order_by.front();
  if (name == kTimeColumn || name == kCommitColumn) return {};
  TRY_ASSIGN(const Schema schema, codec::from_arrow(*rows.batch->schema()));
  TRY_ASSIGN(const auto columns, table::SortKeys::columns(*rows.batch, schema, {name}));
  for (std::int64_t row = 0; row < columns.front()->length(); ++row) {
    if (columns.front()->IsNull(row) && !removes(changes.kinds[row]))
      scope_.reject(
          {rows.records[row], kKeyRule, text("'{}' is null, so the version has no place in the history", name)});
  }
  return {};
}

std::vector<codec::Rejection> Keying::take_skipped(std::vector<codec::Rejection>& rejections) const {
  if (events_.empty()) return {};
  const auto taken = std::ranges::stable_partition(
      rejections, [&](const codec::Rejection& rejection) { return !events_[rejection.record].may_be_skipped; });
  std::vector<codec::Rejection> skipped(taken.begin(), taken.end());
  rejections.erase(taken.begin(), taken.end());
  return skipped;
}

}  // namespace freshet::worker
