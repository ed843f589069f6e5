#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/text.h"
#include "codec/arrow/arrow_schema.h"
#include "connectors/reader.h"
#include "model/schema/schema_growth.h"
#include "table/evolution.h"
#include "worker/aggregate/load.h"
#include "worker/follow/follower.h"
#include "worker/ingest/pipeline.h"
#include "worker/ingest/quarantine_writer.h"
#include "worker/ingest/reading_advice.h"
#include "worker/steps/edit.h"
#include "worker/steps/origin_columns.h"
#include "worker/task.h"

namespace freshet::worker {
namespace {

constexpr Bytes kSmallFile = 16 * kMiB;

// A record's own `_time` or `_commit` is kept as `_time_` or `_commit_`.
Result<codec::BatchPtr> with_own_columns(const codec::Rows& rows, const Provenance& provenance) {
  TRY_ASSIGN(codec::BatchPtr batch,
             edit_columns(*rows.batch, [](const std::string& name, const Named<codec::ArrayPtr>& column) {
               const bool taken = same_name(name, kCommitColumn) || same_name(name, kTimeColumn);
               return NamedColumns{{taken ? name + "_" : name, column.value}};
             }));
  for (const std::string_view name : {kCommitColumn, kTimeColumn}) {
    TRY_ASSIGN(const codec::ArrayPtr values,
               origin_column(*find_field(origin_columns(), name), rows.records, provenance));
    TRY_ASSIGN(batch, set_column(*batch, std::string(name), values));
  }
  return batch;
}

class IngestTask {
 public:
  IngestTask(const IngestRequest& request, storage::Store& store, connectors::Reader& reader)
      : request_(request),
        reader_(reader),
        provenance_{[&reader](std::size_t record) { return reader.origin(record); }, request.commit,
                    request.stream_time, request.job.passes_time_on()},
        pipeline_(request.job, request.schemas, provenance_, store),
        writer_(store, request.table, request.batch_records ? kSmallFile : table::TableWriter::kLargestFile),
        quarantine_(store, request),
        equal_rows_(store, request.job.ledger),
        result_{.wrote = !request.sample} {
    if (!request.sample) pipeline_.name_rows_with(equal_rows_);
    pipeline_.count_kinds_of(request.new_columns);
    Merging merging = request.job.merging;
    if (merging.key.empty()) merging.key = request.schemas.key;
    if (const std::optional<Following>& following = request.job.following) {
      changes_.emplace(store, request.table,
                       Merging{.rule = Merging::Rule::upsert, .key = following->table_key(merging.key)});
      table_changes_.emplace(writer_, *changes_, request.commit);
    } else if (request.job.aggregation) {
      states_.emplace(store, request);
    } else if (merging.rule != Merging::Rule::append) {
      changes_.emplace(store, request.table, std::move(merging));
    }
  }

  // For a flow that follows changes. `tracked` is the task's reader.
  Result<void> follow(storage::Store& store, Ledger& ledger, TrackedReader& tracked, const Ledger::GoesOn& goes_on) {
    TRY_ASSIGN(follower_, Follower::open(request_, store, ledger, tracked, table_changes_.value(), goes_on));
    pipeline_.set_on_matches(std::bind_front(&Follower::note_matches, follower_.get()));
    tracked_ = &tracked;
    return {};
  }

  Result<IngestResult> run(storage::Store& store, const Heartbeat& heartbeat) {
    if (!request_.job.erased.empty()) {
      TRY_ASSIGN(erased_, table::Erased::load(store, request_.job.erased));
      pipeline_.keep_out(*erased_);
    }
    while (!request_.sample || result_.counts.read == 0) {
      TRY_ASSIGN(const connectors::RawBatch* raw, reader_.next());
      if (raw == nullptr) break;
      const Bytes before = result_.counts.bytes;
      TRY(raw->removed.empty() ? process(*raw) : remove(raw->removed));
      if (!heartbeat(result_.counts.bytes - before)) return cancelled();
    }
    if (!output_) TRY(process({}));  // An empty batch still shows which columns the steps make.
    return finish();
  }

 private:
  Result<void> remove(const std::vector<std::string>& identities) {
    if (!result_.wrote) return {};
    if (tracked_->is_from_source())
      result_.counts += {.read = std::ssize(identities), .written = std::ssize(identities)};
    return follower_->remove(identities);
  }

