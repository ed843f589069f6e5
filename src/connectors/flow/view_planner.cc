#include "connectors/flow/view_planner.h"

#include <algorithm>
#include <utility>

#include "codec/bytes/checksum.h"
#include "connectors/flow/types.h"
#include "connectors/flow/upstream.h"
#include "connectors/position.h"
#include "lake/flow_table.h"
#include "table/iceberg/snapshot.h"
#include "table/live_files.h"

namespace freshet::connectors {
namespace {

// An input as one of its snapshots has it.
struct InputState {
  const iceberg::Snapshot* snapshot = nullptr;
  Checkpoint checkpoint;
};

// The newest state that has no row from after `time`. Nothing if its snapshot is gone, or has other columns.
Result<std::optional<InputState>> state_at(const lake::FlowTable& table, Time time) {
  if (table.checkpoint.stream_time <= time) return InputState{table.metadata.current_snapshot(), table.checkpoint};
  for (const iceberg::Snapshot* snapshot : table.metadata.ancestors()) {
    if (snapshot->schema_id != table.metadata.current_snapshot()->schema_id) break;
    TRY_ASSIGN(auto checkpoint, lake::checkpoint_at(table, snapshot->id));
    if (!checkpoint || checkpoint->generation != table.checkpoint.generation) break;
    if (checkpoint->stream_time <= time) return InputState{snapshot, *std::move(checkpoint)};
  }
  return std::nullopt;
}

std::int64_t last_outside_change(const lake::FlowTable& table, const iceberg::Snapshot* newest) {
  if (newest == nullptr) return 0;
  for (const iceberg::Snapshot* snapshot : table.metadata.ancestors_of(newest->id)) {
    if (lake::is_outside_change(*snapshot)) return snapshot->sequence_number;
  }
  return 0;
}

class ViewSource final : public Source {
 public:
  explicit ViewSource(const SourceSetup& setup)
      : lake_(setup.lake), inputs_(setup.definition.inputs), query_(text("{:08x}", codec::checksum(setup.view))) {}

  void limit_to(Time stream_time) override { limit_ = stream_time; }

  Result<void> look(const Position& from, const std::string& /*side_folder*/,
                    const std::stop_token& /*stop*/) override {
    TRY_ASSIGN(const auto stored, read_position<FlowPosition>(from));
    if (!stored && !from.empty()) return source_changed(from, "other flows");
    position_ = stored.value_or(FlowPosition{});
    ranges_.clear();
    notices_.clear();
    size_ = 0;
    std::vector<lake::FlowTable> tables;
    for (const FlowInput& input : inputs_) {
      TRY_ASSIGN(tables.emplace_back(), load_input(lake_, input));
      if (!visible_columns(tables.back()).empty()) continue;
      notices_.push_back({Fault::transient,
                          text("the input '{}' has had no row, so the view waits to learn its columns", input.flow)});
    }
    if (!notices_.empty()) return {};
    TRY_ASSIGN(const std::vector<InputState> states, consistent_states(tables));
    if (states.empty() || !plan_position(tables, states)) return {};
    for (std::size_t input = 0; input < tables.size(); ++input) TRY(add_range(input, tables[input], states[input]));
    return {};
  }

  [[nodiscard]] bool has_work() const override { return !ranges_.empty(); }
  [[nodiscard]] const std::vector<Error>& notices() const override { return notices_; }
  [[nodiscard]] Bytes backlog_size(Bytes /*record_size*/) const override { return has_work() ? size_ : 0; }

  Result<Pending> pending(Bytes /*record_size*/) override {
    return has_work() ? Pending{.bytes = size_, .oldest = oldest_change_} : Pending{.records = 0, .bytes = 0};
  }

  Result<Plan> plan(const PlanLimits& /*limits*/) override {
    if (!has_work()) return Plan{};
    return Plan{.shards = {ranges_}, .size = size_, .through = planned_.through, .changed_at = newest_change_};
  }

