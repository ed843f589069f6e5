#include "coordinator/repair/purge.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "coordinator/commit/trail.h"
#include "coordinator/repair/erasure.h"
#include "coordinator/services/serviced_table.h"
#include "coordinator/sync/change_sets.h"
#include "model/messages/ingest_job.h"
#include "table/iceberg/adoption.h"
#include "table/placement.h"
#include "table/planning/expiry.h"

namespace freshet::coordinator {
namespace {

// Gives both tables a snapshot with new manifests, which name no dead file. The commits also keep any commit whose
// outcome is unknown from landing, so that all orphans can go.
Result<void> commit_clean_snapshot(const FlowWork& work, MainTable& table, std::int64_t scrubbed) {
  Batch batch = table.empty_batch(std::string(EraseRequest::kTag));
  batch.sort_by = work.flow.sort_by;
  batch.keeps_rows = batch.renews_manifests = true;
  if (table.checkpoint().changes) {
    batch.changes = with_change_set(work, table, std::nullopt);
    if (!batch.changes->sets.empty() && batch.changes->sets.front().first_commit <= scrubbed)
      note_unreached("changes that a reader has yet to read; erase again once it has", work.report);
  }
  if (const auto& undelivered = table.checkpoint().undelivered;
      !undelivered.empty() && undelivered.front().commit <= scrubbed)
    note_unreached("its target, and the changes that wait for it; erase again once it has them", work.report);
  TRY(table.commit(batch));
  QuarantineTable& quarantine = table.quarantine();
  Batch records = quarantine.empty_batch(batch.stage);
  records.keeps_rows = records.renews_manifests = true;
  return quarantine.commit(records);
}

Result<void> delete_all(storage::Store& store, const std::vector<std::string>& paths) {
  store.discard_all(paths);
  return store.together(paths.empty() ? "" : paths.front(), paths.size(), [&](std::size_t index) -> Result<void> {
    TRY_ASSIGN(const auto left, store.stat(paths[index]));
    return left
               ? fail(Fault::transient, "{} could not be deleted; check the permissions, and erase again", paths[index])
               : Result<void>();
  });
}

Result<void> delete_all_in(storage::Store& store, const std::string& folder) {
  TRY_ASSIGN(const auto files, store.list(folder, storage::list_all));
  return delete_all(store, {std::from_range, files | std::views::transform(&storage::ObjectInfo::path)});
}

Result<void> forget_the_past(const ServicedTable& serviced) {
  storage::Store& store = serviced.store();
  const iceberg::TableMetadata before = serviced.table.metadata();
  if (const auto owned = serviced.check_owned(); !owned || table::is_in_table_bucket(before.location)) {
    note_unreached(text("the earlier snapshots of {}: {}", serviced.table.name().full(),
                        owned ? "only its catalog can delete files" : owned.error().message),
                   serviced.work.report);
    return {};
  }
  iceberg::TableChange change = iceberg::no_change(before, serviced.now());
  for (const std::string& name : before.references | std::views::keys) {
    if (name != "main") change.tags[name] = std::nullopt;
  }
  change.expired.insert_range(before.snapshots | std::views::keys);
  change.expired.erase(before.current_snapshot_id.value());
  if (serviced.keeps_trail()) TRY(extend_trail(serviced.main.lake(), serviced.main.state(), change.expired));
  // Files outside the table's folder are no orphans, so they must go while the snapshots still name them.
  if (before.properties.contains(iceberg::kAdoptedKey)) {
    TRY_ASSIGN(const auto planned,
               iceberg::parse_metadata(iceberg::apply_change(before, change).document, before.metadata_location));
    TRY_ASSIGN(const auto files, table::expired_row_files(store, before, planned));
    TRY(delete_all(store, files));
  }
  TRY(serviced.table.change_metadata(change));
  if (!serviced.is_quarantine() && !change.tags.empty())
    serviced.report(text("dropped the savepoints and branches {}",
                         join(change.tags | std::views::keys | std::ranges::to<std::vector>(), ", ")));
  TRY(table::delete_waiting_files(store, serviced.table.metadata(), Time::max() - Duration(1)));
  TRY_ASSIGN(const auto orphans, table::find_orphans(store, serviced.table.metadata(), Time::max()));
  TRY(delete_all(store, orphans));
  // Delta's log has the bounds of every file that it ever listed. The mirror makes a new one.
  for (const char* folder : {"_delta_log", "_dv"}) TRY(delete_all_in(store, text("{}/{}", before.location, folder)));
  return {};
}

}  // namespace

Result<void> purge(Syncer& own, std::int64_t scrubbed, const std::stop_token& stop, SyncReport& report) {
  const Flow& flow = own.flow();
  const FlowWork work = own.work(stop, report);
  TRY_ASSIGN(MainTable table, MainTable::load(own.lake(), flow));
  if (!table.metadata().exists()) return {};
  TRY(commit_clean_snapshot(work, table, scrubbed));
  own.forget_files_of(table);
  TRY(forget_the_past({work, table, table}));
  TRY(forget_the_past({work, table, table.quarantine()}));
  own.forget_files_of(table);
  const std::string states = flow.aggregation ? flow.aggregation->cache_folder : flow.merging.cache_folder;
  for (const std::string& folder : {flow.merging.cache_folder, ingest_job_of(flow).ledger.cache_folder, states})
    TRY(delete_all_in(storage::local_store(), folder));
  return {};
}

}  // namespace freshet::coordinator
