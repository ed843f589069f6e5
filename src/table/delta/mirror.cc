#include "table/mirror.h"
#include <xxhash.h>
#include <algorithm>
#include <bit>
#include "storage/prefetcher.h"
#include "table/deletes/position_deletes.h"
#include "table/delta/log.h"
#include "table/delta/schema.h"
#include "table/iceberg/foreign_types.h"
#include "table/iceberg/snapshot.h"
#include "table/layout.h"
#include "table/live_files.h"
#include "table/name_check.h"

namespace freshet::table {

namespace delta {
namespace {

constexpr std::int64_t kCommitsPerCheckpoint = 10;
// A checkpoint lists every file, so a large table gets them less often.
constexpr std::int64_t kCheckpointedFilesPerCommit = 100;

using FilesByPath = std::map<std::string, LiveFile>;

std::int64_t commits_between_checkpoints(std::int64_t files) {
  const std::int64_t factor = 1 + (files / (kCommitsPerCheckpoint * kCheckpointedFilesPerCommit));
  return kCommitsPerCheckpoint * static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(factor));
}

std::string fingerprint(const std::vector<DataFile>& deletes) {
  XXH64_hash_t sum = 0;
  for (const DataFile& file : deletes) sum += XXH64(file.path.data(), file.path.size(), 0);
  return deletes.empty() ? "" : text("{:016x}", sum);
}

// Whether nothing but compaction has come since that snapshot, so that readers of changes may pass over it.
bool keeps_rows(const iceberg::TableMetadata& table, std::int64_t shown) {
  const iceberg::Snapshot* current = table.current_snapshot();
  return current != nullptr && current->parent_id == shown &&
         iceberg::property(current->summary, "operation") == "replace";
}

class DeltaMirror final : public Mirror {
 public:
  Result<std::vector<LiveFile>> catch_up(const MirrorJob& job) override {
    auto unfit = attempt(job);
    // The version that is in the way may be this writer's own, if the store's answer was lost.
    if (!unfit && unfit.error().fault == Fault::conflict) unfit = attempt(job);
    return unfit;
  }

 private:
  Result<std::vector<LiveFile>> attempt(const MirrorJob& job) {
    auto unfit = advance(job, Log(job.store, job.table.location));
    if (!unfit || !unfit->empty()) *this = {};
    return unfit;
  }

  Result<std::vector<LiveFile>> advance(const MirrorJob& job, const Log& log) {
    TRY(load(job, log));
    const bool checks_all = names_.follow(job.table);
    std::optional<std::vector<DataFile>> appended;
    if (!checks_all) {
      TRY_ASSIGN(appended, iceberg::appended_since(job.store, job.table, state_.header.snapshot_id));
    }
    TRY_ASSIGN(LiveFiles live, live_files(job.store, appended ? nullptr : job.table.current_snapshot()));
    if (appended) {
      for (DataFile& file : *appended) live.files.push_back({std::move(file)});
    }

    FilesByPath wanted;
    std::vector<LiveFile> unfit;
    for (LiveFile& file : live.files) {
      // Some of Delta's readers cannot follow an absolute path.
      const auto path = path_within(job.table.location, file.data.path);
      TRY_ASSIGN(const bool passes, names_.passes(job.store, file.data));
      (path && passes ? wanted[*path] : unfit.emplace_back()) = std::move(file);
    }
    if (unfit.empty()) TRY(commit(job, log, wanted, /*keeps_others=*/appended.has_value()));
    return unfit;
  }

  // Another engine's orphan removal may have deleted any of the mirror's files. The log then starts again at version 0.
  Result<void> load(const MirrorJob& job, const Log& log) {
    TRY_ASSIGN(const Survey survey, log.survey());
    bool is_broken = survey.has_gaps;
    if (survey != expected_) {
      TRY_ASSIGN(state_, log.read(survey));
      TRY_ASSIGN(const bool dangles, log.has_dangling_pointer(survey));
      is_broken |= dangles;
      expected_ = survey;
    }
    // Only some commits have the table's id, but each of Freshet's has Iceberg's sequence number.
    const Header& header = state_.header;
    const bool is_own = header.table_id.empty() ? survey.has_gaps && header.last_sequence_number >= 0
                                                : header.table_id == job.table.uuid;
    if (state_.version >= 0 && !is_own) return invalid("{} is another table's; move it away", log.folder());
    if (header.last_sequence_number > job.table.last_sequence_number) return mirror_is_ahead(log.folder());
    TRY_ASSIGN(is_broken, is_broken ? true : log.lacks_vectors_of(state_));
    if (!is_broken) return {};
    state_ = {};
    expected_ = {};
    return log.erase();
  }

