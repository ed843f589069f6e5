#include "coordinator/sync/sync.h"

#include <algorithm>
#include <span>
#include <utility>

#include "connectors/flow/upstream.h"
#include "coordinator/publish/delivery.h"
#include "coordinator/repair/savepoints.h"
#include "coordinator/sync/aggregate_stages.h"
#include "coordinator/sync/change_sets.h"
#include "coordinator/sync/foreign_rows.h"
#include "coordinator/sync/input_notes.h"
#include "coordinator/sync/merge_stage.h"
#include "coordinator/sync/side_files.h"
#include "lake/input_defaults.h"
#include "table/iceberg/snapshot.h"
#include "table/layout.h"

namespace freshet::coordinator {
namespace {

// The checkpoint names the files that a retry takes out of the quarantine, so their number is capped.
constexpr std::size_t kMostRetriedFiles = 100;

// Oldest first, so that records come back in the order that they came.
Result<std::vector<DataFile>> files_to_retry(const QuarantineTable& quarantine) {
  TRY_ASSIGN(const auto live, quarantine.live_files());
  if (!live->delete_paths.empty()) {
    return invalid("another engine has deleted records from the quarantine; run `freshet table compact` first");
  }
  std::vector<DataFile> files;
  files.reserve(live->files.size());
  for (const LiveFile& file : live->files) files.push_back(file.data);
  const int commit_id = quarantine.own_columns().commit;
  std::ranges::stable_sort(files, {}, [&](const DataFile& file) { return iceberg::integer_bounds(file, commit_id); });
  return files;
}

}  // namespace

Result<std::unique_ptr<Sync>> Sync::open(Syncer& syncer, Time trigger, const std::stop_token& stop,
                                         SyncReport& report) {
  auto rested_at = std::exchange(syncer.memory_.at_rest, std::nullopt);
  TRY_ASSIGN(MainTable table, MainTable::load(syncer.lake_, syncer.flow_));
  syncer.listener_.on_table(table.state());
  TRY_ASSIGN(InputSchemas schemas, lake::load_input_schemas(syncer.lake_, table.state()));
  std::unique_ptr<Sync> sync(new Sync(syncer, std::move(table), std::move(schemas), trigger, stop, report));
  sync->rested_at_ = std::move(rested_at);
  return sync;
}

Sync::Sync(Syncer& syncer, MainTable table, InputSchemas schemas, Time trigger, const std::stop_token& stop,
           SyncReport& report)
    : syncer_(syncer),
      memory_(syncer.memory_),
      log_(syncer.log_),
      source_(*syncer.source_),
      flow_(syncer.flow_),
      work_(syncer.work_with(stop, report, [this] { return next_instant(); })),
      table_(std::move(table)),
      schemas_(std::move(schemas)),
      ledger_(table_.checkpoint().ledger),
      stream_time_(std::max(trigger, table_.state().last_stream_time + Duration(1))) {
  const auto& history = table_.metadata().history;
  if (!history.empty()) memory_.last_instant = std::max(memory_.last_instant, history.back().time);
}

Result<void> Sync::commit_backlog(SyncCause cause, std::optional<Time> looked_through, const OnProgress& on_progress) {
  cause_ = cause;
  memory_.maintainer.note_sync_start(table_);
  const auto committed = commit_and_maintain(looked_through, on_progress);
  const Phase last_phase = log_.enter(Phase::catalog);
  // After a conflict, the table in hand is no longer the newest.
  if (committed || committed.error().fault != Fault::conflict) publish();
  memory_.maintainer.note_sync_end(table_);
  log_.enter(last_phase);
  TRY(committed);
  if (!source_.has_work()) {
    if (!delivery_failure_) come_to_rest();
    TRY(syncer_.conclude(work_.report));
  }
  if (!delivery_failure_) return {};
  log_.enter(Phase::target);
  return std::unexpected(*delivery_failure_);
}

// Ends early, with work left in the source, when too many commits wait for the target.
Result<void> Sync::commit_and_maintain(std::optional<Time> looked_through, const OnProgress& on_progress) {
  // The source is told the table's location when it looks for records, so that must be settled first.
  TRY(table_.reserve());
  TRY(check_key(flow_, table_.state()));
  TRY(put_table_in_order());
  deliver();
  TRY_ASSIGN(const Time through, find_backlog(looked_through));
  TRY(copy_joined_tables(through));
  TRY(commit_steps(on_progress));
  if (source_.has_work()) return {};
  TRY(commit_without_records(through));
  syncer_.listener_.on_reached(through);
  log_.enter(Phase::source);
  source_.acknowledge();
  return run_services();
}

// What cannot be done now is only a warning, as the flow can go on without it.
Result<void> Sync::put_table_in_order() {
  // After a rollback the source must be asked first, from the checkpoint as it stands. A reset swaps the whole table.
  if (table_.state().was_rolled_back() || syncer_.is_staging()) return {};
  const auto warn_of = [&](std::string_view what, const Result<void>& done) {
    if (done || done.error().fault == Fault::conflict || work_.stop.stop_requested()) return done;
    work_.report.warnings.insert(text("{}: {}", what, done.error().message));
    return Result<void>();
  };
  TRY(warn_of("the side files cannot be moved out of the table's folder", move_side_files(work_, table_)));
  // Stream time must not pass the slices that a reader of other flows has yet to write.
  const Time time = flow_.source.reads_flows() ? table_.state().last_stream_time : stream_time_;
  TRY(catch_up_change_sets(work_, table_, time));
  if (may_have_foreign_rows(table_.state(), memory_.checked_for_foreign_rows)) {
    const auto taken = take_in_foreign_rows(work_, table_, time);
    TRY(warn_of("rows that another engine may have added cannot be passed on", taken));
    if (!taken && !needs_a_change(taken.error())) return {};
  }
  memory_.checked_for_foreign_rows = table_.metadata().last_sequence_number;
  syncer_.listener_.on_table(table_.state());
  return {};
}

// Returns the stream time through which the backlog goes.
Result<Time> Sync::find_backlog(std::optional<Time> looked_through) {
  const lake::FlowTable& state = table_.state();
  const bool reads_flows = flow_.source.reads_flows();
  Time through = stream_time_;
  // Another writer may have committed between that look and the loading of the table.
  if (!looked_through || !rested_at_ || rested_at_->table_metadata != state.metadata.metadata_location) {
    Position position = state.checkpoint.position;
    if (state.was_rolled_back()) {
      TRY_ASSIGN(position, connectors::after_rollback(position));
    }
    TRY_ASSIGN(through, syncer_.look(position, state.side_folder, state.checkpoint.totals, stream_time_, work_.stop));
  } else if (reads_flows) {
    through = *looked_through;
  }
  if (!source_.has_work() || flow_.joins.empty()) return through;
  log_.enter(Phase::lookups);
  // A reader of other flows has already left out the slices that its lookups have not reached.
  if (!reads_flows) TRY(syncer_.neighbours_.await_lookups(through, work_.stop));
  return through;
}

Result<void> Sync::commit(Written& written) {
  log_.enter(Phase::catalog);
  Batch& batch = written.batch;
  if (written.schemas != schemas_) batch.schemas = written.schemas;
  TRY(note_steps(written));
  note_input(table_.state(), flow_, syncer_.former_columns_.value_or(lake::FlowColumns{}).schema, written);
  if (is_for_target(written))
    batch.undelivered = table_.undelivered_with({table_.next_commit(), batch.stream_time, written.removed_keys});
  TRY(table_.commit(batch, [&](const lake::FlowTable& landed) {
    syncer_.listener_.on_table(landed);
    log_.end_commit(batch.counts);
    work_.report.counts += batch.counts;
    work_.report.warnings.insert_range(written.warnings);
    work_.report.record_warnings.insert_range(written.warnings);
    ++work_.report.commits;
    memory_.maintainer.note_commit(batch);
  }));
  schemas_ = std::move(written.schemas);
  ledger_ = table_.checkpoint().ledger;
  copied_ = {};
  return syncer_.listener_.on_commit();
}

// An edit that has the whole table written again may be a slip, so the rows are first kept as they were.
Result<void> Sync::note_steps(Written& written) {
  const iceberg::Properties& stored = table_.metadata().properties;
  if (flow_.steps.empty()) return {};
  if (iceberg::property(stored, lake::kFlowNameKey) != flow_.name)
    written.batch.properties[lake::kFlowNameKey] = flow_.name;
  if (iceberg::property(stored, lake::kStepsKey) == flow_.steps) return {};
  written.batch.properties[lake::kStepsKey] = flow_.steps;
  if (!written.widens || syncer_.is_staging() || flow_.source.abilities.is_database) return {};
  return tag_savepoint(table_, savepoint_name("rewrite", table_.lake().clock.now()), work_.report);
}

// Before a flow's first record there is no table to store a copy with.
Result<void> Sync::copy_joined_tables(Time through) {
  if (!table_.metadata().exists() && !source_.has_work()) return {};
  if (flow_.joins.empty() && ledger_.copies.empty()) return {};
  log_.enter(Phase::lookups);
  TRY_ASSIGN(copied_, catch_up_join_copies(work_, table_, through, ledger_));
  return {};
}

// Whether or not records come, groups leave a window of stream time, and the matches of a join change.
Result<void> Sync::commit_without_records(Time through) {
  const bool slides = flow_.aggregation && has_expiring(*flow_.aggregation, table_.checkpoint().aggregate, through);
  if (!slides && !copied_.rematch_at) {
    if (!copied_.moved || !table_.metadata().exists()) return {};
    Batch batch = table_.empty_batch(std::string(CopyRequest::kTag));
    batch.sort_by = flow_.sort_by;
    batch.ledger = ledger_;
    log_.enter(Phase::catalog);
    return table_.commit(batch, syncer_.listener_.on_table);
  }
  stream_time_ = through;
  log_.enter(Phase::tasks);
  TRY_ASSIGN(WriteJob job, next_job());
  job.changed_at = copied_.rematch_at.value_or(through);
  connectors::Plan plan;
  if (copied_.rematch_at) plan.shards.emplace_back();
  log_.begin_commit(job.commit_number(), static_cast<int>(plan.shards.size()));
  TRY_ASSIGN(Written written, write_batch(job, plan));
  written.batch.position = table_.checkpoint().position;
  TRY(commit(written));
  deliver();
  return {};
}

// A target that has failed is left alone for the rest of the sync. A reset delivers only after it has swapped the rows.
void Sync::deliver() {
  if (!flow_.target || syncer_.is_staging() || delivery_failure_ || table_.checkpoint().undelivered.empty()) return;
  log_.enter(Phase::target);
  // A worker that waits for a target that is down would be kept from other flows, so the coordinator tries it first.
  const auto delivered = (memory_.target_answers ? Result<void>() : check_target(*flow_.target)).and_then([&] {
    return deliver_changes(work_, table_);
  });
  memory_.target_answers = delivered.has_value();
  if (!delivered) delivery_failure_ = delivered.error();
  log_.enter(Phase::catalog);
}

Result<void> Sync::run_services() {
  const std::string schemas_before = table_.checkpoint().schemas;
  log_.enter(Phase::services);
  memory_.maintainer.run_due(work_, table_, [this] { return catch_up_mirrors(); }, cause_ == SyncCause::schedule);
  log_.enter(Phase::catalog);
  // Trimming a family's log stores with the schemas what it has dropped.
  if (table_.checkpoint().schemas != schemas_before) {
    TRY_ASSIGN(schemas_, lake::load_input_schemas(table_.lake(), table_.state()));
  }
  return {};
}

void Sync::publish() { memory_.publisher.publish(work_, table_); }

// Lets the next sync find out that it is idle without loading the tables.
void Sync::come_to_rest() {
  const lake::FlowTable& state = table_.state();
  const bool has_window = flow_.aggregation && flow_.aggregation->window;
  // A sync that committed may have warnings about its records, which the next one must not repeat.
  if (state.was_rolled_back() || may_have_foreign_rows(state, memory_.checked_for_foreign_rows) || has_window ||
      !ledger_.copies.empty() || (work_.report.commits > 0 && !work_.report.warnings.empty()))
    return;
  memory_.at_rest = {state.metadata.metadata_location,
                     table_.quarantine().metadata().metadata_location,
                     state.side_folder,
                     state.checkpoint.position,
                     state.checkpoint.totals,
                     work_.report.warnings,
                     table_.lake().clock.now()};
}

Result<void> Sync::retry_quarantine() {
  TRY(check_key(flow_, table_.state()));
  if (!table_.state().was_rolled_back()) TRY(catch_up_change_sets(work_, table_, table_.state().last_stream_time));
  TRY_ASSIGN(const auto files, files_to_retry(table_.quarantine()));
  if (!files.empty() && flow_.source.abilities.is_database)
    return invalid(
        "a database's row may have changed since, so it cannot be retried; `freshet reset {} --yes` copies the table "
        "again",
        flow_.name);
  for (std::span rest(files); !rest.empty();) {
    connectors::Plan plan{.shards = {{}}};
    std::vector<std::string> paths;
    std::int64_t records = 0;
    for (; !rest.empty() && paths.size() < kMostRetriedFiles && plan.size < flow_.max_commit_size;
         rest = rest.subspan(1)) {
      plan.shards[0].emplace_back(QuarantineRange{rest.front().path});
      plan.size += rest.front().size;
      paths.push_back(rest.front().path);
      records += rest.front().records;
    }
    TRY_ASSIGN(const WriteJob job, next_job());
    TRY_ASSIGN(Written written, write_batch(job, plan));
    Batch& batch = written.batch;
    if (batch.counts.read != records)
      return fail(Fault::internal, "the quarantine's files do not hold what its manifests say");
    batch.position = table_.checkpoint().position;
    batch.quarantine.removed = std::move(paths);
    // These records were counted when they first came from the source.
    batch.counts += {.read = -records, .quarantined = -records, .bytes = -batch.counts.bytes};
    TRY(commit(written));
    deliver();
    publish();
  }
  return {};
}

Result<void> Sync::maintain(Syncer::Services services) {
  if (!table_.metadata().exists()) return not_found("there is no table {} yet", flow_.table.full());
  return services(work_, table_, [this] { return catch_up_mirrors(); });
}

std::string Sync::next_instant() {
  memory_.last_instant = std::max({table_.lake().clock.now(), stream_time_, memory_.last_instant + Duration(1)});
  return table::instant_of(memory_.last_instant);
}

Result<WriteJob> Sync::next_job(cluster::Executor::OnProgress on_progress) {
  if (work_.stop.stop_requested()) return cancelled();
  TRY_ASSIGN(IngestJob ingest,
             connectors::current_ingest_job(table_.lake(), flow_, table_.state().side_folder, ledger_));
  if (const std::string& erased = table_.checkpoint().erased; !erased.empty())
    ingest.erased = table_.path_of_side_file(erased);
  lake::FlowColumns former_columns = syncer_.former_columns_.value_or(lake::FlowColumns{});
  lake::settle_path_columns(table_.state(), ingest.source.format, former_columns.schema);
  ingest.decoding.committed = schemas_.source;
  return WriteJob{table_,
                  log_,
                  flow_,
                  std::move(ingest),
                  schemas_,
                  stream_time_,
                  next_instant(),
                  work_.stop,
                  std::move(on_progress),
                  std::move(former_columns),
                  ledger_,
                  stream_time_,
                  stream_time_,
                  [this](const std::optional<ChangeSet>& added) { return with_change_set(work_, table_, added); }};
}

}  // namespace freshet::coordinator
