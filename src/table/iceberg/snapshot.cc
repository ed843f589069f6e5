#include "table/iceberg/snapshot.h"

#include <algorithm>

#include "base/ids.h"
#include "base/text.h"
#include "storage/holding_store.h"
#include "table/iceberg/column_names.h"
#include "table/iceberg/literal.h"
#include "table/iceberg/name_mapping.h"
#include "table/iceberg/partitioning.h"

namespace freshet::table::iceberg {
namespace {

using Status = ManifestEntry::Status;

// Manifests of fewer files are merged once there are this many of one kind, so a commit's work stays bounded.
constexpr std::int64_t kFullManifestFiles = 1000;
constexpr std::size_t kMostSmallManifests = 16;

// A manifest's files are of one spec, and all data or all deletes.
using ManifestKind = std::pair<int, bool>;

struct Totals {
  std::int64_t data_files = 0;
  std::int64_t records = 0;
  std::int64_t delete_files = 0;
  std::int64_t position_deletes = 0;
  std::int64_t equality_deletes = 0;
  Bytes size = 0;

  void add(const DataFile& file) {
    const bool data = file.content == DataFile::Content::data;
    const bool by_position = file.content == DataFile::Content::position_deletes;
    (data ? data_files : delete_files) += 1;
    (data ? records : by_position ? position_deletes : equality_deletes) += file.records;
    size += file.size;
  }
};

// The specification's Appendix F.
Properties summarize(const Totals& added, const Totals& removed, const Snapshot* parent) {
  Properties summary;
  const auto report = [&](const char* total, const char* added_key, const char* removed_key,
                          std::int64_t Totals::* member) {
    if (added.*member > 0) summary[added_key] = std::to_string(added.*member);
    if (removed.*member > 0) summary[removed_key] = std::to_string(removed.*member);
    const auto before = parent == nullptr ? 0 : parse_number<std::int64_t>(property(parent->summary, total));
    if (before) summary[total] = std::to_string(*before + added.*member - removed.*member);
  };
  report("total-data-files", "added-data-files", "deleted-data-files", &Totals::data_files);
  report("total-records", "added-records", "deleted-records", &Totals::records);
  report("total-delete-files", "added-delete-files", "removed-delete-files", &Totals::delete_files);
  report("total-position-deletes", "added-position-deletes", "removed-position-deletes", &Totals::position_deletes);
  report("total-equality-deletes", "added-equality-deletes", "removed-equality-deletes", &Totals::equality_deletes);
  report("total-files-size", "added-files-size", "removed-files-size", &Totals::size);
  const bool only_adds_rows = removed.data_files + removed.delete_files + added.delete_files == 0;
  summary["operation"] = only_adds_rows ? "append" : added.data_files > 0 ? "overwrite" : "delete";
  return summary;
}

class SnapshotWriter {
 public:
  SnapshotWriter(storage::Store& store, const TableMetadata& table, const SnapshotPlan& plan, const Schema& named)
      : store_(store), table_(table), plan_(plan), named_(named) {
    const auto ancestors = table.ancestors_of(plan.parent ? plan.parent : table.current_snapshot_id);
    parent_ = ancestors.empty() ? nullptr : ancestors.front();
    snapshot_ = {.id = random_id(),
                 .parent_id = parent_ == nullptr ? std::nullopt : std::optional(parent_->id),
                 .sequence_number = table.last_sequence_number + 1,
                 .time = plan.time,
                 .schema_id = schema_id_for(table, table.exists() ? plan.schema : named)};
    snapshot_.manifest_list = text("{}/metadata/snap-{}-{}.avro", table.location, snapshot_.id, name_);
  }

  Result<Snapshot> write() {
    TRY(add_files());
    if (parent_ != nullptr) TRY(carry_over());
    if (removed_.data_files + removed_.delete_files != std::ssize(plan_.removed)) {
      return fail(Fault::conflict, "another writer replaced files that this commit was to replace");
    }
    TRY(write_manifest_list(store_, snapshot_, manifests_));
    TRY(store_.flush());
    snapshot_.summary = summarize(added_, removed_, parent_);
    for (const auto& [key, value] : plan_.summary) snapshot_.summary[key] = value;
    return snapshot_;
  }

