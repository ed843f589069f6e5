// The `aggregation` stage: adds the shards' states to those stored, and merges the states of each changed group.
#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <memory_resource>

#include "table/layout.h"
#include "worker/aggregate/distinct_values.h"
#include "worker/aggregate/state_merge.h"
#include "worker/aggregate/tasks.h"

namespace freshet::worker {
namespace {

constexpr std::int64_t kAfterAll = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kMicrosPerMinute = 60'000'000;

class RollUp {
 public:
  RollUp(const RollUpRequest& request, storage::Store& store, const std::function<bool()>& goes_on)
      : request_(request),
        job_(request.job),
        aggregation_(job_.aggregation),
        store_(store),
        goes_on_(goes_on),
        files_(store, job_.side_folder, aggregation_.cache_folder),
        merged_(store, table::side_file_path(job_.side_folder, new_key_file_name("merged"))),
        result_{.state = job_.state, .ledger = request.ledger.runs} {}

  Result<RollUpResult> run() {
    move_frontier();
    TRY_ASSIGN(const auto added, add_segment());
    if (aggregation_.appends && !aggregation_.window) {
      // Each slice stands alone, so nothing is kept.
      if (added) result_.merged = table::side_file_path(job_.side_folder, added->states);
      return std::move(result_);
    }
    std::vector<StateSegment>& segments = result_.state.segments;
    StateFiles changed;
    if (added) TRY(changed.add(files_.open(segments.emplace_back(*added).states)));
    if (aggregation_.is_lookup && !result_.state.first_slice) TRY(find_first_slice());
    if (!aggregation_.appends) TRY(list_expiring(changed));
    if (!changed.files().empty()) TRY(merge_groups(changed, added.has_value()));
    if (!aggregation_.is_lookup)
      std::erase_if(segments, [&](const StateSegment& segment) { return segment.newest_pane <= cutoff_; });
    files_.keep_only(segments);
    return std::move(result_);
  }

 private:
  void move_frontier() {
    std::optional<std::int64_t>& frontier = result_.state.frontier;
    if (frontier) frontiers_[0] = *frontier;
    std::multimap<std::int64_t, std::int64_t> seen;
    for (const ShardStates& shard : request_.shards) seen.insert_range(shard.newest);
    if (aggregation_.window && !aggregation_.time)
      seen = {{0, to_micros(std::chrono::floor<std::chrono::minutes>(request_.stream_time))}};
    if (!aggregation_.window && !aggregation_.finalize) seen.clear();
    for (const auto& [slice, newest] : seen) {
      if (frontier < newest) frontiers_[slice] = *(frontier = newest);
    }
    cutoff_ = cutoff_at(aggregation_, frontier);
  }

  // A lookup's checkpoint may lack its first slice. That is then the earliest slice of its oldest segment.
  Result<void> find_first_slice() {
    std::optional<Time>& first = result_.state.first_slice;
    const auto oldest =
        std::ranges::find_if(result_.state.segments, [](const StateSegment& each) { return each.entries > 0; });
    if (oldest == result_.state.segments.end()) return {};
    StateFiles states;
    TRY(states.add(files_.open(oldest->states)));
    return states.scan({}, [&](std::size_t /*file*/, const StateEntry& entry) {
      first = std::min(first.value_or(Time::max()), from_micros(entry.slice));
      return Result<void>();
    });
  }

  // An aggregate that has stored its distinct values in its states goes on doing so.
  Result<StateFiles> open_shards() {
    StateFiles loaded;
    TRY(loaded.add_shards(store_, request_.shards));
    if (loaded.files().empty() || aggregation_.replaces_states || !aggregation_.can_count_distinct()) return loaded;
    TRY_ASSIGN(const auto aggregate, sql::Aggregate::open(aggregation_));
    if (job_.state.segments.empty()) result_.state.counts_distinct = !aggregate->distinct_columns().empty();
    if (!result_.state.counts_distinct) return loaded;

    const std::string path = text("{}/{}", aggregation_.cache_folder, new_key_file_name("counted"));
    TRY_ASSIGN(const auto ledger, Ledger::open(store_, request_.ledger, goes_on_));
    TRY(count_new_values(request_.shards, *aggregate, *ledger, store_, path, goes_on_));
    StateFiles counted;
    const auto opened = counted.add(KeyFile::open_temporary(store_, path));
    store_.discard(path);
    TRY(opened);
    TRY_ASSIGN(result_.ledger, ledger->finish());
    return counted;
  }

  Result<std::optional<StateSegment>> add_segment() {
    TRY_ASSIGN(const StateFiles loaded, open_shards());
    // Rows that only expire are a change too, and a lookup keeps its changed rows with a segment.
    if (loaded.files().empty() && !(aggregation_.is_lookup && aggregation_.window)) return std::nullopt;
    // A row is late by the slices before its own, however many slices a commit has.
    const auto is_in_time = [&](const StateEntry& entry) {
      const bool is_late = entry.pane <= cutoff_after(aggregation_, frontiers_, entry.slice - 1);
      result_.late_rows += is_late ? entry.rows : 0;
      ++result_.states_read;
      return !is_late;
    };
    Collapse how{aggregation_.appends || aggregation_.is_lookup ? 0 : kAfterAll, is_in_time, {}, goes_on_};
    if (aggregation_.is_lookup && aggregation_.time) how.frontiers = {frontiers_.upper_bound(0), frontiers_.end()};
    return collapse(loaded, how, job_, store_);
  }

