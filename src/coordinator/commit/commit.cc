#include "coordinator/commit/commit.h"

#include <algorithm>

#include "base/ids.h"
#include "base/invariant.h"
#include "model/stored/stored.h"
#include "table/iceberg/snapshot.h"
#include "table/layout.h"

namespace freshet::coordinator {
namespace {

constexpr int kMostResends = 4;
constexpr int kMostConflicts = 10;
// More than this would make every later load of the table slow.
constexpr std::size_t kMostSpansInSummary = 32;

std::optional<KeptChanges> kept_changes_after(const lake::FlowTable& base, const Batch& batch) {
  // After a reset, or a restore that has no change set, every reader starts again from the rows.
  if (batch.stops_keeping_changes || (batch.parent && !batch.changes)) return std::nullopt;
  std::optional<KeptChanges> changes = batch.changes ? batch.changes : base.checkpoint.changes;
  if (changes)
    changes->unexamined_after = batch.has_examined_outside_changes ? std::nullopt : lake::last_examined_snapshot(base);
  return changes;
}

Result<iceberg::SnapshotPlan> plan_snapshot(const lake::Lake& lake, const lake::FlowTable& base, const Batch& batch) {
  Checkpoint next{
      .commit = base.last_commit + 1,
      .commit_id = random_uuid(),
      .generation = base.generation,
      .last_rollback = base.last_rollback,
      .stream_time = batch.stream_time,
      .last_commit_with_rows = batch.counts.rows > 0 ? base.last_commit + 1 : base.checkpoint.last_commit_with_rows,
      .last_commit_with_removals =
          batch.counts.removed > 0 ? base.last_commit + 1 : base.checkpoint.last_commit_with_removals,
      .position = batch.position,
      .schemas = base.checkpoint.schemas,
      .totals = base.checkpoint.totals,
      .quarantine = batch.quarantine,
      .merge = batch.merge.value_or(base.checkpoint.merge),
      .aggregate = batch.aggregate.value_or(base.checkpoint.aggregate),
      .undelivered = batch.undelivered.value_or(base.checkpoint.undelivered),
      .foreign_rows = base.checkpoint.foreign_rows + batch.foreign_rows,
      .has_side_folder = batch.layout.side_folder != table::inner_side_folder(base.metadata.location),
      .changes = kept_changes_after(base, batch),
      .ledger = batch.ledger.value_or(base.checkpoint.ledger),
      .rewinds = base.checkpoint.rewinds,
      .backfill = batch.backfill.value_or(base.checkpoint.backfill),
      .source_since = base.checkpoint.source_since,
      .erased = base.checkpoint.erased,
      .erased_rows = base.checkpoint.erased_rows + batch.erased_rows};
  next.totals += batch.counts;
  INVARIANT(batch.counts.balances());
  INVARIANT(!batch.layout.side_folder.empty());
  if (batch.schemas) {
    TRY_ASSIGN(next.schemas, put_side_file(lake, base, "schemas", to_stored(*batch.schemas)));
  }

  iceberg::SnapshotPlan plan{batch.layout.stored_schema(), batch.layout.spec, batch.files, batch.replaced};
  plan.time = lake.clock.now();
  for (const std::string& column : batch.sort_by)
    plan.sort_by.push_back(translate_path(column, batch.layout.schema, plan.schema));
  plan.parent = batch.parent;
  plan.renews_manifests = batch.renews_manifests;
  plan.summary = plan.properties = {{lake::kCheckpointKey, to_stored(next)}, {lake::kCommitIdKey, next.commit_id}};
  plan.summary[lake::kCountsKey] = to_stored(batch.counts);
  if (!batch.stage.empty()) plan.summary[lake::kStageKey] = batch.stage;
  if (batch.keeps_rows) plan.summary["operation"] = "replace";
  if (batch.parent) plan.summary["operation"] = "overwrite";
  if (batch.spans.size() <= kMostSpansInSummary) {
    plan.summary[lake::kSpansKey] = to_stored(batch.spans);
  } else {
    TRY_ASSIGN(plan.summary[lake::kSpansFileKey], put_side_file(lake, base, "ranges", to_stored(batch.spans)));
  }
  plan.properties.insert_range(batch.properties);
  if (next.has_side_folder) plan.properties[table::kSideFolderKey] = batch.layout.side_folder;
  std::vector<ColumnName> names = lake::column_names_in(batch.layout.schema);
  if (!batch.forgets_dropped_columns) names.append_range(base.columns.dropped);
  if (const std::string stored = to_stored(names);
      stored != iceberg::property(base.metadata.properties, lake::kColumnNamesKey))
    plan.properties[lake::kColumnNamesKey] = stored;
  if (!base.metadata.exists()) {
    plan.properties.merge(table::new_table_properties(base.metadata.location));
    plan.properties[lake::kFlowIdKey] = random_uuid();
  }
  return plan;
}

bool has_commit(const iceberg::TableMetadata& table, const std::string& id) {
  return iceberg::property(table.properties, lake::kCommitIdKey) == id ||
         std::ranges::any_of(table.snapshots, [&](const auto& entry) {
           return iceberg::property(entry.second.summary, lake::kCommitIdKey) == id;
         });
}

// Whether `own` has surely not landed. Not finding it proves nothing, as it may have expired. So its sequence number
// must be unused, or be another snapshot's.
bool rules_out(const iceberg::TableMetadata& table, const iceberg::Snapshot& own) {
  return table.last_sequence_number < own.sequence_number ||
         std::ranges::any_of(
             table.snapshots,
             [&](const auto& entry) {
               return entry.second.sequence_number == own.sequence_number && entry.first != own.id;
             });
}

// Whether files written for `base` are as good for `now`: only another engine's own snapshots have come between.
bool can_rebase(const lake::FlowTable& base, const lake::FlowTable& now, const Batch& batch) {
  const iceberg::TableMetadata& before = base.metadata;
  return now.checkpoint.commit_id == base.checkpoint.commit_id && now.last_commit == base.last_commit &&
         now.metadata.uuid == before.uuid && now.metadata.schema == before.schema &&
         now.metadata.last_column_id == before.last_column_id && now.metadata.specs == before.specs &&
         ((batch.replaced.empty() && !batch.depends_on_rows && !batch.changes && !base.checkpoint.changes) ||
          now.metadata.current_snapshot_id == before.current_snapshot_id);
}

// For a snapshot that is sure never to land. The manifests that it took over from its parent stay.
void discard_manifests(storage::Store& store, const iceberg::Snapshot& snapshot) {
  const auto manifests = iceberg::read_manifest_list(store, snapshot);
  if (!manifests) return;
  for (const iceberg::ManifestFile& manifest : *manifests) {
    if (manifest.snapshot_id == snapshot.id) store.discard(manifest.path);
  }
  store.discard(snapshot.manifest_list);
}

class Committer {
 public:
  Committer(const lake::Lake& lake, const lake::FlowTable& base, const Batch& batch)
      : lake_(lake), base_(base), batch_(batch) {}

