// Merges the newest segments of an aggregate's states, once they are many.
#include <algorithm>
#include <optional>

#include "coordinator/services/service.h"

namespace freshet::coordinator {
namespace {

// Segments are merged once there are so many of like size, so a state is written again a few times at most, and a
// group is looked for in a few files.
constexpr std::ptrdiff_t kSegmentsOfATier = 6;
constexpr Bytes kTierFactor = 4;
constexpr Bytes kSmallestTier = 256 * kKiB;
constexpr std::ptrdiff_t kMostSegments = 32;

// The first of the segments that are due to be merged with all after it.
std::optional<int> first_to_merge(const std::vector<StateSegment>& segments) {
  const std::ptrdiff_t count = std::ssize(segments);
  std::ptrdiff_t first = count;
  Bytes total = 0;
  for (; first > 0; total += segments[--first].size) {
    if (first < count && segments[first - 1].size > std::max(kSmallestTier, total * kTierFactor / 3)) break;
  }
  if (count - first >= kSegmentsOfATier) return static_cast<int>(first);
  return count > kMostSegments ? std::optional<int>(count - kSegmentsOfATier) : std::nullopt;
}

// After a backlog, a lookup's large segments hold many slices for each key, which every join would merge again.
bool has_passed_many_slices(const Flow& flow, const Checkpoint& checkpoint, Time horizon) {
  constexpr int kMany = 64;
  std::int64_t entries = 0;
  for (const StateSegment& segment : checkpoint.aggregate.segments) entries += segment.entries;
  return flow.is_lookup() && horizon - checkpoint.aggregate.horizon > kMany * flow.every &&
         entries > kMany + (kTierFactor * (checkpoint.totals.rows - checkpoint.totals.removed));
}

class StateCompactionService final : public TableService {
 public:
  // Its plan needs only the checkpoint.
  [[nodiscard]] bool is_due(const Occasion& /*occasion*/) const override { return true; }

  Result<Planned> plan(const ServicedTable& serviced) override {
    const Flow& flow = serviced.work.flow;
    const Checkpoint& checkpoint = serviced.main.checkpoint();
    const AggregateState& state = checkpoint.aggregate;
    if (serviced.is_quarantine() || !flow.aggregation || state.segments.empty()) return Planned::nothing;
    // Only a join looks back, and only as far as its own flow is behind.
    const Time needed_after = flow.is_lookup() ? serviced.work.needed_after().time : Time::max();
    const Time horizon = std::min(serviced.main.state().last_stream_time, needed_after);
    const std::optional<int> first =
        has_passed_many_slices(flow, checkpoint, horizon) ? 0 : first_to_merge(state.segments);
    if (!first) return Planned::nothing;
    request_ = {
        {*flow.aggregation, serviced.main.state().side_folder, state}, *first, std::max(horizon, state.horizon)};
    return Planned::all;
  }

  Result<void> commit(const ServicedTable& serviced) override {
    TRY_ASSIGN(CompactStatesResult result, serviced.work.executor.run_one(request_, serviced.work.stop));
    Batch batch = serviced.main.empty_batch(std::string(CompactStatesRequest::kTag));
    batch.sort_by = serviced.work.flow.sort_by;
    batch.aggregate = std::move(result.state);
    return serviced.main.commit(batch);
  }

 private:
  CompactStatesRequest request_;
};

}  // namespace

std::unique_ptr<TableService> make_state_compaction() { return std::make_unique<StateCompactionService>(); }

}  // namespace freshet::coordinator