  Result<void> process(const connectors::RawBatch& raw) {
    result_.counts += raw.counts();
    result_.warnings.insert_range(raw.warnings);
    TRY_ASSIGN(codec::Decoded decoded, pipeline_.decode(raw));
    // What this shard alone has inferred may not be the flow's schema, so no step is judged by it.
    const bool has_new_key = request_.job.merging.key.empty() && pipeline_.key() != request_.schemas.key;
    if (!request_.sample && (pipeline_.source_schema() != request_.schemas.source || has_new_key)) {
      result_.wrote = false;
      return {};
    }
    if (follower_) TRY(follower_->begin(decoded.rows));
    TRY_ASSIGN(Pipeline::Shaped shaped, pipeline_.shape(std::move(decoded)));
    // A record must not fail the flow for a type that may yet change.
    if (shaped.fatal && pipeline_.has_mixed_kinds()) result_.wrote = false;
    TRY_ASSIGN(codec::BatchPtr rows, table_rows(shaped));
    if (!result_.wrote) return {};
    TRY(quarantine(raw, shaped));
    count_records(raw, shaped);
    for (std::int32_t last_written = -1;;) {
      count_rows(shaped, last_written);
      TRY(write(raw, shaped, rows));
      if (!pipeline_.has_more_rows()) return {};
      TRY_ASSIGN(shaped, pipeline_.more_rows());
      TRY_ASSIGN(rows, table_rows(shaped));
      if (!result_.wrote) return {};
    }
  }

  Result<codec::BatchPtr> table_rows(const Pipeline::Shaped& shaped) {
    const bool aggregates = request_.job.aggregation.has_value();
    // An aggregate's table gets its other columns later, in worker/aggregate/processing.cc.
    TRY_ASSIGN(codec::BatchPtr rows,
               with_own_columns(aggregates ? codec::Rows{shaped.rows.batch->Slice(0, 0)->SelectColumns({}).ValueOrDie()}
                                           : shaped.rows,
                                provenance_));
    TRY_ASSIGN(const auto columns, follower_ ? follower_->table_columns(rows->schema()) : rows->schema());
    TRY(check_output(columns));
    return rows;
  }

  Result<void> write(const connectors::RawBatch& raw, const Pipeline::Shaped& shaped, const codec::BatchPtr& rows) {
    const bool aggregates = request_.job.aggregation.has_value();
    if (follower_ && raw.events && raw.events->cleared)
      TRY(follower_->truncate(
          table::sort_key_of(std::chrono::sys_time(std::chrono::microseconds(raw.events->cleared->micros)))));
    if (follower_)
      return follower_->add({aggregates ? shaped.rows.batch : rows, shaped.rows.records}, shaped.changes.kinds);
    if (states_) return states_->add(shaped.rows.batch);
    if (!changes_) return writer_.append(*rows);
    return changes_->add(rows, shaped.changes, shaped.rows.records, result_.counts.read - std::ssize(raw.records),
                         writer_);
  }

  Result<void> check_output(const std::shared_ptr<arrow::Schema>& output) {
    if (!request_.job.transform.empty() && pipeline_.schemas() != request_.schemas) result_.wrote = false;
    if (output_ && output_->Equals(*output)) return {};
    output_ = output;
    TRY_ASSIGN(result_.output, codec::from_arrow(*output));
    if (auto flaw = find_flaw(result_.output)) return invalid("{}", *flaw);
    const auto evolved = table::evolve(request_.table.schema, 0, result_.output);
    if (!evolved || evolved->schema != request_.table.schema || !evolved->widened.empty()) result_.wrote = false;
    return {};
  }

  // A retry fails nothing: what is still wrong stays in quarantine.
  Result<void> quarantine(const connectors::RawBatch& raw, const Pipeline::Shaped& shaped) {
    if (shaped.fatal && !request_.is_retry()) {
      TRY_ASSIGN(const Origin origin, reader_.origin(shaped.fatal->record));
      return fails_the_flow(origin, shaped.fatal->rule, shaped.fatal->error);
    }
    for (const QuarantinedRecord& record : raw.refused) {
      if (pipeline_.on_misfit() == OnInvalid::fail && !request_.is_retry())
        return fails_the_flow(record.origin, record.rule, record.error);
      if (!filter_if_erased(record.payload.value_or(""))) TRY(quarantine_.add(record));
    }
    for (const auto& [record, rule, error] : shaped.rejections) {
      TRY_ASSIGN(const Origin origin, reader_.origin(record));
      TRY_ASSIGN(const std::string payload, pipeline_.decoder().payload(raw.records[record], record, raw.form));
      if (filter_if_erased(payload)) continue;
      if (rule == codec::kUnreadableRule && result_.reading_advice.empty())
        result_.reading_advice = advise_format(payload, request_.job.source.format.container);
      TRY(quarantine_.add({origin, rule, error, payload}));
      if (follower_) follower_->note_quarantined(record, payload);
    }
    return {};
  }