  Result<void> commit(const MirrorJob& job, const Log& log, const FilesByPath& wanted, bool keeps_others) {
    const iceberg::TableMetadata& table = job.table;
    // Delta has no such types, and some of its readers fail on a column that is stored as one.
    const Schema shown = iceberg::without_foreign_types(table.schema);
    Header header{table.uuid, schema_string(shown), state_.header.features, table.last_sequence_number,
                  table.current_snapshot_id.value_or(-1)};
    if (header.snapshot_id == state_.header.snapshot_id && header.schema == state_.header.schema) return {};

    const bool changes_data = !keeps_rows(table, state_.header.snapshot_id);
    std::vector<std::string> actions{commit_info(job.now)};
    if (!keeps_others) {
      for (const auto& [path, file] : state_.files) {
        if (!wanted.contains(path) || fingerprint(wanted.at(path).deletes) != file.deletes)
          actions.push_back(remove_action(path, file, job.now, changes_data));
      }
    }
    const auto is_shown = [&](const std::string& path, const LiveFile& live) {
      return state_.files.contains(path) && state_.files.at(path).deletes == fingerprint(live.deletes);
    };
    storage::Prefetcher ahead(job.store);
    for (const auto& [path, live] : wanted) {
      if (!is_shown(path, live)) ahead.add_deletes(live);
    }
    VectorFile vectors;
    for (const auto& [path, live] : wanted) {
      if (is_shown(path, live)) continue;
      File file{.size = live.data.size, .added = job.now, .deletes = fingerprint(live.deletes)};
      if (!live.deletes.empty()) {
        ahead.reach(live);
        TRY_ASSIGN(const RowSet deleted, read_deletes(job.store, live.data, live.deletes));
        file.vector = vectors.add(deleted);
        header.features.insert(kVectorFeature);
      }
      actions.push_back(add_action(path, file, statistics(shown, live.data, file.vector.has_value()), changes_data));
    }
    if (has_zoneless_timestamp(shown)) header.features.insert(kZonelessFeature);
    actions.insert_range(actions.begin() + 1, header_actions(state_.header, header));

    if (!vectors.empty()) TRY(job.store.put(text("{}/{}", table.location, vectors.path()), vectors.bytes()));
    TRY(log.commit(++state_.version, actions));
    expected_.version = state_.version;
    for (const std::string& action : actions) TRY(state_.apply(action));
    const std::int64_t interval = commits_between_checkpoints(std::ssize(state_.files));
    return state_.version > 0 && state_.version % interval == 0 ? checkpoint(job, log, shown) : Result<void>();
  }

  // Statistics are too large to hold between commits, so they come from the manifests again.
  Result<void> checkpoint(const MirrorJob& job, const Log& log, const Schema& columns) {
    std::vector<std::string> actions = header_actions({}, state_.header);
    TRY_ASSIGN(const LiveFiles live, live_files(job.store, job.table.current_snapshot()));
    for (const auto& [data, deletes] : live.files) {
      const auto shown = state_.files.find(path_within(job.table.location, data.path).value_or(""));
      if (shown == state_.files.end())
        return invalid("it lacks {}; delete {} to have it made again", data.path, log.folder());
      actions.push_back(add_action(shown->first, shown->second, statistics(columns, data, !deletes.empty()), false));
    }
    TRY(log.checkpoint(state_.version, std::move(actions)));
    expected_.checkpoint = state_.version;
    expected_.has_pointer = true;
    if (job.now < next_cleaning_) return {};
    next_cleaning_ = job.now + (job.reader_grace / 4);
    return log.clean(job.now - job.reader_grace);
  }

  State state_;
  Survey expected_;  // What the log holds, unless someone else has changed it.
  NameCheck names_;
  Time next_cleaning_;
};

}  // namespace
}  // namespace delta

std::unique_ptr<Mirror> make_delta_mirror() { return std::make_unique<delta::DeltaMirror>(); }

}  // namespace freshet::table
