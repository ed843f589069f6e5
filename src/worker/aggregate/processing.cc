// The `processing` stage: runs HAVING and SELECT on an aggregate's merged states, and writes the rows.
#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "base/arrow_result.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/arrow/row_codec.h"
#include "codec/json/text.h"
#include "model/schema/schema_growth.h"
#include "table/evolution.h"
#include "table/layout.h"
#include "worker/aggregate/state_merge.h"
#include "worker/aggregate/tasks.h"
#include "worker/upsert/change_log.h"

namespace freshet::worker {
namespace {

constexpr std::int64_t kGroupsAtOnce = 16'384;
constexpr Bytes kStatesAtOnce = 8 * kMiB;

// The coordinator learns an aggregate's key only from the first commit.
TableLayout with_key(TableLayout layout, const Aggregation& aggregation, std::vector<std::string> key) {
  if (!aggregation.appends) layout.key = std::move(key);
  return layout;
}

class Processing {
 public:
  Processing(const ProcessRequest& request, storage::Store& store, sql::Aggregate& aggregate, const Schema& states)
      : request_(request),
        aggregation_(request.job.aggregation),
        aggregate_(aggregate),
        states_(states),
        writer_(store, with_key(request.table, aggregation_, aggregate.split().key)),
        changes_(store, request.table, {.rule = Merging::Rule::upsert, .key = aggregate.split().key}),
        served_name_(new_key_file_name("rows")),
        served_(store, table::side_file_path(request.job.side_folder, served_name_)),
        result_{.state = request.job.state} {}

  Result<ProcessResult> run(const StateFiles& merged, const std::function<bool()>& goes_on) {
    const auto take = [&](std::size_t /*file*/, const StateEntry& entry) -> Result<void> {
      if (!result_.wrote || (aggregation_.appends && entry.rows == 0)) return {};
      groups_.push_back({std::string(entry.key), entry.slice, entry.rows == 0});
      held_ += std::ssize(entry.state);
      TRY(states_.add(entry.state));
      if (states_.size() < kGroupsAtOnce && held_ < kStatesAtOnce) return {};
      return goes_on() ? flush() : cancelled();
    };
    TRY(merged.scan({}, take));
    if (result_.wrote) TRY(flush());
    if (!result_.wrote) return std::move(result_);
    TRY_ASSIGN(result_.files, writer_.finish());
    TRY_ASSIGN(result_.changes, changes_.finish(writer_, result_.files));
    if (!aggregation_.appends) result_.key = aggregate_.split().key;
    if (aggregation_.is_lookup) {
      TRY(served_.finish());
      result_.state.segments.back().rows = served_name_;
    }
    return std::move(result_);
  }

 private:
  struct Group {
    std::string key;
    std::int64_t slice;
    bool is_gone;
  };

  Result<void> flush() {
    const std::vector<Group> groups = std::exchange(groups_, {});
    const codec::BatchPtr states = states_.finish();
    held_ = 0;
    std::vector<std::int32_t> live;
    for (std::int32_t row = 0; row < std::ssize(groups); ++row) {
      if (!groups[row].is_gone) live.push_back(row);
    }
    TRY_ASSIGN(const codec::BatchPtr chosen, codec::take_rows(states, live));
    TRY_ASSIGN(const auto finished, aggregate_.finish(*with_ids(*chosen, {live.begin(), live.end()})));
    TRY_ASSIGN(const codec::BatchPtr rows, with_own_columns(*finished.rows, finished.ids, groups));
    TRY(check_columns(*rows->schema()));
    if (!result_.wrote) return {};
    result_.groups += std::ssize(groups);
    result_.rows += rows->num_rows();
    if (aggregation_.appends) return writer_.append(*rows);
    TRY(log(rows, ChangeKind::upsert));
    if (aggregation_.is_lookup) TRY(serve(*rows, finished.ids, groups));
    return remove_others(states, finished.ids, groups);
  }

  Result<codec::BatchPtr> with_own_columns(const arrow::RecordBatch& rows, const std::vector<std::int64_t>& ids,
                                           const std::vector<Group>& groups) const {
    std::vector<std::int64_t> slices(ids.size());
    std::ranges::transform(ids, slices.begin(), [&](std::int64_t id) { return groups[id].slice; });
    const auto times =
        std::make_shared<arrow::TimestampArray>(codec::to_arrow(Field{.kind = Kind::timestamptz})->type(),
                                                rows.num_rows(), arrow::Buffer::FromVector(std::move(slices)));
    TRY_ASSIGN(const codec::BatchPtr numbered,
               checked(rows.AddColumn(rows.num_columns(), std::string(kCommitColumn),
                                      codec::repeat(request_.commit, arrow::int64(), rows.num_rows()))));
    return checked(numbered->AddColumn(numbered->num_columns(), std::string(kTimeColumn), times));
  }