  // If the payload holds an erased value, this also moves the record from the quarantined count to the filtered one.
  bool filter_if_erased(std::string_view payload) {
    if (!erased_ || !erased_->is_in_text(payload)) return false;
    result_.counts += {.quarantined = -1, .filtered = 1};
    return true;
  }

  // A record counts as filtered until a row of it is written.
  void count_records(const connectors::RawBatch& raw, const Pipeline::Shaped& shaped) {
    result_.counts += {.quarantined = std::ssize(shaped.rejections) + std::ssize(raw.refused),
                       .filtered = std::ssize(raw.records) - std::ssize(shaped.rejections) - shaped.skipped,
                       .skipped = shaped.skipped};
  }

  void count_rows(const Pipeline::Shaped& shaped, std::int32_t& last_written) {
    const std::vector<std::int32_t>& records = shaped.rows.records;
    std::int64_t written = 0;
    for (const std::int32_t record : records) written += record != std::exchange(last_written, record) ? 1 : 0;
    result_.counts +=
        {.written = written,
         .filtered = -written,
         .rows = states_ || follower_ ? 0 : std::ssize(records) - std::ranges::count_if(shaped.changes.kinds, removes)};
    result_.counts += shaped.counts;
  }

  Result<IngestResult> finish() {
    result_.schemas = pipeline_.schemas();
    result_.outcomes = reader_.outcomes();
    result_.new_columns = pipeline_.tallies();
    result_.blank_columns = pipeline_.blank_columns();
    for (const Error& warning : pipeline_.warnings()) result_.warnings.insert(warning.message);
    if (!result_.wrote) return std::move(result_);
    if (result_.counts.failed_checks.contains(std::string(kRescuedColumn)))
      result_.warnings.insert(text("some values did not fit their columns, and are in `{}`", kRescuedColumn));
    std::string truncated_at = pipeline_.truncated_at();
    if (follower_) {
      if (!truncated_at.empty()) TRY(follower_->truncate(table::sort_key_of(std::exchange(truncated_at, ""))));
      TRY(follower_->finish(result_));
      result_.counts.rows = table_changes_.value().rows();
    } else if (states_) {
      TRY_ASSIGN(result_.states, states_->finish());
    } else {
      TRY_ASSIGN(result_.ledger, equal_rows_.finish());
    }
    TRY_ASSIGN(result_.files, writer_.finish());
    TRY_ASSIGN(result_.quarantine_files, quarantine_.finish());
    TRY_ASSIGN(result_.changes, changes_ ? changes_->finish(writer_, result_.files) : ShardChanges{});
    result_.changes.truncated_at = std::move(truncated_at);
    return std::move(result_);
  }

  const IngestRequest& request_;
  connectors::Reader& reader_;
  Provenance provenance_;
  Pipeline pipeline_;
  table::TableWriter writer_;
  QuarantineWriter quarantine_;
  EqualRows equal_rows_;
  std::optional<table::Erased> erased_;
  std::optional<ChangeLog> changes_;
  std::optional<AggregateLoad> states_;
  // These three are set for a flow that follows changes.
  std::optional<TableChanges> table_changes_;
  std::unique_ptr<Follower> follower_;
  const TrackedReader* tracked_ = nullptr;
  std::shared_ptr<arrow::Schema> output_;
  IngestResult result_;
};

}  // namespace

Result<IngestResult> run_ingest(const IngestRequest& request, storage::Store& store, connectors::Reader& reader,
                                const Heartbeat& heartbeat) {
  if (!request.job.following) return IngestTask(request, store, reader).run(store, heartbeat);
  const Ledger::GoesOn goes_on = [&] { return heartbeat(0); };
  TRY_ASSIGN(const auto ledger, Ledger::open(store, request.job.ledger, goes_on));
  TRY_ASSIGN(const auto tracked, TrackedReader::open(request, reader, *ledger));
  IngestTask task(request, store, *tracked);
  TRY(task.follow(store, *ledger, *tracked, goes_on));
  return task.run(store, heartbeat);
}

}  // namespace freshet::worker
