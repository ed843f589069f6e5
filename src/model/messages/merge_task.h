// The stage that applies upserts, deletes and `deduplicate` to a table.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/definition/merging.h"
#include "model/schema/data_file.h"
#include "model/schema/table_layout.h"
#include "model/stored/change_sets.h"
#include "model/stored/counts.h"
#include "model/stored/merge_state.h"

namespace freshet {

// The keys of the rows that one shard wrote or deleted.
struct ShardChanges {
  std::string log;                       // The path of a key file; empty if there were none.
  std::vector<DataFile> files;           // Of rows, in the order that they were written in.
  std::vector<std::int32_t> partitions;  // Of each file, as the log numbers them.
  std::string truncated_at;
  std::optional<std::string> log_content;  // A small log is passed here, and is not in the store.
};

// The rows that are to leave one of a merge's files: the table's, and then the shards' new ones.
struct RemovedRows {
  std::int32_t file = 0;
  std::string positions;  // Ascending, each as an Avro long of its distance from the one before.
};

struct MergeResult {
  static constexpr std::string_view kTag = "merge";
  Counts counts;                  // Corrections, to be added to the shards' counts.
  std::vector<DataFile> files;    // New delete files, and data files that were written again.
  std::set<std::string> removed;  // The files that must leave the table, or never enter it.
  MergeState state;               // For the next checkpoint.
  std::string removed_keys;       // The name of a side file, if the request had `lists_removed`.
  std::set<std::string> warnings;
  std::vector<RemovedRows> rows;  // Of the step `find`.
  std::optional<ChangeSet> change_set;
};

// Finds the rows that a commit's changes replace, and takes them out.
struct MergeRequest {
  // On several units, each first does `find` for its share of the keys, and then `take_out` for its share of the files.
  enum class Step : std::uint8_t { all, find, take_out };

  using Answer = MergeResult;
  static constexpr std::string_view kTag = "merge";
  Merging merging;
  TableLayout table;
  std::vector<LiveFile> stored;
  std::vector<ShardChanges> shards;  // In source order.
  MergeState state;
  Time stream_time;
  Bytes file_size = 0;
  bool lists_removed = false;          // For an outside target.
  bool target_may_have_more = false;   // Then every delete is listed, whether or not the table had the key.
  std::optional<RowStamp> change_set;  // Set if other flows read the table's changes.
  // If the commit would write more files than this, the small ones of each partition are merged into one.
  int most_files_unfolded = 6;

  Step step = Step::all;
  int share = 0;
  int shares = 1;
  std::vector<RemovedRows> found;  // For `take_out`.
};

}  // namespace freshet
