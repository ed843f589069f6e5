#include "worker/upsert/merge.h"

#include <algorithm>

#include "codec/cdc/position.h"
#include "table/layout.h"
#include "table/rows/sort_keys.h"
#include "worker/aggregate/state_files.h"
#include "worker/changes/change_set_writer.h"
#include "worker/upsert/change_reader.h"
#include "worker/upsert/deleted_keys.h"
#include "worker/upsert/merged_files.h"
#include "worker/upsert/patches.h"

namespace freshet::worker {
namespace {

// What the table knows of a key.
struct Stored {
  std::string order;  // The greatest, of its rows and its deletes.
  RowPlace row;
};

// A part of the commit's keys, each with its changes and what is stored.
struct Part {
  HashRange range;
  std::vector<HashedKey> keys;
  std::vector<std::size_t> starts;  // Of each key's changes, and then their end.
  std::vector<Stored> stored;
  std::multimap<std::size_t, RowPlace> further_rows;  // Another engine may have added rows with a key that is taken.
};

// Which records keep a row, and which have lost one.
class RecordTally {
 public:
  void note(const Change& change, bool kept) {
    (kept ? kept_ : lost_)[change.record >> kShift].add(change.record & kMask);
  }

  [[nodiscard]] std::int64_t left_without_rows() {
    std::int64_t count = 0;
    for (const auto& [block, lost] : lost_) {
      lost.for_each([&, &kept = kept_[block]](std::int64_t record) { count += kept.contains(record) ? 0 : 1; });
    }
    return count;
  }

 private:
  static constexpr int kShift = 32;
  static constexpr std::int64_t kMask = (std::int64_t{1} << kShift) - 1;

  std::map<std::int64_t, table::RowSet> kept_;
  std::map<std::int64_t, table::RowSet> lost_;
};

class Merge {
 public:
  Merge(const MergeRequest& request, storage::Store& store, const std::function<bool()>& goes_on)
      : request_(request),
        store_(store),
        goes_on_(goes_on),
        deduplicates_(request.merging.rule == Merging::Rule::deduplicate),
        cache_(store, request.merging, request.table),
        deleted_(store, cache_, request),
        files_(store, request),
        writer_(store, request.table, request.file_size),
        removed_(store, table::side_file_path(request.table.side_folder, new_key_file_name("removed"))) {
    result_.state = request.state;
    if (request.change_set)
      change_set_.emplace(store, request.table, request.merging.key, *request.change_set, request.merging.cache_folder,
                          goes_on);
  }

  Result<MergeResult> run() {
    using enum MergeRequest::Step;
    if (request_.step != take_out) TRY(find_rows());
    if (request_.step == find) {
      result_.rows = files_.removed_rows();
    } else {
      for (const RemovedRows& rows : request_.found) files_.remove(rows);
      TRY(files_.settle(writer_, result_));
    }
    TRY_ASSIGN(const auto rewritten, writer_.finish());
    result_.files.append_range(rewritten);
    if (change_set_) TRY(write_change_set(*change_set_, rewritten));
    return std::move(result_);
  }

 private:
  // The commit's rows are in the shards' files, unless the merge has written them again.
  Result<void> write_change_set(ChangeSetWriter& set, const std::vector<DataFile>& rewritten) {
    constexpr auto kOwnRows = ChangeSetWriter::Rows::of_this_commit;
    const auto files = static_cast<std::int32_t>(files_.data_files().size());
    for (auto file = static_cast<std::int32_t>(request_.stored.size()); file < files; ++file) {
      if (!result_.removed.contains(files_.data_of(file).path))
        TRY(set.came(files_.data_of(file), files_.removed_from(file), kOwnRows));
    }
    for (const DataFile& file : rewritten) TRY(set.came(file, {}, kOwnRows));
    TRY_ASSIGN(result_.change_set, set.finish());
    return {};
  }

  Result<void> find_rows() {
    TRY(build_missing_indexes());
    TRY(apply_truncate());
    TRY_ASSIGN(const auto changes,
               ChangeReader::open(store_, request_.shards, static_cast<std::int32_t>(request_.stored.size())));
    const std::uint64_t own_parts = (changes.parts() + request_.shares - 1) / request_.shares;
    for (std::uint64_t part = 0; part < own_parts; ++part)
      TRY(merge_part(changes, {(request_.share * own_parts) + part, request_.shares * own_parts}));
    const std::int64_t repeats = records_.left_without_rows();
    result_.counts += {.written = -repeats, .filtered = repeats};
    TRY_ASSIGN(result_.state.deleted, deleted_.finish());
    if (removed_.entries() > 0) {
      TRY(removed_.finish());
      result_.removed_keys = storage::file_name(removed_.path());
    }
    if (request_.share == 0) trim_cache();
    return {};
  }

