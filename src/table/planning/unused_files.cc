// Finds and deletes the files that a table no longer needs: those of expired snapshots, and orphans.
#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <ranges>

#include "base/damage.h"
#include "base/ids.h"
#include "base/text.h"
#include "model/stored/checkpoint.h"
#include "model/stored/stored.h"
#include "storage/prefetcher.h"
#include "table/iceberg/manifest.h"
#include "table/layout.h"
#include "table/planning/expiry.h"

namespace freshet::table {
namespace {

using iceberg::Snapshot;
using iceberg::TableMetadata;

// Starts the name of a side file that lists files whose deletion waits for readers to finish.
constexpr std::string_view kWaitingPrefix = "expired-";

// The paths of the files that snapshots lead to, by file name. Engines spell one place differently (file:/a, s3a://b),
// so files are told apart by their names alone, which are unique.
struct ReachableFiles {
  std::map<std::string, std::string> metadata;
  std::map<std::string, std::string> rows;

  // Adds the files of all the table's snapshots, except those in `known`. Manifests that `known` has are not read.
  Result<void> add(storage::Store& store, const TableMetadata& table, const ReachableFiles& known) {
    constexpr Bytes kUsualListSize = 32 * kKiB;
    storage::Prefetcher ahead(store);
    std::vector<const Snapshot*> snapshots;
    for (const auto& [id, snapshot] : table.snapshots) {
      if (!add_metadata(snapshot.manifest_list, known)) continue;
      snapshots.push_back(&snapshot);
      ahead.add(snapshot.manifest_list, kUsualListSize);
    }
    std::vector<iceberg::ManifestFile> manifests;
    for (const Snapshot* snapshot : snapshots) {
      ahead.reach(snapshot->manifest_list);
      TRY_ASSIGN(auto listed, iceberg::read_manifest_list(store, *snapshot));
      for (iceberg::ManifestFile& manifest : listed) {
        if (add_metadata(manifest.path, known)) manifests.push_back(std::move(manifest));
      }
    }
    return iceberg::read_manifests(store, manifests, [&](const auto& /*manifest*/, const auto& entries) {
      for (const iceberg::ManifestEntry& entry : entries) {
        std::string name = storage::file_name(entry.file.path);
        if (entry.status != iceberg::ManifestEntry::Status::deleted && !known.rows.contains(name))
          rows.emplace(std::move(name), entry.file.path);
      }
    });
  }

