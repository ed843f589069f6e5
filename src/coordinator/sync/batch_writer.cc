#include "coordinator/sync/batch_writer.h"

#include <algorithm>
#include <utility>

#include "base/invariant.h"
#include "base/text.h"
#include "coordinator/services/rewrite_files.h"
#include "coordinator/sync/aggregate_stages.h"
#include "coordinator/sync/following.h"
#include "coordinator/sync/merge_stage.h"
#include "coordinator/sync/new_columns.h"
#include "model/messages/messages.h"
#include "model/schema/schema_growth.h"
#include "table/evolution.h"
#include "table/iceberg/partitioning.h"
#include "table/iceberg/snapshot.h"

namespace freshet::coordinator {
namespace {

using Results = std::vector<Result<IngestResult>>;

// Above this, a look at the first records costs less than the risk of reading everything twice.
constexpr Bytes kWorthASample = 64 * kMiB;

Result<IngestRequest> request_for(const WriteJob& job, std::vector<Range> ranges, const InputSchemas& schemas,
                                  const TableLayout& layout) {
  TRY_ASSIGN(TableLayout quarantine, job.table.quarantine().layout());
  quarantine.instant = job.instant;
  return IngestRequest{job.ingest,          std::move(ranges), schemas, layout, std::move(quarantine),
                       job.commit_number(), job.stream_time};
}

// Deletes the files that the first stage wrote for the later ones.
void discard_logs(storage::Store& store, const std::vector<ShardChanges>& changes,
                  const std::vector<ShardStates>& states) {
  std::vector<std::string> paths;
  for (const ShardChanges& shard : changes) {
    if (!shard.log.empty() && !shard.log_content) paths.push_back(shard.log);
  }
  for (const ShardStates& shard : states) {
    if (!shard.path.empty()) paths.push_back(shard.path);
  }
  store.discard_all(paths);
}

bool are_same(const std::vector<IngestRequest>& some, const std::vector<IngestRequest>& others) {
  const auto message = [](const IngestRequest& request) { return to_message(TaskRequest(request)); };
  return std::ranges::equal(some, others, {}, message, message);
}

bool grow_schemas(InputSchemas& known, const InputSchemas& seen) {
  bool agreed = grow(known.source, seen.source) && known.key == seen.key;
  for (const auto& [column, schema] : seen.parsed) agreed &= grow(known.parsed[column], schema);
  return agreed;
}

class BatchWriter {
 public:
  BatchWriter(const WriteJob& job, const connectors::Plan& plan)
      : job_(job),
        plan_(plan),
        table_(job.table.metadata()),
        columns_(job.table.state().columns),
        new_columns_(job.schemas) {
    layout_ = job.table.empty_batch("").layout;
    layout_.instant = job.instant;
    schemas_ = job.schemas;
    forbid_costly_widening();
  }

  Result<Written> write(std::optional<ReadAhead>& ahead) {
    if (!has_flow_columns() || (plan_.size > kWorthASample && !ahead)) {
      TRY(learn_layout());
    } else {
      choose_spec_and_key();
    }
    for (;;) {
      std::vector<IngestRequest> requests;
      requests.reserve(plan_.shards.size());
      for (const auto& shard : plan_.shards) {
        TRY_ASSIGN(IngestRequest request, request_for(job_, shard, schemas_, layout_));
        request.shard = static_cast<int>(requests.size());
        request.new_columns = new_columns_.open_in(schemas_);
        if (job_.flow.following) {
          request.changed_at = job_.changed_at;
          request.replaced_files = plan_.replaced_files;
        }
        requests.emplace_back(std::move(request));
      }
      const TableLayout quarantine = requests.empty() ? TableLayout{} : requests.front().quarantine;
      const Results results = ahead && are_same(requests, ahead->requests)
                                  ? std::exchange(ahead, std::nullopt)->results
                                  : job_.executor.run_all(std::move(requests), job_.stop, job_.on_progress);
      Written written = gather(results);
      written.quarantine = quarantine;
      const Verdict verdict = written.has_defects ? Verdict::nothing_open : judge_new_columns(results);
      const bool settled = verdict != Verdict::types_changed &&
                           std::ranges::all_of(results, [](const auto& result) { return result && result->wrote; });
      const auto finished = settled && !written.has_defects ? finish(written) : Result<void>();
      discard_logs(job_.store(), written.changes, written.states);
      if (settled && !written.has_defects && finished) return written;

      discard_files(job_.store(), std::exchange(written.batch, {}));
      TRY(finished);
      if (written.has_defects) return written;
      TRY(verdict == Verdict::nothing_open ? learn_from(results) : learn_layout());
    }
  }

