#include "coordinator/commit/quarantine_table.h"

#include <algorithm>

#include "base/text.h"
#include "model/schema/quarantine.h"
#include "table/evolution.h"
#include "table/iceberg/literal.h"
#include "table/iceberg/snapshot.h"
#include "table/layout.h"

namespace freshet::coordinator {
namespace {

// The last commit that a rollback of the main table has undone.
constexpr const char* kUndoneKey = "freshet.undone-commit";
constexpr const char* kThinnedKey = "freshet.thinned";
// No savepoint can have this name.
constexpr const char* kRestoringTag = "_restoring";

std::optional<std::int64_t> followed(const iceberg::Properties& properties) {
  return parse_number<std::int64_t>(iceberg::property(properties, kFollowsKey));
}

std::int64_t undone(const iceberg::Properties& properties) {
  return parse_number<std::int64_t>(iceberg::property(properties, kUndoneKey)).value_or(0);
}

// Whether the main table's history leads from the commit that was followed to `commit`. After a rollback, it does not
// lead to the commits that were undone.
bool leads_to(const iceberg::Properties& properties, std::int64_t commit) {
  const std::int64_t from = followed(properties).value_or(0);
  return from == commit || (from < commit && undone(properties) < commit);
}

int id_of(const Schema& schema, std::string_view column) { return field_at(schema, find_path(schema, column)).id; }

void plan_forward(const Checkpoint& checkpoint, iceberg::SnapshotPlan& plan) {
  const std::map<int, std::string> bounds{
      {id_of(plan.schema, kCommitColumn), iceberg::fixed_literal(checkpoint.commit)},
      {id_of(plan.schema, kTimeColumn), iceberg::fixed_literal(to_micros(checkpoint.stream_time))}};
  for (const QuarantineFile& file : checkpoint.quarantine.added) {
    plan.added.push_back({.path = file.path,
                          .records = file.records,
                          .size = file.size,
                          .null_counts = {{id_of(plan.schema, kTimeColumn), 0}},
                          .lower_bounds = bounds,
                          .upper_bounds = bounds});
  }
}

// Makes the files those of `wanted`, but for any of commits after `commit`.
Result<void> plan_return(const lake::Lake& lake, const iceberg::TableMetadata& quarantine,
                         const iceberg::Snapshot* wanted, std::int64_t commit, iceberg::SnapshotPlan& plan) {
  TRY_ASSIGN(const auto current, iceberg::live_entries(lake.store, quarantine.current_snapshot()));
  TRY_ASSIGN(const auto entries, iceberg::live_entries(lake.store, wanted));
  for (const auto& entry : current) plan.removed.insert(entry.file.path);
  for (const auto& entry : entries) {
    const auto commits = iceberg::integer_bounds(entry.file, id_of(plan.schema, kCommitColumn));
    if (commits && commits->first > commit) continue;
    if (plan.removed.erase(entry.file.path) == 0) plan.added.push_back(entry.file);
  }
  return {};
}

// The quarantine's snapshot in that savepoint, or null. If another engine wrote that snapshot, it does not say which
// commit it follows.
const iceberg::Snapshot* saved_in(const iceberg::TableMetadata& quarantine, const std::string& savepoint) {
  const auto tag = quarantine.references.find(savepoint);
  return tag != quarantine.references.end() && tag->second.is_tag ? &quarantine.snapshots.at(tag->second.snapshot_id)
                                                                  : nullptr;
}

// Whether `snapshot`, which quarantine_at has found, cannot be an older one that expiry has merely left over.
bool is_surely_of(const iceberg::TableMetadata& quarantine, const iceberg::Snapshot& snapshot,
                  const Checkpoint& checkpoint) {
  if (followed(snapshot.summary) == checkpoint.commit) return true;
  const auto is_next = [&](const auto& entry) {
    return entry.second.parent_id == snapshot.id && followed(entry.second.summary);
  };
  return checkpoint.quarantine.empty() &&
         (snapshot.id == quarantine.current_snapshot_id || std::ranges::any_of(quarantine.snapshots, is_next));
}

// Another engine may have compacted away the files that a retry takes out. That is undone, so that they can go.
Result<void> plan_retry(const lake::Lake& lake, const iceberg::TableMetadata& quarantine, const lake::FlowTable& main,
                        iceberg::SnapshotPlan& plan) {
  const QuarantineChange& change = main.checkpoint.quarantine;
  const std::set<std::string> retried(change.removed.begin(), change.removed.end());
  const auto is_retried = [&](const DataFile& file) { return retried.contains(file.path); };
  for (const iceberg::Snapshot* snapshot : quarantine.ancestors()) {
    TRY_ASSIGN(const auto entries, iceberg::live_entries(lake.store, snapshot));
    if (std::ranges::count_if(entries, is_retried, &iceberg::ManifestEntry::file) < std::ssize(retried)) continue;
    TRY(plan_return(lake, quarantine, snapshot, main.checkpoint.commit, plan));
    plan.removed.insert_range(retried);
    for (const DataFile& file : plan.added) plan.removed.erase(file.path);
    std::erase_if(plan.added, is_retried);
    return {};
  }
  // It has expired them too. That does no harm if the retry took every record.
  std::int64_t others = main.checkpoint.totals.quarantined;
  for (const QuarantineFile& file : change.added) others -= file.records;
  if (others == 0) return plan_return(lake, quarantine, nullptr, main.checkpoint.commit, plan);
  return invalid(
      "another engine compacted {} and expired its snapshots during a retry, so there is no telling which records "
      "were retried; use `freshet table restore` or `freshet reset`",
      main.name.quarantine().full());
}

}  // namespace

Result<QuarantineTable> QuarantineTable::load(const lake::Lake& lake, const TableName& main) {
  TRY_ASSIGN(auto quarantine, lake::load_or_blank(lake, main.quarantine()));
  if (quarantine.exists() && !followed(quarantine.properties)) {
    return invalid("{} is not the quarantine of {}; write to another table", main.quarantine().full(), main.full());
  }
  return QuarantineTable(lake, main.quarantine(), std::move(quarantine));
}

Result<void> QuarantineTable::reserve() {
  if (metadata_.exists()) return {};
  TRY_ASSIGN(iceberg::TableMetadata blank, reserved_metadata(quarantine_columns()));
  if (blank.exists()) return overtaken(name_);
  metadata_ = std::move(blank);
  return {};
}

Batch QuarantineTable::empty_batch(std::string stage) const {
  return {.layout = {metadata_.location, metadata_.schema, metadata_.spec(metadata_.spec_id)},
          .stage = std::move(stage)};
}

Result<TableLayout> QuarantineTable::layout() const {
  TRY_ASSIGN(auto evolved, table::evolve(metadata_.schema, metadata_.last_column_id, quarantine_columns()));
  return TableLayout{metadata_.location, std::move(evolved.schema)};
}

bool is_made_by_a_flow(const iceberg::TableMetadata& table) {
  return table.properties.contains(lake::kCheckpointKey) || table.properties.contains(kFollowsKey);
}

bool lacks_last_commit(const iceberg::TableMetadata& quarantine, const lake::FlowTable& main) {
  return followed(quarantine.properties).value_or(0) < main.checkpoint.commit && !main.checkpoint.quarantine.empty();
}

bool awaits_rollback(const iceberg::TableMetadata& quarantine, const lake::FlowTable& main) {
  const bool is_rolled_back = main.checkpoint.commit != main.last_commit;
  return !leads_to(quarantine.properties, main.checkpoint.commit) ||
         (is_rolled_back && undone(quarantine.properties) < main.last_commit);
}

const iceberg::Snapshot* quarantine_at(const iceberg::TableMetadata& quarantine, std::int64_t commit) {
  const iceberg::Snapshot* newest = nullptr;
  for (const auto& [id, snapshot] : quarantine.snapshots) {
    if (!followed(snapshot.summary) || !leads_to(snapshot.summary, commit)) continue;
    if (newest == nullptr || snapshot.sequence_number > newest->sequence_number) newest = &snapshot;
  }
  return newest;
}

bool was_thinned(const iceberg::TableMetadata& quarantine) { return quarantine.properties.contains(kThinnedKey); }

Result<void> QuarantineTable::commit(const Batch& batch) {
  iceberg::SnapshotPlan plan{batch.layout.schema, batch.layout.spec, batch.files, batch.replaced};
  plan.time = lake().clock.now();
  plan.renews_manifests = batch.renews_manifests;
  plan.summary = {{kFollowsKey, iceberg::property(metadata_.properties, kFollowsKey)}, {lake::kStageKey, batch.stage}};
  if (const std::int64_t last = undone(metadata_.properties); last > 0) plan.summary[kUndoneKey] = std::to_string(last);
  if (batch.keeps_rows) plan.summary["operation"] = "replace";
  if (batch.counts.removed > 0) plan.properties[kThinnedKey] = "true";
  TRY_ASSIGN(const auto change, iceberg::prepare_change(lake().store, metadata_, plan));
  return change_metadata(change);
}

Result<void> QuarantineTable::follow(const lake::FlowTable& main) {
  const std::int64_t commit = main.checkpoint.commit;
  const bool goes_back = metadata_.exists() && awaits_rollback(metadata_, main);
  // A main table that is still blank may be one that another writer is making; its quarantine is left alone.
  if (!main.metadata.exists() || (metadata_.exists() && !goes_back && !lacks_last_commit(metadata_, main))) return {};

  TRY(reserve());
  TRY_ASSIGN(const TableLayout own, layout());
  iceberg::SnapshotPlan plan{.schema = own.schema, .time = lake().clock.now()};
  plan.summary = plan.properties = {{kFollowsKey, std::to_string(commit)}};
  if (!metadata_.exists()) plan.properties.merge(table::new_table_properties(metadata_.location));
  if (goes_back) {
    // A stale writer's table looks as if it had been rolled back, and such a writer must not undo the newer one's work.
    TRY_ASSIGN(const lake::FlowTable fresh, lake::load_flow_table(lake(), main.name));
    if (fresh.checkpoint.commit != commit || fresh.last_commit != main.last_commit) return overtaken(main.name);
    // The records of the undone commits will be read again, and those that were retried in them are due once more. This
    // commits even if no file changes, so that an undone commit's records cannot arrive afterwards.
    const std::string savepoint = savepoint_at(main.metadata, main.metadata.current_snapshot_id);
    TRY_ASSIGN(const iceberg::Snapshot* then,
               snapshot_for(main.checkpoint, /*may_leave_files_out=*/true, saved_in(metadata_, savepoint)));
    TRY(plan_return(lake(), metadata_, then, commit, plan));
    plan.summary[kUndoneKey] = plan.properties[kUndoneKey] = std::to_string(main.last_commit);
  } else if (const auto& list = main.checkpoint.quarantine.becomes) {
    const iceberg::Snapshot wanted{.manifest_list = *list};
    TRY(plan_return(lake(), metadata_, list->empty() ? nullptr : &wanted, commit, plan));
  } else {
    if (!main.checkpoint.quarantine.removed.empty()) TRY(plan_retry(lake(), metadata_, main, plan));
    plan_forward(main.checkpoint, plan);
  }
  TRY_ASSIGN(auto change, iceberg::prepare_change(lake().store, metadata_, plan));
  if (metadata_.references.contains(kRestoringTag)) change.tags[kRestoringTag] = std::nullopt;
  return change_metadata(change);
}

std::string QuarantineTable::savepoint_at(const iceberg::TableMetadata& main,
                                          std::optional<std::int64_t> snapshot_id) const {
  for (const auto& [name, reference] : main.references) {
    if (reference.is_tag && reference.snapshot_id == snapshot_id && saved_in(metadata_, name) != nullptr) return name;
  }
  return "";
}

Result<std::string> QuarantineTable::prepare_restore(const std::string& savepoint, const Checkpoint& checkpoint) {
  if (const iceberg::Snapshot* saved = saved_in(metadata_, savepoint)) return saved->manifest_list;
  TRY_ASSIGN(const iceberg::Snapshot* then, snapshot_for(checkpoint, /*may_leave_files_out=*/false));
  if (then == nullptr) return "";
  std::string manifest_list = then->manifest_list;
  iceberg::TableChange change = iceberg::no_change(metadata_, lake().clock.now());
  change.tags[kRestoringTag] = then->id;
  TRY(change_metadata(change));
  return manifest_list;
}

Result<const iceberg::Snapshot*> QuarantineTable::snapshot_for(const Checkpoint& checkpoint, bool may_leave_files_out,
                                                               const iceberg::Snapshot* saved) const {
  const iceberg::Snapshot* then = quarantine_at(metadata_, checkpoint.commit);
  if (then != nullptr && is_surely_of(metadata_, *then, checkpoint)) return then;
  const std::int64_t wanted = checkpoint.totals.quarantined;
  if (wanted == 0) return nullptr;

  // That snapshot may have expired. Another one will do, if its files of that time have the right number of records.
  for (const iceberg::Snapshot* snapshot : {then, saved, metadata_.current_snapshot()}) {
    if (snapshot == nullptr) continue;
    TRY_ASSIGN(const auto entries, iceberg::live_entries(lake().store, snapshot));
    std::int64_t records = 0;
    bool has_later_records = false;
    for (const auto& entry : entries) {
      const auto [first, last] = iceberg::integer_bounds(entry.file, own_columns().commit).value_or(std::pair(0, 0));
      if (first > checkpoint.commit && may_leave_files_out) continue;
      has_later_records |= last > checkpoint.commit;
      if (entry.file.content == DataFile::Content::data) records += entry.file.records;
    }
    if (!has_later_records && (records == wanted || (records < wanted && was_thinned(metadata_)))) return snapshot;
  }
  return invalid(
      "{} has no snapshot left of commit {}, so there is no telling which records it had then; restore a savepoint "
      "with `freshet table restore`, or use `freshet reset`",
      name_.full(), checkpoint.commit);
}

}  // namespace freshet::coordinator