  bool add_metadata(const std::string& path, const ReachableFiles& known) {
    return !known.metadata.contains(storage::file_name(path)) &&
           metadata.emplace(storage::file_name(path), path).second;
  }
};

Result<ReachableFiles> reachable_files(storage::Store& store, const TableMetadata& table) {
  ReachableFiles reach;
  TRY(reach.add(store, table, {}));
  return reach;
}

// The files that `before` needs and `after` does not.
Result<ReachableFiles> files_only_in(storage::Store& store, const TableMetadata& before, const TableMetadata& after) {
  TRY_ASSIGN(const ReachableFiles kept, reachable_files(store, after));
  ReachableFiles unused;
  TRY(unused.add(store, before, kept));
  return unused;
}

// A side file lives as long as a checkpoint names it, whatever it is for.
bool mentions_file(const TableMetadata& table, const std::string& path) {
  const std::string name = storage::file_name(path);
  return memmem(table.document.data(), table.document.size(), name.data(), name.size()) != nullptr;
}

Result<std::vector<storage::ObjectInfo>> side_files(storage::Store& store, const TableMetadata& table) {
  return store.list(side_folder_of(table), storage::list_all);
}

// For a list of waiting files, the time from which they may be deleted. Nothing for any other side file.
std::optional<Time> due_time(const std::string& path) {
  const std::string name = storage::file_name(path);
  if (!name.starts_with(kWaitingPrefix)) return std::nullopt;
  return parse_number<std::int64_t>(split(name, '-')[1]).transform([](std::int64_t millis) {
    return Time(Duration(millis));
  });
}

Result<std::vector<std::string>> read_waiting(storage::Store& store, const std::string& path) {
  TRY_ASSIGN(const std::string stored, store.get(path));
  auto paths = from_stored<std::vector<std::string>>(stored);
  // A damaged list might name a live file. The files that it should name are left to orphan removal.
  if (!paths && is_damage(paths.error())) return std::vector<std::string>{};
  return within(path, std::move(paths));
}

// The last time at which one of the snapshots that are gone was the current one.
Time last_current(const TableMetadata& before, const TableMetadata& after, Time now) {
  Time replaced = now;
  for (const iceberg::LogEntry& entry : before.history | std::views::reverse) {
    if (!after.snapshots.contains(entry.snapshot_id)) return replaced;
    replaced = entry.time;
  }
  return now;
}

// The folders that Freshet writes, and the one that it has other engines write. `inside` begins with a slash.
bool is_swept_folder(std::string_view inside) {
  return std::ranges::any_of(std::array{"/data/", "/deletes/", "/other/", "/metadata/", "/_freshet/"},
                             [&](std::string_view folder) {
                               return inside.starts_with(folder) || inside == folder.substr(0, folder.size() - 1);
                             });
}

// Other tools keep files of their own beside a table's, such as statistics and checksums.
bool is_swept_kind(std::string_view path) {
  return std::ranges::any_of(std::array{".parquet", ".avro", ".json", ".keys", ".tmp"},
                             [&](std::string_view end) { return path.ends_with(end); });
}

}  // namespace

Result<std::int64_t> delete_expired_files(storage::Store& store, const TableMetadata& before,
                                          const TableMetadata& after, Duration grace, Time now) {
  TRY_ASSIGN(const ReachableFiles unused, files_only_in(store, before, after));
  // A file outside the table's folder was only lent to it.
  const auto own = [folder =
                        storage::local_path(after.location) + "/"](const std::map<std::string, std::string>& files) {
    std::vector<std::string> paths;
    for (const auto& [name, path] : files) {
      if (storage::local_path(path).starts_with(folder)) paths.push_back(path);
    }
    return paths;
  };
  std::vector<std::string> paths = own(unused.metadata);
  if (const Time due = last_current(before, after, now) + grace; due <= now) {
    paths.append_range(own(unused.rows));
  } else if (!unused.rows.empty()) {
    const std::string name = text("{}{}-{}.json", kWaitingPrefix, due.time_since_epoch().count(), random_uuid());
    TRY(store.put(side_file_path(side_folder_of(after), name), to_stored(own(unused.rows))));
  }
  TRY_ASSIGN(const auto objects, side_files(store, after));
  for (const storage::ObjectInfo& object : objects) {
    if (is_swept_kind(object.path) && !mentions_file(after, object.path) && mentions_file(before, object.path))
      paths.push_back(object.path);
  }
  store.discard_all(paths);
  return std::ssize(paths);
}

Result<std::vector<std::string>> expired_row_files(storage::Store& store, const TableMetadata& before,
                                                   const TableMetadata& after) {
  TRY_ASSIGN(const ReachableFiles unused, files_only_in(store, before, after));
  return std::vector<std::string>(std::from_range, unused.rows | std::views::values);
}

Result<std::int64_t> delete_waiting_files(storage::Store& store, const TableMetadata& table, Time now) {
  TRY_ASSIGN(auto objects, side_files(store, table));
  std::erase_if(objects,
                [&](const storage::ObjectInfo& object) { return due_time(object.path).value_or(Time::max()) > now; });
  storage::Prefetcher ahead(store);
  for (const storage::ObjectInfo& list : objects) ahead.add(list.path, list.size);
  std::vector<std::string> lists;
  std::vector<std::string> listed;
  for (const storage::ObjectInfo& list : objects) {
    ahead.reach(list.path);
    TRY_ASSIGN(const auto paths, read_waiting(store, list.path));
    lists.push_back(list.path);
    listed.append_range(paths);
  }
  store.discard_all(listed);
  store.discard_all(lists);
  return std::ssize(listed);
}

Result<std::vector<std::string>> find_orphans(storage::Store& store, const TableMetadata& table, Time older_than) {
  const std::string root = storage::local_path(table.location);
  TRY_ASSIGN(auto objects,
             store.list(root, [&](std::string_view path) { return is_swept_folder(path.substr(root.size())); }));
  // Once the side files have moved out, those that are left inside are only copies.
  const bool has_moved = table.properties.contains(kSideFolderKey);
  const auto is_copy = [&](const std::string& path) { return has_moved && path_within(inner_side_folder(root), path); };
  if (has_moved) {
    TRY_ASSIGN(const auto outside, side_files(store, table));
    objects.append_range(outside);
  }
  std::set<std::string> waiting;
  for (const storage::ObjectInfo& object : objects) {
    if (!due_time(object.path) || is_copy(object.path)) continue;
    TRY_ASSIGN(const auto paths, read_waiting(store, object.path));
    waiting.insert_range(paths | std::views::transform(storage::file_name));
    waiting.insert(storage::file_name(object.path));
  }
  std::erase_if(objects, [&](const storage::ObjectInfo& object) {
    return !is_swept_kind(object.path) || object.modified() >= older_than;
  });
  TRY_ASSIGN(const ReachableFiles kept, objects.empty() ? ReachableFiles{} : reachable_files(store, table));
  std::vector<std::string> orphans;
  for (const storage::ObjectInfo& object : objects) {
    const std::string name = storage::file_name(object.path);
    if (is_copy(object.path)) {
      orphans.push_back(object.path);
      continue;
    }
    if (kept.rows.contains(name) || kept.metadata.contains(name) || waiting.contains(name)) continue;
    if (name != storage::file_name(table.metadata_location) && !mentions_file(table, object.path))
      orphans.push_back(object.path);
  }
  return orphans;
}

}  // namespace freshet::table