  // Workers on one machine share their cache, so each share begins with other files.
  Result<void> build_missing_indexes() {
    std::vector<std::int32_t> missing;
    for (std::int32_t file = 0; file < std::ssize(request_.stored); ++file) {
      if (!cache_.has_index_of(request_.stored[file].data)) missing.push_back(file);
    }
    std::ranges::rotate(missing, missing.begin() + (std::ssize(missing) * request_.share / request_.shares));
    storage::Prefetcher ahead(store_);
    for (const std::int32_t file : missing) ahead.add(request_.stored[file].data.path, request_.stored[file].data.size);
    for (const std::int32_t file : missing) {
      ahead.reach(request_.stored[file].data.path);
      TRY(index_of(file));
    }
    return {};
  }

  Result<KeyFile> index_of(std::int32_t file) {
    if (!goes_on_()) return cancelled();
    return cache_.index_of(request_.stored[file].data);
  }

  // A truncate removes the rows from before it in the database's log, whichever partition of the topic they are in.
  Result<void> apply_truncate() {
    std::string& position = result_.state.truncated_at;
    for (const ShardChanges& shard : request_.shards)
      position = std::max(position, shard.truncated_at, codec::cdc::precedes);
    if (deduplicates_) oldest_ = table::sort_key_of(request_.stream_time - request_.merging.remember);
    if (!position.empty()) oldest_ = table::sort_key_of(position);
    if (position == request_.state.truncated_at) return {};
    for (std::int32_t file = 0; file < std::ssize(request_.stored); ++file) {
      TRY_ASSIGN(const KeyFile index, index_of(file));
      const auto remove_if_older = [&](const KeyEntry& entry) -> Result<void> {
        TRY_ASSIGN(const bool live, files_.was_live({file, entry.number}));
        if (!live || !precedes(entry.order, oldest_)) return {};
        TRY(remove_stored(entry.key, {file, entry.number}));
        return list_removed(entry.key);
      };
      TRY(index.scan({}, remove_if_older));
    }
    truncates_ = true;
    return {};
  }

  Result<void> merge_part(const ChangeReader& reader, HashRange range) {
    TRY_ASSIGN(const ChangeList list, reader.read(range, [this](std::vector<Change>& changes) { thin(changes); }));
    const std::vector<Change>& changes = list.changes;
    Part part{range};
    for (std::size_t index = 0; index < changes.size(); ++index) {
      if (index > 0 && changes[index].key == part.keys.back()) continue;
      part.keys.push_back(changes[index].key);
      part.starts.push_back(index);
    }
    part.starts.push_back(changes.size());
    TRY(look_up(part));
    for (std::size_t key = 0; key < part.keys.size(); ++key) {
      const auto own = std::span(changes).subspan(part.starts[key], part.starts[key + 1] - part.starts[key]);
      if (deduplicates_) {
        keep_first(own, part.stored[key]);
        continue;
      }
      TRY_ASSIGN(const bool replaced, keep_greatest(own, part.stored[key]));
      if (!replaced) continue;
      if (part.stored[key].row.exists()) TRY(remove_stored(part.keys[key].key, part.stored[key].row));
      for (auto [row, end] = part.further_rows.equal_range(key); row != end; ++row)
        TRY(remove_stored(part.keys[key].key, row->second));
    }
    return write_patched(store_, request_.table.schema, files_.data_files(), std::exchange(patches_, {}), writer_);
  }

  [[nodiscard]] bool is_older(std::string_view order, std::string_view earlier) const {
    return request_.merging.has_events ? codec::cdc::is_repeat(order, earlier) : order < earlier;
  }

  [[nodiscard]] bool precedes(std::string_view one, std::string_view other) const {
    return request_.merging.has_events ? codec::cdc::precedes(one, other) : one < other;
  }

  // A key that changes millions of times would fill the memory. This takes out each change that its neighbour makes
  // void, whatever is stored.
  void thin(std::vector<Change>& changes) {
    std::size_t count = 0;
    for (const Change& change : changes) {
      Change* before = count > 0 && changes[count - 1].key == change.key ? &changes[count - 1] : nullptr;
      const bool plain = before != nullptr && change.kind != ChangeKind::tombstone && change.unchanged.empty();
      if (before != nullptr && deduplicates_) {
        records_.note(change, /*kept=*/false);
        remove_new(change.place);
      } else if (plain && change.order >= before->order &&
                 (!change.order.empty() || request_.merging.order_by.empty())) {
        remove_new(std::exchange(*before, change).place);
      } else if (plain && change.kind == ChangeKind::upsert && is_older(change.order, before->order)) {
        ++result_.counts.stale;
        remove_new(change.place);
      } else {
        changes[count++] = change;
      }
    }
    changes.resize(count);
  }