 private:
  using Verdict = NewColumnJudge::Verdict;

  // The counts mean something only once no task finds further columns.
  Verdict judge_new_columns(const Results& results) {
    const bool are_final =
        std::ranges::all_of(results, [&](const auto& result) { return result && result->schemas == schemas_; });
    return are_final ? new_columns_.settle(schemas_, results) : Verdict::nothing_open;
  }

  // A reserved table has only Freshet's own columns, and one that is being reset has none.
  [[nodiscard]] bool has_flow_columns() const { return table_.exists() && !table_.schema.empty(); }

  // Columns must not widen in a table that is larger than `widen_limit`, and partition columns never may. A fraction in
  // such a column of whole numbers is then quarantined, like any value that does not fit.
  void forbid_costly_widening() {
    if (!has_flow_columns()) return;
    table_size_ = iceberg::total(table_, "total-files-size");
    const auto forbid_in = [&](Schema& schema) {
      for (Field& field : schema) {
        if (table_size_ > job_.flow.widen_limit) forbid_widening(field);
      }
      for (const PartitionRule& rule : job_.flow.partition_by) {
        if (const auto path = find_path(schema, rule.column); !path.empty())
          forbid_widening(const_cast<Field&>(field_at(schema, path)));
      }
    };
    forbid_in(schemas_.source);
    for (auto& [column, schema] : schemas_.parsed) forbid_in(schema);
  }

  Result<void> learn_layout() {
    TRY_ASSIGN(const IngestResult first, sample(job_, plan_, schemas_));
    schemas_ = first.schemas;
    return fit_layout(first.output);
  }

  Result<void> fit_layout(const Schema& columns) {
    TRY(lake::follow_renames(columns_, columns));
    TRY_ASSIGN(auto evolved, table::evolve(columns_.schema, table_.last_column_id, columns));
    layout_.schema = std::move(evolved.schema);
    table::reuse_ids(layout_.schema, job_.former_columns.schema, table_.last_column_id);
    widened_ = std::move(evolved.widened);
    keep_stored_names();
    choose_spec_and_key();
    return {};
  }

  // A column that is widened, or that a reset makes again, keeps the name that another engine gave it.
  void keep_stored_names() {
    layout_.stored_names = columns_.stored_names;
    for (const lake::FlowColumns* before : {&job_.former_columns, &std::as_const(columns_)}) {
      for_each_field(before->schema, [&](const std::string& path, const Field& field) {
        const auto stored = before->stored_names.find(field.id);
        if (stored == before->stored_names.end()) return;
        const std::vector<int> now = find_path(layout_.schema, path);
        const std::string stored_path = path.substr(0, path.size() - field.name.size()) + stored->second;
        const bool is_free = before == &columns_ || find_path(layout_.schema, stored_path).empty();
        if (!now.empty() && is_free) layout_.stored_names[field_at(layout_.schema, now).id] = stored->second;
      });
    }
  }