  // The groups that have a pane which has just left the window.
  Result<void> list_expiring(StateFiles& changed) {
    const std::int64_t before = cutoff_at(aggregation_, job_.state.frontier);
    if (!aggregation_.window || before >= cutoff_) return {};
    const std::string path = text("{}/{}", aggregation_.cache_folder, new_key_file_name("expiring"));
    StateWriter expiring(store_, path);
    TRY(expiring.begin({}));
    for (const StateSegment& segment : job_.state.segments) {
      if (segment.oldest_pane > cutoff_ || segment.newest_pane <= before) continue;
      TRY_ASSIGN(const KeyFile panes, files_.open(segment.panes));
      TRY(list_panes(panes, std::max(segment.oldest_pane, before + kMicrosPerMinute),
                     std::min(segment.newest_pane, cutoff_), expiring));
    }
    if (expiring.entries() == 0) return {};
    TRY(expiring.file().finish());
    auto opened = KeyFile::open_temporary(store_, path);
    store_.discard(path);
    return changed.add(std::move(opened));
  }

  static Result<void> list_panes(const KeyFile& panes, std::int64_t first, std::int64_t last, StateWriter& into) {
    const auto add = [&](const KeyEntry& entry) { return into.add({.key = entry.detail}); };
    constexpr std::int64_t kMostSought = 64;
    if ((last - first) / kMicrosPerMinute > kMostSought) {
      return panes.scan({}, [&, least = pane_key(first), greatest = pane_key(last)](const KeyEntry& entry) {
        return entry.key >= least && entry.key <= greatest ? add(entry) : Result<void>();
      });
    }
    for (std::int64_t pane = first; pane <= last; pane += kMicrosPerMinute) {
      const std::string key = pane_key(pane);
      const HashedKey wanted = hashed(key);
      TRY(panes.find({&wanted, 1}, {}, [&](std::size_t /*wanted*/, const KeyEntry& entry) { return add(entry); }));
    }
    return {};
  }

  Result<void> merge_groups(const StateFiles& changed, bool has_added) {
    if (std::ranges::all_of(changed.files(), [](const auto& file) { return file.entries.entries() == 1; })) {
      // A lookup's segment that has nothing in it.
      if (has_added) discard(result_.state.segments.back());
      return {};
    }
    StateFiles all;
    TRY(all.add_segments(files_, result_.state.segments));
    TRY_ASSIGN(const auto aggregate, sql::Aggregate::open(aggregation_));
    TRY(merged_.begin(all.columns()));
    for (HashRange range{0, changed.parts()}; range.index < range.count; ++range.index) {
      std::pmr::monotonic_buffer_resource memory;
      TRY_ASSIGN(const std::vector<GroupQuery> queries, queries_in(changed, range, memory));
      TRY(evaluate(all, *aggregate, queries, range, std::bind_front(&RollUp::write_merged, this, std::span(queries))));
      TRY(merged_.file().end_run());
    }
    TRY(merged_.file().finish());
    result_.merged = merged_.file().path();
    return {};
  }

  void discard(const StateSegment& last) {
    store_.discard(table::side_file_path(job_.side_folder, last.states));
    if (!last.panes.empty()) store_.discard(table::side_file_path(job_.side_folder, last.panes));
    result_.state.segments.pop_back();
  }

  Result<std::vector<GroupQuery>> queries_in(const StateFiles& changed, HashRange range,
                                             std::pmr::memory_resource& memory) {
    std::vector<GroupQuery> queries;
    // A group that has just become final has its last changes still to show.
    const std::int64_t cutoff = aggregation_.window ? cutoff_ : cutoff_at(aggregation_, std::nullopt);
    TRY(changed.scan(range, [&](std::size_t /*file*/, const StateEntry& entry) {
      const HashedKey key = hashed(keep(entry.key, memory));
      queries.push_back(aggregation_.appends
                            ? GroupQuery{key, entry.slice, cutoff_after(aggregation_, frontiers_, entry.slice)}
                            : GroupQuery{key, kAfterAll, cutoff});
      return Result<void>();
    }));
    std::ranges::sort(queries);
    queries.erase(std::ranges::unique(queries).begin(), queries.end());
    return queries;
  }

  Result<void> write_merged(std::span<const GroupQuery> queries, const codec::BatchPtr& merged,
                            const std::vector<bool>& gone) {
    const auto* ids = merged->column_data(0)->GetValues<std::int64_t>(1);
    const codec::BatchPtr states = merged->RemoveColumn(0).ValueOrDie();
    for (std::int64_t row = 0; row < states->num_rows(); ++row) {
      const GroupQuery& query = queries[ids[row]];
      const std::int64_t slice = aggregation_.appends ? query.slice : to_micros(request_.stream_time);
      TRY(merged_.add({query.key.key, 0, slice, gone[ids[row]] ? 0 : 1}, *states, row));
    }
    return goes_on_() ? Result<void>() : cancelled();
  }

  const RollUpRequest& request_;
  const AggregateJob& job_;
  const Aggregation& aggregation_;
  storage::Store& store_;
  const std::function<bool()>& goes_on_;
  SegmentFiles files_;
  StateWriter merged_;
  Frontiers frontiers_;
  std::int64_t cutoff_ = 0;
  RollUpResult result_;
};

}  // namespace

Result<RollUpResult> run_roll_up(const RollUpRequest& request, storage::Store& store,
                                 const std::function<bool()>& goes_on) {
  return RollUp(request, store, goes_on).run();
}

}  // namespace freshet::worker