  Result<void> look_up(Part& part) {
    if (part.keys.empty()) return {};
    part.stored.resize(part.keys.size());
    const auto note_order = [&](std::size_t key, const KeyEntry& entry) -> Result<void> {
      if (precedes(part.stored[key].order, entry.order)) part.stored[key].order = entry.order;
      return {};
    };
    for (std::int32_t file = 0; file < std::ssize(request_.stored); ++file) {
      TRY_ASSIGN(const KeyFile index, index_of(file));
      TRY(index.find(part.keys, part.range, [&](std::size_t key, const KeyEntry& entry) -> Result<void> {
        const RowPlace place{file, entry.number};
        TRY_ASSIGN(const bool live, files_.was_live(place));
        if (!live || ((deduplicates_ || truncates_) && precedes(entry.order, oldest_))) return {};
        const RowPlace other = std::exchange(part.stored[key].row, place);
        if (other.exists()) part.further_rows.emplace(key, other);
        return note_order(key, entry);
      }));
    }
    return deleted_.find(part.keys, part.range, note_order);
  }

  void keep_first(std::span<const Change> changes, const Stored& stored) {
    for (const Change& change : changes) {
      const bool kept = !stored.row.exists() && &change == changes.data();
      records_.note(change, kept);
      if (!kept) remove_new(change.place);
    }
  }

  // Plays a key's changes in source order, and says whether any of them applied.
  Result<bool> keep_greatest(std::span<const Change> changes, const Stored& stored) {
    std::string_view order = stored.order;
    Patch current{stored.row};
    const Change* last = nullptr;
    for (const Change& change : changes) {
      if (change.kind == ChangeKind::tombstone && &change != changes.data() && removes((&change - 1)->kind)) continue;
      const bool in_source_order = change.order.empty() && change.kind != ChangeKind::upsert;
      if ((request_.merging.keeps_stored && stored.row.exists()) ||
          (!in_source_order && (precedes(change.order, oldest_) || is_older(change.order, order)))) {
        ++result_.counts.stale;
        remove_new(change.place);
        continue;
      }
      if (last != nullptr) remove_new(last->place);
      if (!in_source_order) order = change.order;
      current = patch_after(current, change);
      last = &change;
    }
    if (last == nullptr) return false;
    // The target and the readers may have a row that retention has taken out of the table.
    if (removes(last->kind) && (stored.row.exists() || request_.target_may_have_more)) TRY(list_removed(last->key.key));
    if (removes(last->kind) && !stored.row.exists() && request_.target_may_have_more && change_set_)
      TRY(change_set_->went_without_row(last->key.key));
    if (removes(last->kind) && !order.empty() && !request_.merging.from_database)
      TRY(deleted_.add(last->key.key, order));
    if (!current.donors.empty()) {
      files_.remove(current.row);
      patches_.push_back(std::move(current));
    }
    return true;
  }

  // Where the values of a key's row are after a change.
  Patch patch_after(const Patch& before, const Change& change) {
    Patch after{change.place};
    if (change.unchanged.empty()) return after;
    for (const int column : columns_in(change.unchanged)) {
      if (before.row.exists()) {
        after.donors[column] = before.donors.contains(column) ? before.donors.at(column) : before.row;
      } else {
        result_.warnings.insert(
            text("a change left out '{}' as unchanged, but the table has no row to take it from, so it is null; "
                 "with REPLICA IDENTITY FULL the database always sends it",
                 request_.table.schema[column].name));
      }
    }
    return after;
  }

  Result<void> list_removed(std::string_view key) {
    return request_.lists_removed ? removed_.add({key}) : Result<void>();
  }

  Result<void> remove_stored(std::string_view key, RowPlace place) {
    files_.remove(place);
    ++result_.counts.removed;
    return change_set_ ? change_set_->went(key, files_.data_of(place.file), place.position) : Result<void>();
  }

  void remove_new(RowPlace place) {
    if (!place.exists()) return;
    files_.remove(place);
    --result_.counts.rows;
  }

  void trim_cache() {
    std::vector<std::string> paths;
    for (const DataFile* file : files_.data_files()) paths.push_back(file->path);
    for (const DeletedKeys& segment : result_.state.deleted)
      paths.push_back(table::side_file_path(request_.table.side_folder, segment.name));
    cache_.keep_only(paths);
  }

  const MergeRequest& request_;
  storage::Store& store_;
  const std::function<bool()>& goes_on_;
  bool deduplicates_;
  bool truncates_ = false;
  std::string oldest_;  // The least order that counts: the last truncate, or the start of `within`.
  KeyCache cache_;
  DeletedKeyStore deleted_;
  MergedFiles files_;
  table::TableWriter writer_;
  KeyFileWriter removed_;
  std::optional<ChangeSetWriter> change_set_;
  RecordTally records_;
  std::vector<Patch> patches_;
  MergeResult result_;
};

}  // namespace

Result<MergeResult> run_merge(const MergeRequest& request, storage::Store& store,
                              const std::function<bool()>& goes_on) {
  return Merge(request, store, goes_on).run();
}

}  // namespace freshet::worker
