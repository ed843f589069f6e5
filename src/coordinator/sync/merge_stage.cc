#include "coordinator/sync/merge_stage.h"

#include <algorithm>
#include <ranges>

#include "base/hindrance.h"
#include "base/text.h"
#include "connectors/source.h"
#include "coordinator/sync/aggregate_stages.h"
#include "coordinator/sync/change_sets.h"
#include "coordinator/sync/following.h"
#include "table/iceberg/snapshot.h"
#include "table/rows/sort_keys.h"

namespace freshet::coordinator {
namespace {

std::vector<std::string> folded(std::vector<std::string> names) {
  for (std::string& name : names) name = fold_case(name);
  return names;
}

Result<void> check_key_is(const std::vector<std::string>& key, const Flow& flow, const lake::FlowTable& table) {
  const Checkpoint& checkpoint = table.checkpoint;
  if (checkpoint.totals.written == 0 || checkpoint.merge.key == folded(key)) return {};
  // The key is stored by the first merge, which records that leave no row do not need.
  if (checkpoint.totals.rows == 0 && checkpoint.merge.key.empty()) return {};
  // The user may have followed another engine's rename.
  if (with_names_of(checkpoint.merge, table.columns.schema, table.metadata.schema).key == folded(key)) return {};
  const auto describe_key = [](const std::vector<std::string>& names) {
    return names.empty() ? "no key" : text("the key [{}]", join(names, ", "));
  };
  return must_reset(
      "{} was filled with {}, but the flow now has {}; change it back, or read the source again with `freshet reset {} "
      "--yes`",
      table.name.full(), describe_key(checkpoint.merge.key), describe_key(key), flow.name);
}

// Deletes that were remembered under another order cannot be compared with new changes.
MergeState state_for(const Merging& merging, MergeState state, std::set<std::string>& warnings) {
  state.key = folded(merging.key);
  if (std::exchange(state.order_by, folded(merging.order_by)) != folded(merging.order_by) && !state.deleted.empty()) {
    state.deleted.clear();
    warnings.insert("`order_by` has changed, so the keys that were deleted before are forgotten");
  }
  return state;
}

// To `deduplicate`, only the files with rows from within its time matter.
bool matters(const LiveFile& file, const MergeRequest& request) {
  if (request.merging.rule != Merging::Rule::deduplicate) return true;
  const auto times = iceberg::integer_bounds(file.data, find_field(request.table.schema, kTimeColumn)->id);
  return !times || times->second >= to_micros(request.stream_time - request.merging.remember);
}

// A commit that was worth several units to read is worth as many to merge. The exceptions need to see all keys at once:
// `deduplicate` counts records that have several, a truncate has none, and a target or a reader gets one list of
// changed keys.
int shares_for(const MergeRequest& request, int units) {
  const auto truncates = [](const ShardChanges& shard) { return !shard.truncated_at.empty(); };
  if (request.merging.rule != Merging::Rule::upsert || request.lists_removed || request.change_set ||
      std::ranges::any_of(request.shards, truncates))
    return 1;
  const auto has_changes = [](const ShardChanges& shard) { return !shard.log.empty(); };
  return std::clamp(static_cast<int>(std::ranges::count_if(request.shards, has_changes)), 1, units);
}

// Runs one step for every share, and adds the results to `total`.
Result<void> run_shares(const WriteJob& job, const MergeRequest& request, MergeResult& total) {
  std::vector<MergeRequest> requests(request.shares, request);
  for (int share = 0; share < request.shares; ++share) requests[share].share = share;
  Result<void> outcome;
  for (Result<MergeResult>& result : job.executor.run_all(std::move(requests), job.stop)) {
    if (!result) {
      if (outcome) outcome = std::unexpected(result.error());
      continue;
    }
    total.counts += result->counts;
    total.files.append_range(result->files);
    total.removed.merge(result->removed);
    total.warnings.merge(result->warnings);
    total.rows.append_range(result->rows);
    if (request.step == MergeRequest::Step::find) total.state.deleted.append_range(result->state.deleted);
  }
  if (!outcome) discard_files(job.store(), {.files = total.files});
  return outcome;
}

Result<MergeResult> run_merge(const WriteJob& job, MergeRequest request) {
  request.shares = shares_for(request, job.executor.units());
  if (request.shares == 1) return job.executor.run_one(std::move(request), job.stop);
  MergeResult total{.state = request.state};
  total.state.deleted.clear();
  request.step = MergeRequest::Step::find;
  TRY(run_shares(job, request, total));
  request.step = MergeRequest::Step::take_out;
  request.found = std::exchange(total.rows, {});
  for (ShardChanges& shard : request.shards) shard.log_content.reset();
  TRY(run_shares(job, request, total));
  return total;
}

void take_result(MergeResult result, storage::Store& store, Batch& batch) {
  // A file that this commit wrote never enters the table.
  std::vector<std::string> unused;
  std::erase_if(batch.files, [&](const DataFile& file) {
    const bool is_unused = result.removed.erase(file.path) > 0;
    if (is_unused) unused.push_back(file.path);
    return is_unused;
  });
  store.discard_all(unused);
  batch.files.append_range(result.files);
  batch.replaced.merge(result.removed);
  batch.counts += result.counts;
  batch.depends_on_rows = true;
}

}  // namespace

Result<void> check_key(const Flow& flow, const lake::FlowTable& table) {
  TRY(check_aggregate(flow, table));
  TRY(check_following(flow, table));
  if (flow.aggregation) return {};
  if (flow.merging.has_events && flow.merging.key.empty()) return {};  // The events will tell.
  return check_key_is(flow.merging.rule == Merging::Rule::upsert ? flow.merging.key : std::vector<std::string>{}, flow,
                      table);
}

Result<void> check_key_types(const lake::FlowTable& table, const Schema& widened) {
  const MergeState& state = table.checkpoint.merge;
  if (state.deleted.empty()) return {};
  for (const std::string& name : std::array{state.key, state.order_by} | std::views::join) {
    const std::vector<int> before = find_path(table.columns.schema, name);
    if (before.empty() ||
        table::sorts_alike(field_at(table.columns.schema, before), field_at(widened, find_path(widened, name))))
      continue;
    return must_reset("deleted keys are remembered by its old type; cast it back, or use `freshet reset`");
  }
  return {};
}

MergeState with_names_of(MergeState state, const Schema& before, const Schema& after) {
  for (std::vector<std::string>* names : {&state.key, &state.order_by}) {
    for (std::string& name : *names) name = fold_case(translate_path(name, before, after));
  }
  return state;
}

Result<void> merge_changes(const WriteJob& job, const table::LiveFiles& live, Written& written) {
  Batch& batch = written.batch;
  MergeRequest request{.merging = job.flow.merging,
                       .table = batch.layout,
                       .shards = written.changes,
                       .stream_time = job.stream_time,
                       .file_size = job.flow.maintenance.file_size,
                       .lists_removed = job.flow.target.has_value(),
                       .target_may_have_more = job.flow.retention.has_value()};
  // Of many slices, the first must still meet the rows within `deduplicate`'s time before it.
  if (request.merging.rule == Merging::Rule::deduplicate)
    request.stream_time =
        connectors::summarize(job.table.checkpoint().position).stream_time.value_or(request.stream_time);
  if (request.merging.key.empty()) {
    request.merging.key =
        job.flow.keeps_history() ? job.flow.following.value().table_key(written.schemas.key) : written.schemas.key;
  }
  if (job.flow.keeps_changes) {
    // A catalog's answer may have brought another engine's snapshot, whose changes must be passed on first.
    const lake::FlowTable& state = job.table.state();
    if (!state.was_rolled_back() && lake::last_examined_snapshot(state)) return overtaken(state.name);
    request.change_set = {job.commit_number(), next_change_time(job.table, job.changed_at)};
  }
  const bool upserts = request.merging.rule == Merging::Rule::upsert;
  if (upserts) {
    if (!job.flow.aggregation) TRY(check_key_is(request.merging.key, job.flow, job.table.state()));
    request.state = state_for(request.merging, batch.merge.value(), written.warnings);
  }
  for (const LiveFile& file : live.files) {
    if (matters(file, request)) request.stored.push_back(table::without_statistics(file));
  }
  TRY_ASSIGN(MergeResult result, run_merge(job, std::move(request)));
  if (upserts) batch.merge = result.state;
  if (job.flow.keeps_changes) batch.changes = job.keep_changes(result.change_set);
  written.removed_keys = result.removed_keys;
  written.warnings.insert_range(result.warnings);
  take_result(std::move(result), job.store(), batch);
  live.add_idle_deletes(batch.replaced);
  return {};
}

}  // namespace freshet::coordinator
