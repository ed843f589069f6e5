// The `aggregation compaction` stage: makes one segment of an aggregate's newest few.
#include <ranges>
#include <unordered_set>

#include "table/layout.h"
#include "worker/aggregate/state_merge.h"
#include "worker/aggregate/tasks.h"

namespace freshet::worker {
namespace {

// Keeps each key's newest row. An entry that says a key has no row is kept only while an older segment may have one.
Result<void> merge_rows(SegmentFiles& files, std::span<const StateSegment> segments, bool is_oldest,
                        const std::function<bool()>& goes_on, KeyFileWriter& into) {
  constexpr std::int64_t kKeysAtOnce = 250'000;
  std::vector<KeyFile> newest_first;
  std::int64_t entries = 0;
  for (const StateSegment& segment : segments | std::views::reverse) {
    TRY_ASSIGN(KeyFile rows, files.open(segment.rows));
    entries += rows.entries();
    newest_first.push_back(std::move(rows));
  }
  for (HashRange range{0, static_cast<std::uint64_t>(entries / kKeysAtOnce) + 1}; range.index < range.count;
       ++range.index) {
    if (!goes_on()) return cancelled();
    std::unordered_set<std::string> seen;
    for (const KeyFile& file : newest_first) {
      TRY(file.scan(range, [&](const KeyEntry& entry) {
        return seen.emplace(entry.key).second && (entry.number != 0 || !is_oldest) ? into.add(entry) : Result<void>();
      }));
    }
    TRY(into.end_run());
  }
  return into.finish();
}

}  // namespace

Result<CompactStatesResult> run_state_compaction(const CompactStatesRequest& request, storage::Store& store,
                                                 const std::function<bool()>& goes_on) {
  const AggregateJob& job = request.job;
  const auto segments = std::span(job.state.segments).subspan(request.first);
  SegmentFiles files(store, job.side_folder, job.aggregation.cache_folder);
  StateFiles from;
  TRY(from.add_segments(files, segments));

  const std::int64_t horizon = to_micros(request.horizon);
  std::int64_t cutoff = cutoff_at(job.aggregation, job.state.frontier);
  TRY_ASSIGN(Frontiers frontiers, read_frontiers(files, segments));
  if (job.aggregation.is_lookup) {
    TRY_ASSIGN(const Frontiers all, read_frontiers(files, job.state.segments));
    cutoff = std::min(cutoff, cutoff_after(job.aggregation, all, horizon));
  }
  if (const auto later = frontiers.upper_bound(horizon); later != frontiers.begin())
    frontiers.erase(frontiers.begin(), std::prev(later));

  CompactStatesResult result{.state = job.state};
  const auto keeps = [&](const StateEntry& entry) {
    ++result.states_written;
    return entry.pane > cutoff;
  };
  TRY_ASSIGN(auto merged,
             collapse(from, {horizon, keeps, std::move(frontiers), goes_on, request.first == 0}, job, store));
  if (job.aggregation.is_lookup) {
    merged->rows = new_key_file_name("rows");
    KeyFileWriter rows(store, table::side_file_path(job.side_folder, merged->rows));
    TRY(merge_rows(files, segments, request.first == 0, goes_on, rows));
  }
  result.state.horizon = request.horizon;
  result.state.segments.resize(request.first);
  if (merged) result.state.segments.push_back(*std::move(merged));
  return result;
}

}  // namespace freshet::worker