  Result<lake::FlowTable> commit() {
    TRY_ASSIGN(const auto plan, plan_snapshot(lake_, base_, batch_));
    lake::FlowTable table = base_;
    for (int conflicts = 0; conflicts < kMostConflicts; ++conflicts) {
      TRY_ASSIGN(const auto change, iceberg::prepare_change(lake_.store, table.metadata, plan));
      auto committed = send(table.metadata, change);
      if (committed) return lake::flow_table_of(lake_, base_.name, *std::move(committed));
      if (committed.error().fault != Fault::conflict) {
        if (!may_have_landed_) discard_manifests(lake_.store, *change.snapshot);
        return std::unexpected(committed.error());
      }

      // A client's own retry can collide with its first attempt, so a conflict alone does not say that it failed.
      const bool was_in_doubt = std::exchange(may_have_landed_, true);
      TRY_ASSIGN(table, lake::load_flow_table(lake_, base_.name));
      may_have_landed_ = was_in_doubt || !rules_out(table.metadata, *change.snapshot);
      if (has_commit(table.metadata, plan.summary.at(lake::kCommitIdKey))) return table;
      if (!can_rebase(base_, table, batch_)) {
        return fail(Fault::conflict, "another writer has changed {} since this sync began, so this one stops",
                    base_.name.full());
      }
    }
    return fail(Fault::conflict, "other writers came first {} times in a row at {}", kMostConflicts, base_.name.full());
  }

  [[nodiscard]] bool may_have_landed() const { return may_have_landed_; }

 private:
  // Not finding a commit proves nothing while it may still be on its way. Sending the same one again does: both
  // name the same base, so at most one applies.
  Result<iceberg::TableMetadata> send(const iceberg::TableMetadata& base, const iceberg::TableChange& change) {
    for (int resends = 0;; ++resends) {
      auto committed = lake_.catalog.commit(base_.name, base, change);
      const bool unknown = !committed && committed.error().fault == Fault::outcome_unknown;
      may_have_landed_ |= unknown || committed.has_value();
      if (!unknown || resends == kMostResends) return committed;
      lake_.clock.sleep(Duration(100 << resends), {});
    }
  }

  const lake::Lake& lake_;
  const lake::FlowTable& base_;
  const Batch& batch_;
  bool may_have_landed_ = false;
};

}  // namespace

Result<lake::FlowTable> commit_batch(const lake::Lake& lake, const lake::FlowTable& base, const Batch& batch) {
  Committer committer(lake, base, batch);
  auto table = committer.commit();
  if (!table && !committer.may_have_landed()) discard_files(lake.store, batch);
  return table;
}

Result<std::string> put_side_file(const lake::Lake& lake, const lake::FlowTable& table, std::string_view kind,
                                  const std::string& content) {
  std::string name = text("{}-{}.json", kind, random_uuid());
  TRY(lake.store.put(table::side_file_path(table.side_folder, name), content));
  return name;
}

void discard_files(storage::Store& store, const Batch& batch) {
  std::vector<std::string> paths;
  paths.reserve(batch.files.size() + batch.quarantine.added.size());
  for (const DataFile& file : batch.files) paths.push_back(file.path);
  for (const QuarantineFile& file : batch.quarantine.added) paths.push_back(file.path);
  store.discard_all(paths);
}

}  // namespace freshet::coordinator
