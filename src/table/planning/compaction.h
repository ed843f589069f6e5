// Which files to write again, and with which others. Pure functions.
#pragma once

#include <vector>

#include "model/messages/rewrite_task.h"

namespace freshet::table {

using FileGroup = std::vector<LiveFile>;

struct CompactionPolicy {
  Bytes file_size = 0;
  int min_files = 0;
  int sort_order_id = 0;
  bool allows_deletes = true;
  bool thorough = false;  // All that can be improved, and not only what is worth it yet.
  Cutoff settled;         // A partition with no later row is not expected to grow, so it is done thoroughly.
};

// Groups of one partition each, those that remove the most files for their cost first.
std::vector<FileGroup> plan_compaction(const std::vector<LiveFile>& files, const CompactionPolicy& policy);

// The file's size, plus an allowance for opening it.
Bytes rewrite_cost(const DataFile& file);

// Keeps the first groups, until `budget` is spent. Says whether it left any out.
bool limit_to(Bytes budget, std::vector<FileGroup>& groups);

struct RetentionPlan {
  std::vector<DataFile> dropped;   // All of their rows are past the cutoff, and live.
  std::vector<FileGroup> thinned;  // To be written again without the rows that are past the cutoff.
};

// A file that also has rows to keep is written again only once its oldest is `slack` past the cutoff.
RetentionPlan plan_retention(const std::vector<LiveFile>& files, const Field& column, Time cutoff, Duration slack);

// Joins small groups, if there are many, so that a task fetches and sends the files of many partitions together. Each
// of `units` gets about the same work. A task still writes each partition's rows apart.
std::vector<FileGroup> join_small_groups(std::vector<FileGroup> groups, int units);

}  // namespace freshet::table