 private:
  Result<void> add_manifest(int spec_id, const std::vector<ManifestEntry>& entries) {
    const PartitionSpec spec = spec_id == plan_.spec.id ? plan_.spec : table_.spec(spec_id);
    const std::string path = text("{}/metadata/{}-m{}.avro", table_.location, name_, manifests_.size());
    TRY_ASSIGN(manifests_.emplace_back(), write_manifest(store_, path, snapshot_, named_, spec,
                                                         partition_types(spec, plan_.schema, table_), entries));
    return {};
  }

  Result<void> add_files() {
    std::map<ManifestKind, std::vector<ManifestEntry>> kinds;
    for (const DataFile& file : plan_.added) {
      kinds[{file.spec_id, file.content != DataFile::Content::data}].push_back(
          {Status::added, snapshot_.id, snapshot_.sequence_number, snapshot_.sequence_number, file});
      added_.add(file);
    }
    for (const auto& [kind, entries] : kinds) TRY(add_manifest(kind.first, entries));
    return {};
  }

  Result<void> carry_over() {
    TRY_ASSIGN(auto inherited, read_manifest_list(store_, *parent_));
    std::map<ManifestKind, std::vector<ManifestFile>> small;
    for (ManifestFile& manifest : inherited) {
      const std::int64_t files = manifest.added.files + manifest.existing.files;
      if (files >= kFullManifestFiles) {
        TRY(carry_over({manifest}, /*merges=*/false));
      } else if (files > 0) {
        small[{manifest.spec_id, manifest.holds_deletes}].push_back(std::move(manifest));
      }
    }
    for (const auto& [kind, manifests] : small) TRY(carry_over(manifests, manifests.size() >= kMostSmallManifests));
    return {};
  }

  // The manifests that list a file to remove become one, and with `merges` all do. The others stay as they are.
  Result<void> carry_over(const std::vector<ManifestFile>& manifests, bool merges) {
    merges |= plan_.renews_manifests;
    if (!merges && std::ssize(plan_.removed) == removed_.data_files + removed_.delete_files) {
      manifests_.append_range(manifests);
      return {};
    }
    std::vector<ManifestEntry> merged;
    TRY(read_manifests(store_, manifests, [&](const ManifestFile& manifest, std::vector<ManifestEntry> entries) {
      if (mark_removed(entries) || merges) {
        merged.append_range(entries);
      } else {
        manifests_.push_back(manifest);
      }
    }));
    return merged.empty() ? Result<void>() : add_manifest(manifests.front().spec_id, merged);
  }

  // Turns an earlier snapshot's entries into this one's, and says whether it removes any.
  bool mark_removed(std::vector<ManifestEntry>& entries) {
    std::erase_if(entries, [](const ManifestEntry& entry) { return entry.status == Status::deleted; });
    for (ManifestEntry& entry : entries) {
      entry.status = Status::existing;
      if (!plan_.removed.contains(entry.file.path)) continue;
      entry.status = Status::deleted;
      entry.snapshot_id = snapshot_.id;
      removed_.add(entry.file);
    }
    return std::ranges::contains(entries, Status::deleted, &ManifestEntry::status);
  }

