// Key files of aggregate states: those that shards load, the stored segments, and what goes on to `processing`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codec/arrow/columns.h"
#include "model/messages/aggregate_tasks.h"
#include "worker/keyfile/key_file.h"

namespace freshet::worker {

// No group's key starts like this one. Under it a file of states has its columns, and a file of panes its frontiers.
constexpr std::string_view kNoGroup = "\xff";

// What a group has in one pane, from the slices up to one.
struct StateEntry {
  std::string_view key;
  std::int64_t pane = 0;
  std::int64_t slice = 0;  // In microseconds.
  std::int64_t rows = 0;   // That it stands for, in a shard's file. Elsewhere, 0 says that the group is gone.
  std::string_view state;

  static StateEntry of(const KeyEntry& entry);
};

// The columns that hold states of all those types.
Result<Schema> unite_state_columns(std::span<const Schema> all);

// Unless it is finished, nothing of it stays.
class StateWriter {
 public:
  StateWriter(storage::Store& store, std::string path) : file_(store, std::move(path)) {}

  // Once, before the first entry.
  Result<void> begin(const Schema& columns);
  Result<void> add(const StateEntry& entry);
  // With that row of `states` as its state.
  Result<void> add(StateEntry entry, const arrow::RecordBatch& states, std::int64_t row);

  KeyFileWriter& file() { return file_; }
  [[nodiscard]] std::int64_t entries() const { return std::max<std::int64_t>(0, file_.entries() - 1); }

 private:
  KeyFileWriter file_;
};

// Side files for small reads: as they are if the lake is on disk, and otherwise copies on this machine.
class SegmentFiles {
 public:
  SegmentFiles(storage::Store& store, std::string side_folder, std::string cache_folder);

  Result<KeyFile> open(const std::string& name);
  // Removes the copies of all but these segments' files.
  void keep_only(const std::vector<StateSegment>& segments);

 private:
  storage::Store& store_;
  TableLayout table_;
  Merging cache_;
};

// Files whose states may be of different types, as columns appear and widen.
class StateFiles {
 public:
  struct File {
    KeyFile entries;
    Schema columns;
  };

  Result<void> add(Result<KeyFile> opened);
  Result<void> add_shards(storage::Store& store, std::span<const ShardStates> shards);
  Result<void> add_segments(SegmentFiles& from, std::span<const StateSegment> segments);

  [[nodiscard]] const std::vector<File>& files() const { return files_; }
  // The columns that can hold the states of every file.
  [[nodiscard]] const Schema& columns() const { return columns_; }
  // Into how many hash ranges to split the states, so that each takes no more than a few tens of megabytes.
  [[nodiscard]] std::uint64_t parts() const;

  using Visit = std::function<Result<void>(std::size_t file, const StateEntry& entry)>;
  [[nodiscard]] Result<void> scan(HashRange range, const Visit& visit) const;

 private:
  std::vector<File> files_;
  Schema columns_;
};

}  // namespace freshet::worker
