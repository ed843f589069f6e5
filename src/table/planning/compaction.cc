#include "table/planning/compaction.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/calendar.h"
#include "table/iceberg/snapshot.h"

namespace freshet::table {
namespace {

using Files = std::vector<const LiveFile*>;

// Files are merged only with those within this factor of their size, so a row is written again a few times at most.
constexpr Bytes kTierFactor = 8;
constexpr int kTiers = 3;
// A file is small if it is this many times below the wanted size. Merging larger ones would write a whole backfill
// again, for little gain.
constexpr Bytes kSmallFactor = 4;
constexpr std::int64_t kMostDeletedPercent = 30;
constexpr std::size_t kMostFilesInGroup = 1000;

class PartitionPlanner {
 public:
  PartitionPlanner(const Files& files, const CompactionPolicy& policy) : files_(files), policy_(policy) {
    thorough_ = policy.thorough || std::ranges::all_of(files, [&](const LiveFile* file) {
                  const auto times = iceberg::integer_bounds(file->data, policy.settled.field_id);
                  return times && times->second < to_micros(policy.settled.time);
                });
  }

  void plan(std::vector<FileGroup>& groups) const {
    std::map<int, int> tier_sizes;
    for (const LiveFile* file : files_) ++tier_sizes[tier_of(*file)];
    Files chosen;
    for (const LiveFile* file : files_) {
      const int tier = tier_of(*file);
      if (needs_rewrite(*file) || (tier > 0 && (thorough_ || tier_sizes[tier] >= policy_.min_files)))
        chosen.push_back(file);
    }
    // Sorting more at once leaves files whose ranges do not overlap.
    if (policy_.sort_order_id != 0 && policy_.thorough && !chosen.empty() &&
        (chosen.size() > 1 || needs_rewrite(*chosen[0])))
      chosen = files_;
    pack(chosen, policy_.file_size * (policy_.sort_order_id == 0 ? 1 : policy_.thorough ? 64 : 2), groups);
  }

 private:
  // 0 for a file that is large enough, and then 1 to kTiers for ever smaller ones.
  [[nodiscard]] int tier_of(const LiveFile& file) const {
    int tier = 0;
    for (Bytes limit = policy_.file_size / kSmallFactor; tier < kTiers && file.data.size < limit; limit /= kTierFactor)
      ++tier;
    return tier;
  }

  // Whether the file is worth writing again even if there is no other to merge it with.
  [[nodiscard]] bool needs_rewrite(const LiveFile& file) const {
    const bool unsorted = policy_.sort_order_id != 0 && file.data.sort_order_id != policy_.sort_order_id;
    if (unsorted && (thorough_ || tier_of(file) == 0)) return true;
    if (file.deletes.empty()) return false;
    std::int64_t deleted = 0;
    for (const DataFile& deletes : file.deletes) deleted += deletes.records;
    return policy_.thorough || !policy_.allows_deletes || deleted * 100 >= file.data.records * kMostDeletedPercent;
  }

  void pack(const Files& chosen, Bytes capacity, std::vector<FileGroup>& groups) const {
    for (std::span rest(chosen); !rest.empty();) {
      FileGroup group;
      for (Bytes size = 0; !rest.empty() && group.size() < kMostFilesInGroup; rest = rest.subspan(1)) {
        size += rest.front()->data.size;
        if (size > capacity && !group.empty()) break;
        group.push_back(*rest.front());
      }
      if (group.size() > 1 || needs_rewrite(group.front())) groups.push_back(std::move(group));
    }
  }

  const Files& files_;
  const CompactionPolicy& policy_;
  bool thorough_;
};

Bytes cost_of(const FileGroup& group) {
  Bytes cost = 0;
  for (const LiveFile& file : group) cost += rewrite_cost(file.data);
  return cost;
}

}  // namespace

std::vector<FileGroup> plan_compaction(const std::vector<LiveFile>& files, const CompactionPolicy& policy) {
  std::map<std::pair<int, PartitionValues>, Files> partitions;
  for (const LiveFile& file : files) partitions[{file.data.spec_id, file.data.partition}].push_back(&file);
  std::vector<FileGroup> groups;
  for (const auto& [partition, own] : partitions) PartitionPlanner(own, policy).plan(groups);
  std::ranges::stable_sort(groups, {}, [](const FileGroup& group) { return cost_of(group) / std::ssize(group); });
  return groups;
}

Bytes rewrite_cost(const DataFile& file) { return file.size + (64 * kKiB); }

bool limit_to(Bytes budget, std::vector<FileGroup>& groups) {
  auto end = groups.begin();
  while (end != groups.end() && budget > 0) budget -= cost_of(*end++);
  const bool cut = end != groups.end();
  groups.erase(end, groups.end());
  return cut;
}

std::vector<FileGroup> join_small_groups(std::vector<FileGroup> groups, int units) {
  constexpr Bytes kSmallGroup = 8 * kMiB;
  constexpr Bytes kLargestJoined = 128 * kMiB;
  const auto small =
      std::ranges::stable_partition(groups, [](const FileGroup& group) { return cost_of(group) > kSmallGroup; });
  if (std::ssize(small) <= 2L * units) return groups;
  Bytes total = 0;
  for (const FileGroup& group : small) total += cost_of(group);
  const Bytes capacity = std::min(kLargestJoined, (total / units) + 1);
  std::vector<FileGroup> joined(std::move_iterator(groups.begin()), std::move_iterator(small.begin()));
  for (Bytes cost = capacity; const FileGroup& group : small) {
    if (cost >= capacity) {
      joined.emplace_back();
      cost = 0;
    }
    cost += cost_of(group);
    joined.back().append_range(group);
  }
  return joined;
}

RetentionPlan plan_retention(const std::vector<LiveFile>& files, const Field& column, Time cutoff, Duration slack) {
  const auto micros = [&](std::int64_t bound) {
    return column.kind == Kind::date ? ((bound + 1) * kMicrosPerDay) - 1 : bound;
  };
  RetentionPlan plan;
  for (const LiveFile& file : files) {
    const auto bounds = iceberg::integer_bounds(file.data, column.id);
    if (!bounds) continue;  // Its times are all null.
    const auto nulls = file.data.null_counts.find(column.id);
    const bool all_past = micros(bounds->second) < to_micros(cutoff);
    if (all_past && file.deletes.empty() && nulls != file.data.null_counts.end() && nulls->second == 0) {
      plan.dropped.push_back(file.data);
    } else if (all_past || micros(bounds->first) < to_micros(cutoff - slack)) {
      plan.thinned.push_back({file});
    }
  }
  return plan;
}

}  // namespace freshet::table
