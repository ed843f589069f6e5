#include "connectors/flow/planner.h"

#include <algorithm>

#include "base/hindrance.h"
#include "base/text.h"
#include "connectors/flow/change_column.h"
#include "connectors/flow/log.h"
#include "connectors/flow/rewinds.h"
#include "connectors/flow/types.h"
#include "connectors/flow/upstream.h"
#include "connectors/position.h"
#include "lake/flow_table.h"
#include "model/definition/following.h"
#include "table/iceberg/snapshot.h"
#include "table/layout.h"
#include "table/live_files.h"

namespace freshet::connectors {
namespace {

// About how many times smaller source data becomes in Parquet with Zstandard.
constexpr Bytes kCompressionRatio = 4;

// A file that may hold unread rows, with the bounds of its `_commit` and `_time`.
struct Candidate {
  std::size_t input = 0;
  LiveFile file;
  RowLimit least;
  RowLimit greatest;
  bool is_change_set = false;
  bool is_of_log = false;  // It is hardly compressed, and can be read only from its start.

  [[nodiscard]] Bytes size() const { return file.data.size * (is_of_log ? 1 : kCompressionRatio); }
};

// Rows are chosen by their own columns, so it does not matter which files they have been compacted into. The
// change sets of an input with a key are read just as data files are.
class InputSource final : public Source {
 public:
  InputSource(const SourceSetup& setup, std::string change_column)
      : lake_(setup.lake),
        name_(setup.flow),
        inputs_(setup.definition.inputs),
        keeps_slices_whole_(setup.keeps_slices_whole),
        takes_one_slice_(setup.takes_one_slice),
        can_be_rewound_(setup.whole != nullptr),
        change_column_(std::move(change_column)) {}

  void limit_to(Time stream_time) override { limit_ = stream_time; }

  Result<void> look(const Position& from, const std::string& /*side_folder*/,
                    const std::stop_token& /*stop*/) override {
    TRY_ASSIGN(const auto stored, read_position<FlowPosition>(from));
    if (stored ? stored->copy.has_value() : !from.empty()) return source_changed(from, "other flows");
    position_ = {stored ? stored->through : Time()};
    tables_.clear();
    candidates_.clear();
    united_.clear();
    must_store_ = false;
    if (stored && stored->inputs.size() != inputs_.size()) return inputs_changed(*stored);
    for (const FlowInput& input : inputs_) {
      TRY_ASSIGN(lake::FlowTable table, load_input(lake_, input));
      TRY_ASSIGN(position_.inputs.emplace_back(), resume(input, table, stored));
      if (input.route) {
        TRY(find_log_files(input, table));
      } else {
        TRY(unite_columns(united_, table));
        if (has_unread(table.checkpoint, table.name, from)) TRY(find_candidates(table));
      }
      tables_.push_back({std::move(table.columns.schema), table.last_commit, table.checkpoint.totals,
                         table.checkpoint.merge.key, table.checkpoint.erased_rows});
    }
    TRY(add_change_column(united_, change_column_));
    std::ranges::stable_sort(candidates_, {}, [](const Candidate& each) {
      return std::tuple(each.greatest.time, each.input, each.greatest.commit);
    });
    return {};
  }

  [[nodiscard]] bool has_work() const override {
    return must_store_ || std::ranges::any_of(candidates_, [&](const Candidate& each) { return is_due(each); });
  }

  [[nodiscard]] Bytes backlog_size(Bytes /*record_size*/) const override {
    Bytes size = 0;
    for (const Candidate& each : candidates_) size += is_due(each) ? each.size() : 0;
    return size;
  }

  Result<Pending> pending(Bytes /*record_size*/) override {
    std::int64_t in_files = 0;
    std::int64_t by_totals = 0;
    Pending pending{.bytes = 0};
    for (const Candidate& each : candidates_) {
      in_files += each.file.data.records;
      *pending.bytes += each.size();
      pending.oldest = std::min(pending.oldest.value_or(Time::max()), std::max(each.least.time, position_.through));
    }
    for (std::size_t input = 0; input < tables_.size(); ++input)
      by_totals += tables_[input].totals.rows - position_.inputs[input].rows;
    pending.records = std::ranges::any_of(inputs_, &FlowInput::has_key) ? in_files : std::min(in_files, by_totals);
    return pending;
  }

