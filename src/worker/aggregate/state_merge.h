// The two ways in which states are merged: into fewer that stand for the same, and into one for each group.
#pragma once

#include <map>
#include <string>

#include "sql/aggregate.h"
#include "worker/aggregate/histories.h"

namespace freshet::worker {

// Where the frontier stood after each slice that moved it.
using Frontiers = std::map<std::int64_t, std::int64_t>;

// Panes at or before this have left the window, or are final.
std::int64_t cutoff_at(const Aggregation& aggregation, std::optional<std::int64_t> frontier);
// The same after that slice.
std::int64_t cutoff_after(const Aggregation& aggregation, const Frontiers& frontiers, std::int64_t slice);
Result<Frontiers> read_frontiers(SegmentFiles& files, std::span<const StateSegment> segments);

// A segment's file of panes lists the groups that have states in a pane under this key.
std::string pane_key(std::int64_t pane);

// How collapse() merges states.
struct Collapse {
  std::int64_t horizon = 0;  // A group's slices up to here become one.
  std::function<bool(const StateEntry&)> keeps;
  Frontiers frontiers;  // To store with them.
  std::function<bool()> goes_on;
  bool has_oldest = false;  // No older segment is left, so the entries of groups that are gone can be dropped.
};

// Writes a segment, unless nothing is kept. A lookup always gets one.
Result<std::optional<StateSegment>> collapse(const StateFiles& from, const Collapse& how, const AggregateJob& job,
                                             storage::Store& store);

// A group as it stood after a slice.
struct GroupQuery {
  HashedKey key;
  std::int64_t slice = 0;
  std::int64_t cutoff = 0;

  auto operator<=>(const GroupQuery&) const = default;
};

// Is given merged states after their __id, which is their query's index. `gone` says of each query whether all of
// its group's states have expired; the state then only tells the group's values. A group without any is left out.
using OnStates = std::function<Result<void>(const codec::BatchPtr& states, const std::vector<bool>& gone)>;

// `queries` is sorted, and within `range`. `histories` is for a caller that asks again, mostly about later slices.
Result<void> evaluate(const StateFiles& from, sql::Aggregate& aggregate, std::span<const GroupQuery> queries,
                      HashRange range, const OnStates& consume, Histories* histories = nullptr);

// The states, after a column __id.
codec::BatchPtr with_ids(const arrow::RecordBatch& states, std::vector<std::int64_t> ids);

}  // namespace freshet::worker
