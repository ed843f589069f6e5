#include "coordinator/repair/erasure.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "coordinator/repair/rewind.h"
#include "coordinator/sync/change_sets.h"
#include "model/stored/stored.h"
#include "table/rows/file_scan.h"
#include "table/side_files/erased.h"

namespace freshet::coordinator {
namespace {

// Returns the flow's own name for the column. An aggregate's rows are kept out before they are grouped.
Result<std::string> erasable_column(const Flow& flow, const MainTable& table, const InputSchemas& schemas,
                                    const std::string& column) {
  std::string name = translate_path(column, table.metadata().schema, table.columns());
  const Schema& columns = flow.aggregation ? schemas.source : table.columns();
  const std::vector<int> path = find_path(columns, name);
  if (path.empty()) {
    const std::string hint = suggestion(name, field_paths(columns));
    return invalid("{} no column '{}'{}", flow.aggregation ? "the records have" : "there is", column,
                   hint.empty() ? "" : "; " + hint);
  }
  const Field& field = field_at(columns, path);
  if (field.kind != Kind::string && field.kind != Kind::int32 && field.kind != Kind::int64)
    return invalid("'{}' is of type {}; rows are erased by a column of text or whole numbers", column,
                   excerpt(type_name(field)));
  const auto renames = [](const Step& step) {
    return !std::holds_alternative<FilterStep>(step) && !std::holds_alternative<DeriveStep>(step);
  };
  if (flow.aggregation && std::ranges::any_of(flow.transform, renames))
    return invalid("its steps may change '{}' before the aggregate; do those in a flow before it, and erase there",
                   column);
  return name;
}

Result<void> erase_files(const FlowWork& work, const ManagedTable& table, EraseRequest common, Batch& batch) {
  TRY_ASSIGN(const auto live, table.live_files());
  common.table.instant = work.next_instant();
  std::vector<DeletedKeys> deleted = std::exchange(common.deleted, {});
  std::vector<EraseRequest> requests(std::clamp<std::size_t>(live->files.size(), 1, work.executor.units()), common);
  for (std::size_t index = 0; index < live->files.size(); ++index)
    requests[index * requests.size() / live->files.size()].files.push_back(
        table::without_statistics(live->files[index]));
  if (!deleted.empty()) batch.merge.value().deleted.clear();
  requests.front().deleted = std::move(deleted);
  for (const Result<EraseResult>& result : work.executor.run_all(std::move(requests), work.stop)) {
    TRY(result);
    batch.files.append_range(result->files);
    batch.replaced.insert_range(result->replaced);
    batch.counts.removed += result->removed_rows;
    if (batch.merge) batch.merge->deleted.append_range(result->deleted);
  }
  live->add_idle_deletes(batch.replaced);
  return {};
}

// Readers and a target with a key get the rows that go as deletes.
Result<void> pass_deletes_on(const FlowWork& work, const MainTable& table, Batch& batch) {
  const bool has_readers = table.checkpoint().changes.has_value();
  if (!work.flow.has_key() || (!has_readers && !work.flow.target) || batch.counts.removed == 0) return {};
  TRY_ASSIGN(const auto live, table.live_files());
  table::LiveFiles before = *live;
  std::erase_if(before.files, [&](const LiveFile& file) { return !batch.replaced.contains(file.data.path); });
  table::LiveFiles after;
  for (const DataFile& file : batch.files) after.files.push_back({file});
  const RowStamp stamp{table.next_commit(), next_change_time(table, batch.stream_time)};
  TRY_ASSIGN(const ChangeSetResult changed, write_difference(work, batch.layout, stamp, before, after));
  if (has_readers) batch.changes = with_change_set(work, table, changed.set);
  if (!work.flow.target || !changed.set) return {};
  batch.undelivered =
      table.undelivered_with({.commit = stamp.commit, .since = stamp.time, .changes = changed.set->name});
  return {};
}

Result<void> erase_rows(const FlowWork& work, MainTable& table, const std::string& erased) {
  TRY_ASSIGN(const table::Erased values, table::Erased::load(table.lake().store, erased));
  if (table::columns_holding(table.columns(), values.columns()).empty()) return {};
  TRY(catch_up_change_sets(work, table, table.state().last_stream_time));
  Batch batch = table.empty_batch(std::string(EraseRequest::kTag));
  batch.sort_by = work.flow.sort_by;
  batch.depends_on_rows = true;
  const MergeState& merge = batch.merge.emplace(table.checkpoint().merge);
  const bool is_in_key = std::ranges::any_of(
      values.columns(), [&](const std::string& name) { return std::ranges::contains(merge.key, name); });
  TRY(erase_files(
      work, table,
      {.erased = erased, .table = batch.layout, .deleted = is_in_key ? merge.deleted : std::vector<DeletedKeys>{}},
      batch));
  batch.erased_rows = batch.counts.removed;
  TRY(pass_deletes_on(work, table, batch));
  TRY(table.commit(batch));
  work.report.done.push_back(text("erased {}", counted(batch.erased_rows, "row")));
  return {};
}

Result<void> erase_records(const FlowWork& work, QuarantineTable& quarantine, const std::string& erased) {
  if (!quarantine.metadata().exists()) return {};
  Batch batch = quarantine.empty_batch(std::string(EraseRequest::kTag));
  TRY(erase_files(work, quarantine, {.erased = erased, .table = batch.layout, .is_quarantine = true}, batch));
  if (batch.replaced.empty()) return {};
  TRY(quarantine.commit(batch));
  work.report.done.push_back(text("erased {}", counted(batch.counts.removed, "quarantined record")));
  return {};
}

}  // namespace

Result<std::string> remember_erased(const Syncer& own, const std::vector<Named<std::string>>& values) {
  const lake::Lake& lake = own.lake();
  TRY_ASSIGN(const MainTable table, MainTable::load(lake, own.flow()));
  if (!table.metadata().exists()) return not_found("there is no table {} yet", table.name().full());
  lake::FlowTable state = table.state();
  TRY_ASSIGN(table::Erased erased, table::Erased::load(lake.store, table.path_of_side_file(state.checkpoint.erased)));
  TRY_ASSIGN(const InputSchemas schemas, lake::load_input_schemas(lake, state));
  std::map<std::string, std::string> names;
  for (const auto& [column, value] : values) {
    if (!names.contains(column)) {
      TRY_ASSIGN(names[column], erasable_column(own.flow(), table, schemas, column));
    }
    erased.add(names.at(column), value);
  }
  TRY_ASSIGN(state.checkpoint.erased, put_side_file(lake, state, "erased", to_stored(erased.values())));
  TRY_ASSIGN(MainTable next, MainTable::continuing_from(lake, state));
  Batch batch = next.empty_batch(std::string(EraseRequest::kTag));
  batch.sort_by = own.flow().sort_by;
  TRY(next.commit(batch));
  return table.path_of_side_file(state.checkpoint.erased);
}

Result<std::int64_t> scrub(Syncer& own, const std::string& erased, Scrubbing how, const std::stop_token& stop,
                           SyncReport& report) {
  const Flow& flow = own.flow();
  TRY_ASSIGN(MainTable table, MainTable::load(own.lake(), flow));
  if (!table.metadata().exists()) return 0;
  SyncReport rebuilding;
  const Result<void> rebuilt =
      how == Scrubbing::rebuild
          ? rebuild_flow(own, stop, rebuilding)
          : invalid("a history, a log of changes or an appending target would get all rows again");
  if (rebuilt) {
    report.done.emplace_back("made all its rows again");
    TRY_ASSIGN(table, MainTable::load(own.lake(), flow));
  } else if (rebuilt.error().fault != Fault::invalid) {
    TRY(rebuilt);
  } else if (how == Scrubbing::rebuild || how == Scrubbing::rows_if_any) {
    note_unreached(text("its state, and rows that have the values under another name or in another form. It cannot "
                        "make its rows again: {}",
                        rebuilt.error().message),
                   report);
  }
  const FlowWork work = own.work(stop, report);
  if (!rebuilt && how != Scrubbing::quarantine_only) TRY(erase_rows(work, table, erased));
  TRY(erase_records(work, table.quarantine(), erased));
  if (flow.appends_to_target()) note_unreached("its target, which only appends", report);
  return table.state().last_commit;
}

void note_unreached(std::string_view what, SyncReport& report) {
  report.warnings.insert(text("not reached: {}", what));
}

}  // namespace freshet::coordinator