  Result<Plan> plan(const PlanLimits& limits) override {
    choose_end(limits.max_size);
    std::vector<const Candidate*> chosen;
    Plan plan{.through = planned_.through};
    for (const Candidate& each : candidates_) {
      if (each.least.time > planned_.through || each.least.commit > planned_.inputs[each.input].commit) continue;
      chosen.push_back(&each);
      plan.first_slice = std::min(plan.first_slice.value_or(Time::max()), each.least.time);
      plan.changed_at = std::max(plan.changed_at.value_or(Time()), std::min(each.greatest.time, planned_.through));
      plan.size += each.size();
    }
    std::ranges::stable_sort(chosen, {},
                             [](const Candidate* each) { return std::pair(each->input, each->least.commit); });
    for (std::vector<TableRange>& shard : deal_to_shards(chosen, limits.shards_for(plan.size))) {
      plan.shards.emplace_back();
      for (TableRange& range : shard) plan.shards.back().emplace_back(ConnectorPart::of(std::move(range)));
    }
    return plan;
  }

  Result<Progress> advance(const std::vector<Range>& ranges, const std::vector<RangeOutcome>& outcomes) override {
    for (std::size_t index = 0; index < ranges.size(); ++index) {
      std::ranges::find(planned_.inputs, range_as<TableRange>(ranges[index]).table, &InputPosition::table)->rows +=
          outcomes.at(index).found.as<TableOutcome>().rows;
    }
    const Span span{"stream time", position_.through.time_since_epoch().count(),
                    planned_.through.time_since_epoch().count()};
    position_ = planned_;
    must_store_ = false;
    std::erase_if(candidates_, [&](const Candidate& each) { return is_read(each); });
    note_changes_read();
    return Progress{to_position(position_), {span}};
  }

  Result<void> check_still_holds(const Position& /*read*/) override {
    if (!change_column_.empty() && std::ranges::any_of(inputs_, &FlowInput::has_key))
      return invalid("its inputs keep a change only until it has been read");
    for (std::size_t input = 0; input < tables_.size(); ++input) {
      if (tables_[input].totals.removed > tables_[input].erased_rows && !inputs_[input].has_key &&
          !inputs_[input].route)
        return invalid("retention has removed rows of '{}'", inputs_[input].flow);
    }
    return {};
  }

 private:
  struct Table {
    Schema columns;
    std::int64_t commit = 0;
    Counts totals;
    std::vector<std::string> key;
    std::int64_t erased_rows = 0;
  };

  [[nodiscard]] std::unexpected<Error> inputs_changed(const FlowPosition& stored) const {
    std::vector<std::string> names;
    names.reserve(stored.inputs.size());
    for (const InputPosition& input : stored.inputs) names.push_back(input.table.full());
    auto failure = invalid(
        "the table was filled from {}, but the flow now has other inputs; change `from` back, or read them all with "
        "`freshet reset {} --yes`",
        join(names, " and "), name_);
    failure.error().code = kReadAnewCode;
    return failure;
  }

  Result<InputPosition> resume(const FlowInput& input, const lake::FlowTable& table,
                               const std::optional<FlowPosition>& stored) {
    InputPosition position{
        .id = table.flow_id(), .table = input.table, .generation = table.generation, .rollback = table.last_rollback};
    if (input.has_key) {
      TRY(check_filled_with_key(input, table));
      position.changes_after = position.changes_read = table.checkpoint.changes_complete_after();
    }
    if (!stored) return position;
    const auto own = std::ranges::find(stored->inputs, input.table, &InputPosition::table);
    if (own == stored->inputs.end()) return inputs_changed(*stored);
    if (own->rows == 0) return position;
    const Standing standing = standing_of(*own, table);
    if (standing != Standing::stands || own->changes_after.has_value() != input.has_key) {
      auto failure = must_read_anew(
          text("the input '{}' was reset, restored or rolled back, so rows that were read from it may be gone or may "
               "come again",
               input.flow));
      if (standing == Standing::taken_back && can_be_rewound_ && !input.route) failure.error().code = kTakenBackCode;
      return failure;
    }
    InputPosition resumed = *own;
    resumed.rollback = position.rollback;
    must_store_ |= std::exchange(resumed.generation, position.generation) != position.generation;
    if (own->changes_read >= position.changes_read) return resumed;
    return must_read_anew(
        text("the input '{}' has not kept all its changes since commit {}, because no flow read it then, or because "
             "another engine changed its rows and expired its snapshots",
             input.flow, own->changes_read));
  }

  [[nodiscard]] std::unexpected<Error> must_read_anew(std::string_view why) const {
    auto failure = invalid("{}; read it anew with `freshet reset {} --yes`", why, name_);
    failure.error().code = kReadAnewCode;
    return failure;
  }