  storage::HoldingStore store_;
  const TableMetadata& table_;
  const SnapshotPlan& plan_;
  const Schema& named_;  // The plan's schema, under its names in the metadata.
  std::string name_ = random_uuid();
  const Snapshot* parent_ = nullptr;
  Snapshot snapshot_;
  std::vector<ManifestFile> manifests_;
  Totals added_;
  Totals removed_;
};

std::optional<SortOrder> next_sort_order(const TableMetadata& table, const SnapshotPlan& plan) {
  if (!plan.sort_by.empty()) return sort_order_for(plan.sort_by, plan.schema, table);
  // Readers refuse a default order by a column that is gone.
  const auto current = std::ranges::find(table.sort_orders, table.sort_order_id, &SortOrder::id);
  const auto is_gone = [&](int id) { return find_path(plan.schema, id).empty(); };
  if (current != table.sort_orders.end() && std::ranges::any_of(current->field_ids, is_gone)) return SortOrder{};
  return std::nullopt;
}

// The plan's properties, and those that describe its new columns.
Properties next_properties(const TableMetadata& table, const SnapshotPlan& plan, const Schema& named) {
  Properties properties = plan.properties;
  if (table.exists() && plan.schema == table.schema) return properties;
  properties.merge(own_name_records(plan.schema, named));
  // Like Java, this leaves a mapping that cannot be parsed as it is.
  if (auto mapping = parse_name_mapping(property(table.properties, kNameMappingKey))) {
    extend_name_mapping(*mapping, named, table.last_column_id);
    properties[kNameMappingKey] = name_mapping_json(*mapping);
  }
  return properties;
}

}  // namespace

Result<std::vector<ManifestEntry>> live_entries(storage::Store& store, const Snapshot* snapshot) {
  std::vector<ManifestEntry> live;
  if (snapshot == nullptr) return live;
  TRY_ASSIGN(const auto manifests, read_manifest_list(store, *snapshot));
  TRY(read_manifests(store, manifests, [&](const ManifestFile& /*manifest*/, std::vector<ManifestEntry> entries) {
    for (ManifestEntry& entry : entries) {
      if (entry.status != Status::deleted) live.push_back(std::move(entry));
    }
  }));
  return live;
}

Result<std::optional<std::vector<DataFile>>> appended_since(storage::Store& store, const TableMetadata& table,
                                                            std::int64_t snapshot_id) {
  const auto line = table.ancestors();
  const auto then = std::ranges::find(line, snapshot_id, &Snapshot::id);
  const auto appends = [](const Snapshot* snapshot) { return property(snapshot->summary, "operation") == "append"; };
  if (then == line.end() || !std::all_of(line.begin(), then, appends)) return std::nullopt;
  std::vector<DataFile> files;
  TRY_ASSIGN(auto manifests, read_manifest_list(store, *line.front()));
  const std::int64_t known = (*then)->sequence_number;
  std::erase_if(manifests, [&](const ManifestFile& manifest) { return manifest.sequence_number <= known; });
  TRY(read_manifests(store, manifests, [&](const ManifestFile& /*manifest*/, std::vector<ManifestEntry> entries) {
    for (ManifestEntry& entry : entries) {
      if (entry.status != Status::deleted && entry.sequence_number > known) files.push_back(std::move(entry.file));
    }
  }));
  if (std::ranges::any_of(files, [](const DataFile& file) { return file.format != "PARQUET"; })) return std::nullopt;
  return files;
}

std::optional<std::pair<std::int64_t, std::int64_t>> integer_bounds(const DataFile& file, int field_id) {
  if (!file.lower_bounds.contains(field_id) || !file.upper_bounds.contains(field_id)) return std::nullopt;
  return std::pair(integer_of(file.lower_bounds.at(field_id)), integer_of(file.upper_bounds.at(field_id)));
}

std::int64_t total(const TableMetadata& table, const std::string& key) {
  const Snapshot* snapshot = table.current_snapshot();
  return snapshot == nullptr ? 0 : parse_number<std::int64_t>(property(snapshot->summary, key)).value_or(0);
}

Result<TableChange> prepare_change(storage::Store& store, const TableMetadata& table, const SnapshotPlan& plan) {
  TRY(check_format_version(table.format_version));
  if (plan.parent && *plan.parent >= 0 && !table.snapshots.contains(*plan.parent))
    return fail(Fault::conflict, "the snapshot {} has expired meanwhile, so choose a later one", *plan.parent);
  const Schema named = with_iceberg_names(plan.schema, table, plan.spec);
  TRY_ASSIGN(const Snapshot snapshot, SnapshotWriter(store, table, plan, named).write());
  return TableChange{plan.time,
                     named,
                     snapshot.schema_id,
                     plan.spec,
                     snapshot,
                     next_properties(table, plan, named),
                     next_sort_order(table, plan)};
}

}  // namespace freshet::table::iceberg