  // A partition column that is missing may yet be found, and does no harm if no row is written.
  void choose_spec_and_key() {
    const Merging& merging = job_.flow.merging;
    if (merging.rule == Merging::Rule::upsert) layout_.key = merging.key.empty() ? schemas_.key : merging.key;
    spec_ = iceberg::spec_for(job_.flow.partition_by, layout_.schema, table_);
    layout_.spec = spec_ ? *spec_ : iceberg::spec_for({}, layout_.schema, table_).value_or(PartitionSpec{});
  }

  // A shard's findings count only if those before it would not have made it see its records otherwise.
  Result<void> learn_from(const Results& results) {
    const InputSchemas given = schemas_;
    const Schema given_columns = layout_.schema;
    for (const auto& result : results) {
      const bool first_to_differ = schemas_ == given;
      if (!result && first_to_differ) return std::unexpected(result.error());
      if (!result) break;
      InputSchemas grown = first_to_differ ? result->schemas : schemas_;
      if (!first_to_differ && !grow_schemas(grown, result->schemas)) break;
      schemas_ = std::move(grown);
      if (job_.flow.has_log()) admit_routes(result->schemas.routes);
      const int most = job_.flow.decoding.max_columns;
      if (count_columns(schemas_.source) > most) return invalid("{}", describe_too_many_columns(schemas_.source, most));
    }
    TRY(learn_layout());
    if (schemas_ == given && layout_.schema == given_columns) {
      return fail(Fault::internal, "the tasks found new columns, but a sample of the same records does not");
    }
    return {};
  }

  // If earlier shards' values have left no room for a value, it is refused when the tasks run again.
  void admit_routes(const std::vector<std::string>& found) {
    MemberRegister members(job_.ingest.member_rules, schemas_.routes);
    for (const std::string& value : found) std::ignore = members.admit(value);
    schemas_.routes = members.values();
  }

  [[nodiscard]] Written gather(const Results& results) const {
    Written written{{.layout = layout_, .stream_time = job_.stream_time, .sort_by = job_.flow.sort_by}, schemas_};
    for (Field& field : written.schemas.source) field.tentative = false;
    LedgerState& ledger = written.batch.ledger.emplace(job_.ledger);
    ledger.definition = following_definition_of(job_.flow);
    for (std::size_t shard = 0; shard < results.size(); ++shard) {
      const IngestResult result = results[shard].value_or(IngestResult{});
      written.batch.files.append_range(result.files);
      for (const DataFile& file : result.quarantine_files)
        written.batch.quarantine.added.push_back({file.path, file.records, file.size});
      written.batch.counts += result.counts;
      if (result.ledger) ledger.runs = *result.ledger;
      written.changes.push_back(result.changes);
      written.states.push_back(result.states);
      written.warnings.insert_range(result.warnings);
      written.blank_columns.insert_range(result.blank_columns);
      if (written.reading_advice.empty()) written.reading_advice = result.reading_advice;
      const std::size_t before = written.outcomes.size();
      written.outcomes.append_range(result.outcomes);
      written.outcomes.resize(before + plan_.shards[shard].size());
    }
    written.has_defects =
        std::ranges::any_of(written.outcomes, [](const RangeOutcome& outcome) { return outcome.defect.has_value(); });
    return written;
  }

  Result<void> finish(Written& written) {
    Batch& batch = written.batch;
    INVARIANT(batch.counts.balances());
    batch.forgets_dropped_columns = true;
    const FitLayout fit = [&](const Schema& columns) {
      return fit_layout(columns).transform([&] { return batch.layout = layout_; });
    };
    if (job_.flow.aggregation) TRY(run_aggregate(job_, fit, written));
    if (!batch.files.empty()) TRY(spec_);
    batch.merge = with_names_of(job_.table.checkpoint().merge, job_.table.columns(), columns_.schema);
    batch.properties[iceberg::kPartitionByKey] =
        iceberg::partition_by_record(spec_ ? job_.flow.partition_by : std::vector<PartitionRule>{});
    const bool merges = std::ranges::any_of(
        written.changes, [](const ShardChanges& shard) { return !shard.log.empty() || !shard.truncated_at.empty(); });
    if (widened_.empty() && !merges) return {};
    TRY_ASSIGN(auto live, job_.table.live_files());
    written.widens = !widened_.empty();
    if (written.widens) {
      TRY_ASSIGN(live,
                 within(text("cannot change the type of '{}'", join(widened_, "', '")), rewrite_table(*live, batch)));
    }
    return merges ? merge_changes(job_, *live, written) : Result<void>();
  }