  Result<void> check_columns(const arrow::Schema& output) {
    TRY_ASSIGN(result_.output, codec::from_arrow(output));
    if (auto flaw = find_flaw(result_.output)) return invalid("{}", *flaw);
    TRY_ASSIGN(const auto evolved, table::evolve(request_.table.schema, 0, result_.output));
    result_.wrote = evolved.schema == request_.table.schema && evolved.widened.empty();
    result_.output = evolved.schema;  // With what earlier batches needed.
    return {};
  }

  Result<void> log(const codec::BatchPtr& rows, ChangeKind kind) {
    std::vector<std::int32_t> records(rows->num_rows());
    std::ranges::iota(records, 0);
    if (records.empty()) return {};
    return changes_.add(rows, {std::vector(records.size(), kind)}, records,
                        std::exchange(logged_, logged_ + rows->num_rows()), writer_);
  }

  // The groups that have left the window, or do not match HAVING.
  Result<void> remove_others(const codec::BatchPtr& states, const std::vector<std::int64_t>& kept,
                             const std::vector<Group>& groups) {
    std::vector<std::int32_t> others;
    for (std::int32_t row = 0; row < std::ssize(groups); ++row) {
      if (std::ranges::binary_search(kept, row)) continue;
      others.push_back(row);
      if (aggregation_.is_lookup) TRY(served_.add({groups[row].key}));
    }
    TRY_ASSIGN(const codec::BatchPtr gone, codec::take_rows(states, others));
    arrow::FieldVector fields;
    arrow::ArrayVector values;
    const std::vector<std::string> names = aggregate_.group_columns();
    for (std::size_t index = 0; index < names.size(); ++index) {
      const codec::ArrayPtr column = gone->GetColumnByName(names[index]);
      if (!column) continue;
      fields.push_back(arrow::field(aggregate_.split().key[index], column->type()));
      values.push_back(column);
    }
    return log(arrow::RecordBatch::Make(arrow::schema(fields), gone->num_rows(), values), ChangeKind::removal);
  }

  // Each value as JSON, in the order of the table's columns, to which later ones are only ever added.
  Result<void> serve(const arrow::RecordBatch& rows, const std::vector<std::int64_t>& ids,
                     const std::vector<Group>& groups) {
    std::vector<std::shared_ptr<arrow::StringArray>> columns;
    for (const Field& field : request_.table.schema) {
      if (field.name == kCommitColumn || field.name == kTimeColumn) continue;
      TRY_ASSIGN(const codec::BatchPtr column, codec::conform(rows, codec::to_arrow(Schema{field})));
      TRY_ASSIGN(const codec::ArrayPtr texts, codec::to_json_text(*column->column(0), codec::Times::rfc3339));
      columns.push_back(std::static_pointer_cast<arrow::StringArray>(texts));
    }
    for (std::int64_t row = 0; row < rows.num_rows(); ++row) {
      codec::avro::Writer values;
      for (const auto& column : columns) values.bytes(column->GetView(row));
      TRY(served_.add({.key = groups[ids[row]].key, .number = 1, .detail = values.written()}));
    }
    return {};
  }

  const ProcessRequest& request_;
  const Aggregation& aggregation_;
  sql::Aggregate& aggregate_;
  codec::RowDecoder states_;
  std::vector<Group> groups_;  // Of those states.
  Bytes held_ = 0;
  table::TableWriter writer_;
  ChangeLog changes_;
  std::int64_t logged_ = 0;
  std::string served_name_;
  KeyFileWriter served_;
  ProcessResult result_;
};

}  // namespace

Result<ProcessResult> run_processing(const ProcessRequest& request, storage::Store& store,
                                     const std::function<bool()>& goes_on) {
  StateFiles merged;
  TRY(merged.add(KeyFile::open_temporary(store, request.merged)));
  TRY_ASSIGN(const auto aggregate, sql::Aggregate::open(request.job.aggregation));
  return Processing(request, store, *aggregate, merged.files()[0].columns).run(merged, goes_on);
}

}  // namespace freshet::worker