  static Result<void> check_filled_with_key(const FlowInput& input, const lake::FlowTable& table) {
    const Checkpoint& checkpoint = table.checkpoint;
    if (checkpoint.totals.rows == 0 || !checkpoint.merge.key.empty() || !checkpoint.aggregate.definition.empty())
      return {};
    return invalid("the input '{0}' was filled without a key; run `freshet reset {0} --yes` first", input.flow);
  }

  Result<void> find_candidates(const lake::FlowTable& table) {
    if (!position_.inputs.back().has_read_data_files) TRY(find_data_files(table));
    if (!position_.inputs.back().changes_after || !table.checkpoint.changes) return {};
    for (const ChangeSet& set : table.checkpoint.changes->sets) {
      Candidate each{tables_.size(),
                     {{table::side_file_path(table.side_folder, set.name), set.rows, set.size}},
                     {set.first_commit, set.oldest},
                     {set.last_commit, set.newest},
                     /*is_change_set=*/true};
      if (!is_read(each)) candidates_.push_back(std::move(each));
    }
    return {};
  }

  // A member reads its records in their order, so it has missed some if the log has dropped more than it has read.
  Result<void> find_log_files(const FlowInput& input, const lake::FlowTable& table) {
    TRY_ASSIGN(const LogContents log, read_log(lake_, table));
    const std::vector<std::string>& routes = log.schemas.routes;
    const std::size_t own = std::ranges::find(routes, input.route.value()) - routes.begin();
    if (own == routes.size()) return {};
    std::int64_t& read = position_.inputs.back().rows;
    const std::int64_t dropped = log.schemas.dropped_records[own];
    must_store_ |= dropped > read;
    if (dropped > read && !input.may_skip_dropped) {
      return must_reset(
          "the family's log has dropped {} that this member needs; `freshet reset {} --yes` reads the source again "
          "for all members, and `freshet reset {} --yes --force` starts this one from what the log still has",
          counted(dropped - read, "record"), input.flow, name_);
    }
    read = std::max(read, dropped);
    for (const auto& [file, route, written_at] : log.files) {
      Candidate each{.file = file, .least = written_at, .greatest = written_at, .is_of_log = true};
      if (route == own && !is_read(each)) candidates_.push_back(std::move(each));
    }
    return {};
  }

  Result<void> find_data_files(const lake::FlowTable& table) {
    const std::int64_t last_wanted = position_.inputs.back().changes_after.value_or(INT64_MAX);
    if (last_wanted == 0) return {};
    TRY_ASSIGN(const table::LiveFiles live,
               within(table.name.full(), table::live_files(lake_.store, table.metadata.current_snapshot())));
    const auto bounds = [&](const LiveFile& file, std::string_view column, std::int64_t otherwise) {
      return iceberg::integer_bounds(file.data, find_field(table.columns.schema, column)->id)
          .value_or(std::pair(0, otherwise));
    };
    for (const LiveFile& file : live.files) {
      const auto [first, last] = bounds(file, kCommitColumn, table.last_commit);
      const auto [oldest, newest] = bounds(file, kTimeColumn, to_micros(table.last_stream_time));
      Candidate each{tables_.size(),
                     table::without_statistics(file),
                     {first, from_micros(oldest)},
                     {std::min(last, last_wanted), from_micros(newest)}};
      if (first <= last_wanted && !is_read(each)) candidates_.push_back(std::move(each));
    }
    return {};
  }

  void note_changes_read() {
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      InputPosition& own = position_.inputs[input];
      if (!own.changes_after) continue;
      std::int64_t read = tables_[input].commit;
      own.has_read_data_files = true;
      for (const Candidate& each : candidates_) {
        if (each.input != input) continue;
        own.has_read_data_files &= each.is_change_set;
        if (each.is_change_set) read = std::min(read, each.least.commit - 1);
      }
      own.changes_read = std::max(own.changes_read, read);
    }
  }

  [[nodiscard]] bool is_read(const Candidate& each) const {
    return each.greatest.commit <= position_.inputs[each.input].commit && each.greatest.time <= position_.through;
  }

  [[nodiscard]] bool is_due(const Candidate& each) const {
    const bool has_new_commits = each.greatest.commit > position_.inputs[each.input].commit;
    return each.least.time <= std::max(limit_, position_.through) && (has_new_commits || limit_ > position_.through);
  }