  Result<Progress> advance(const std::vector<Range>& /*ranges*/,
                           const std::vector<RangeOutcome>& /*outcomes*/) override {
    const Span span{"stream time", position_.through.time_since_epoch().count(),
                    planned_.through.time_since_epoch().count()};
    position_ = planned_;
    ranges_.clear();
    return Progress{to_position(position_), {span}};
  }

  // The view's rows are those of its inputs as they now stand.
  Result<void> check_still_holds(const Position& /*read*/) override { return {}; }

 private:
  // Empty if there is no stream time at which all inputs can be seen. A later sync will find one.
  [[nodiscard]] Result<std::vector<InputState>> consistent_states(const std::vector<lake::FlowTable>& tables) const {
    std::vector<InputState> states;
    for (Time time = limit_; states.size() < tables.size();) {
      const lake::FlowTable& table = tables[states.size()];
      TRY_ASSIGN(std::optional<InputState> state, state_at(table, time));
      if (!state || summarize(state->checkpoint.position).is_copying) return std::vector<InputState>{};
      // The next commit of a flow that reads flows may hold slices from both sides of `time`.
      const Checkpoint& checkpoint = state->checkpoint;
      if (checkpoint.position.connector == FlowPosition::kConnector && checkpoint.stream_time < time &&
          checkpoint.last_change() != table.checkpoint.last_change()) {
        time = checkpoint.stream_time;
        states.clear();
      } else {
        states.push_back(*std::move(state));
      }
    }
    return states;
  }

  // Returns whether the view must be run for these states.
  bool plan_position(const std::vector<lake::FlowTable>& tables, const std::vector<InputState>& states) {
    planned_ = {.view = query_};
    newest_change_ = {};
    oldest_change_.reset();
    for (std::size_t input = 0; input < tables.size(); ++input) {
      const lake::FlowTable& table = tables[input];
      const Checkpoint& checkpoint = states[input].checkpoint;
      const InputPosition& now = planned_.inputs.emplace_back(
          InputPosition{.id = table.flow_id(),
                        .table = table.name,
                        .generation = table.generation,
                        .commit = checkpoint.last_change(),
                        .outside_change = last_outside_change(table, states[input].snapshot),
                        .rollback = table.last_rollback});
      newest_change_ = std::max(newest_change_, checkpoint.stream_time);
      const auto before = std::ranges::find(position_.inputs, table.name, &InputPosition::table);
      if (before == position_.inputs.end() || before->id != now.id || before->generation != now.generation ||
          before->has_other_rollback_than(now.rollback) || before->commit < now.commit ||
          before->outside_change < now.outside_change)
        oldest_change_ = std::min(oldest_change_.value_or(Time::max()), checkpoint.stream_time);
    }
    planned_.through = std::max(position_.through, limit_ == Time::max() ? newest_change_ : limit_);
    return oldest_change_ || position_.view != query_;
  }

  Result<void> add_range(std::size_t input, const lake::FlowTable& table, const InputState& state) {
    TRY_ASSIGN(const table::LiveFiles live, within(table.name.full(), table::live_files(lake_.store, state.snapshot)));
    TableRange range{.table = table.name,
                     .columns = table.columns.schema,
                     .united = visible_columns(table),
                     .to = kAfterAllRows,
                     .flow = inputs_[input].flow};
    for (const LiveFile& file : live.files) {
      range.pieces.push_back({table::without_statistics(file), 0, file.data.records});
      size_ += file.data.size;
    }
    ranges_.emplace_back(ConnectorPart::of(std::move(range)));
    return {};
  }

  const lake::Lake& lake_;
  std::vector<FlowInput> inputs_;
  std::string query_;  // A digest.
  Time limit_ = Time::max();
  FlowPosition position_;
  FlowPosition planned_;
  std::optional<Time> oldest_change_;  // Among the inputs that have changed.
  Time newest_change_;
  std::vector<Range> ranges_;
  Bytes size_ = 0;
  std::vector<Error> notices_;
};

}  // namespace

std::unique_ptr<Source> make_view_source(const SourceSetup& setup) { return std::make_unique<ViewSource>(setup); }

}  // namespace freshet::connectors