  // Iceberg cannot promote a long to a double, so the column gets a new id, and every file is written again.
  // Returns the files that the table then has.
  Result<std::shared_ptr<const table::LiveFiles>> rewrite_table(const table::LiveFiles& live, Batch& batch) {
    if (table_size_ > job_.flow.widen_limit) {
      return invalid("that rewrites the table, and its {} are more than `widen_limit`", format_size(table_size_));
    }
    if (job_.former_columns.schema.empty()) TRY(iceberg::check_specs(table_, layout_.schema));
    TRY(check_key_types(job_.table.state(), layout_.schema));
    std::vector<table::FileGroup> groups(std::min<std::size_t>(live.files.size(), job_.executor.units()));
    for (std::size_t index = 0; index < live.files.size(); ++index)
      groups[index * groups.size() / live.files.size()].push_back(live.files[index]);
    const std::size_t written = batch.files.size();
    TRY(rewrite_files(job_.executor,
                      {.stage = "widen",
                       .table = layout_,
                       .file_size = job_.flow.maintenance.file_size,
                       .former_columns = columns_.schema},
                      groups, job_.stop, batch));
    live.add_idle_deletes(batch.replaced);
    auto rewritten = std::make_shared<table::LiveFiles>();
    for (const DataFile& file : std::span(batch.files).subspan(written)) rewritten->files.push_back({file});
    return rewritten;
  }

  const WriteJob& job_;
  const connectors::Plan& plan_;
  const iceberg::TableMetadata& table_;
  lake::FlowColumns columns_;
  NewColumnJudge new_columns_;
  Bytes table_size_ = 0;
  InputSchemas schemas_;
  TableLayout layout_;
  Result<PartitionSpec> spec_;
  std::vector<std::string> widened_;
};

}  // namespace

std::vector<IngestRequest> requests_after(const Written& before, std::int64_t commit_number, const WriteJob& job,
                                          const connectors::Plan& plan) {
  IngestRequest common{job.ingest,     {}, before.schemas, before.batch.layout, before.quarantine, commit_number,
                       job.stream_time};
  common.table.instant = common.quarantine.instant = job.instant;
  std::vector<IngestRequest> requests(plan.shards.size(), common);
  for (int shard = 0; shard < std::ssize(requests); ++shard) {
    requests[shard].ranges = plan.shards[shard];
    requests[shard].shard = shard;
  }
  return requests;
}

void discard_files(storage::Store& store, const ReadAhead& ahead) {
  for (const Result<IngestResult>& result : ahead.results) {
    if (!result) continue;
    Batch batch{.files = result->files};
    batch.files.append_range(result->quarantine_files);
    discard_files(store, batch);
    discard_logs(store, {result->changes}, {result->states});
  }
}

Result<Written> write_batch(const WriteJob& job, const connectors::Plan& plan, std::optional<ReadAhead> ahead) {
  auto written = BatchWriter(job, plan).write(ahead);
  if (ahead) discard_files(job.store(), *ahead);
  return written;
}

Result<IngestResult> sample(const WriteJob& job, const connectors::Plan& plan, const InputSchemas& schemas) {
  TRY_ASSIGN(IngestRequest request,
             request_for(job, plan.shards.empty() ? std::vector<Range>{} : plan.shards[0], schemas, {}));
  request.sample = true;
  job.executor.expect(static_cast<int>(plan.shards.size()));
  return job.executor.run_one(std::move(request), job.stop);
}

}  // namespace freshet::coordinator