  // Sets `planned_` to take as many slices as fit. One that is too large alone is cut between its input's commits.
  void choose_end(Bytes max_size) {
    planned_ = position_;
    Bytes size = 0;
    auto rest = candidates_.begin();
    for (; rest != candidates_.end() && (size == 0 || size + rest->size() <= max_size); ++rest) {
      if (!is_due(*rest)) continue;
      if (takes_one_slice_ && size > 0 && rest->greatest.time > planned_.through) break;
      size += rest->size();
      planned_.through = std::max(planned_.through, std::min(rest->greatest.time, limit_));
      std::int64_t& commit = planned_.inputs[rest->input].commit;
      commit = std::max(commit, rest->greatest.commit);
    }
    const bool takes_all = std::none_of(rest, candidates_.end(), [&](const Candidate& each) { return is_due(each); });
    if (takes_all && limit_ != Time::max()) planned_.through = std::max(planned_.through, limit_);
    for (std::size_t input = 0; input < tables_.size(); ++input) {
      const bool has_older = std::any_of(rest, candidates_.end(), [&](const Candidate& each) {
        return each.input == input && each.least.time < planned_.through;
      });
      if (takes_all || has_older || keeps_slices_whole_) planned_.inputs[input].commit = tables_[input].commit;
    }
  }

  // Gives each of `count` shards about the same number of rows. A log's file is never cut.
  [[nodiscard]] std::vector<std::vector<TableRange>> deal_to_shards(const std::vector<const Candidate*>& chosen,
                                                                    int count) const {
    std::int64_t rows = 0;
    for (const Candidate* each : chosen) rows += each->file.data.records;
    const std::int64_t share = (rows + count - 1) / count;
    std::int64_t dealt = 0;
    std::vector<std::vector<TableRange>> shards;
    for (const Candidate* each : chosen) {
      for (std::int64_t begin = 0; begin < each->file.data.records;) {
        if (dealt >= share * std::ssize(shards)) shards.emplace_back();
        const std::int64_t rest = each->file.data.records - begin;
        const std::int64_t size = each->is_of_log ? rest : std::min(rest, share - (dealt % share));
        range_in(shards.back(), *each).pieces.push_back({each->file, begin, begin + size});
        begin += size;
        dealt += size;
      }
    }
    return shards;
  }

  // The range of `shard` that the file belongs in, which is added unless it is the last one already.
  TableRange& range_in(std::vector<TableRange>& shard, const Candidate& each) const {
    const FlowInput& input = inputs_[each.input];
    if (!shard.empty() && shard.back().table == input.table && shard.back().has_change_sets == each.is_change_set)
      return shard.back();
    const InputPosition& read = position_.inputs[each.input];
    TableRange& range = shard.emplace_back(TableRange{.table = input.table,
                                                      .columns = tables_[each.input].columns,
                                                      .united = united_,
                                                      .from = {read.commit, position_.through},
                                                      .to = {planned_.inputs[each.input].commit, planned_.through},
                                                      .flow = input.flow,
                                                      .has_change_sets = each.is_change_set,
                                                      .change_column = change_column_});
    if (read.changes_after && !each.is_change_set) range.to.commit = std::min(range.to.commit, *read.changes_after);
    if (input.has_key && change_column_.empty()) range.identity = tables_[each.input].key;
    return range;
  }

  const lake::Lake& lake_;
  std::string name_;
  std::vector<FlowInput> inputs_;
  bool keeps_slices_whole_;
  bool takes_one_slice_;
  bool can_be_rewound_;        // False for the source that fills a join's copy of another table.
  std::string change_column_;  // See TableRange.
  Time limit_ = Time::max();
  std::vector<Table> tables_;
  Schema united_;
  std::vector<Candidate> candidates_;  // By their newest rows.
  FlowPosition position_;
  FlowPosition planned_;
  // The position must be stored even if nothing is read: it has passed a rewind, or records that a log has dropped.
  bool must_store_ = false;
};

}  // namespace

std::unique_ptr<Source> make_input_source(const SourceSetup& setup) {
  return std::make_unique<InputSource>(setup, change_column_of(setup.definition));
}

std::unique_ptr<Source> make_join_source(const lake::Lake& lake, const std::string& flow, const Join& join) {
  SourceDefinition source;
  source.inputs = {{join.lookup, join.table, join.place, /*has_key=*/true}};
  return std::make_unique<InputSource>(SourceSetup{source, lake, flow}, stored_change_column().name);
}

}  // namespace freshet::connectors
