#include "coordinator/repair/rewind.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "base/calendar.h"
#include "base/text.h"
#include "connectors/flow/planner.h"
#include "connectors/flow/rewinds.h"
#include "coordinator/commit/trail.h"
#include "coordinator/repair/redo.h"
#include "coordinator/repair/savepoints.h"
#include "coordinator/repair/taking_back.h"
#include "coordinator/sync/foreign_rows.h"
#include "table/iceberg/time_travel.h"

namespace freshet::coordinator {
namespace {

// One flow's way back. An index is that of a mark, and Rewind::kStart stands for the time before the first.
class Rewind {
 public:
  static constexpr int kStart = -1;

  Rewind(Syncer& own, MainTable table, Lineage lineage, std::stop_token stop)
      : own_(own),
        lake_(own.lake()),
        flow_(own.flow()),
        table_(std::move(table)),
        marks_(std::move(lineage.marks)),
        snapshots_(std::move(lineage.snapshots)),
        stop_(std::move(stop)) {}

  [[nodiscard]] const std::vector<Mark>& marks() const { return marks_; }
  [[nodiscard]] int last() const { return static_cast<int>(marks_.size()) - 1; }

  // The last mark before the flow next read or wrote anything.
  [[nodiscard]] int past_idle_commits(int index) const {
    const auto is_idle = [](const Mark& before, const Mark& after) {
      return after.totals.read == before.totals.read && after.totals.rows == before.totals.rows && !after.is_retry;
    };
    while (index != kStart && index < last() && is_idle(marks_[index], marks_[index + 1])) ++index;
    return index;
  }

  // What the table itself has to say against going back there.
  [[nodiscard]] Result<void> check_table(int index) const {
    const Checkpoint& now = table_.checkpoint();
    const Mark mark = mark_at(index);
    if (mark.commit < now.source_since)
      return invalid("the source cannot give the rows from before the switch or the adoption again");
    if (mark.foreign_rows != now.foreign_rows) return invalid("another engine has added rows since then");
    if (!flow_.has_state()) return {};
    if (index != kStart && !snapshots_.contains(mark.commit))
      return invalid("a table with a key or an aggregate needs its snapshot of that time, which has expired");
    TRY_ASSIGN(const auto backfills, lake::load_backfill_commits(lake_, table_.state()));
    if (backfills.empty() || backfills.back().commit <= mark.commit) return {};
    return invalid("rows that were backfilled since then cannot be told from the others");
  }

  // Where the source is to be read from. Fault::invalid if the flow cannot go back there.
  [[nodiscard]] Result<Position> position_at(int index) const {
    TRY(check_table(index));
    Position then = mark_at(index).position;
    if (then.empty()) TRY(check_source_holds_all(lake_, flow_, table_, stop_));
    const auto source = connectors::make_source(lake_, flow_);
    const std::string& side_folder = table_.state().side_folder;
    if (flow_.source.reads_flows()) return source->look(then, side_folder, stop_).transform([&] { return then; });
    if (table_.checkpoint().position.empty()) return then;
    TRY(source->look(table_.checkpoint().position, side_folder, stop_));
    TRY_ASSIGN(const std::vector<Span> spans,
               connectors::summarize(then).side_files.empty() ? std::vector<Span>{} : spans_after(index));
    TRY_ASSIGN(Position position, source->position_before(then, spans));
    TRY(source->look(position, side_folder, stop_));
    for (const Error& notice : source->notices()) {
      if (notice.code == connectors::kDataLossCode) return invalid("{}", notice.message);
    }
    return position;
  }

  // Says in words how far back the flow can go, given that it cannot go to `beyond`. Whatever keeps a flow from one
  // mark keeps it from the earlier ones too, except for savepoints.
  [[nodiscard]] std::string furthest_reach(int beyond) const {
    const auto later = std::views::iota(beyond + 1, last() + 1);
    const auto first = std::ranges::partition_point(later, [&](int index) { return !position_at(index); });
    if (first == later.end() || past_idle_commits(*first) == last())
      return "nothing that it has written can be taken back";
    return "it can go back as far as " + format_time(marks_[*first].time);
  }

  // Of `rewound`, the caller sets only `may_deliver_again`.
  Result<void> run(int index, Position position, Rewound rewound, bool keeps_savepoint, const OnProgress& on_progress,
                   SyncReport& report) {
    const lake::FlowTable& began = table_.state();
    TRY_ASSIGN(const connectors::Inputs inputs, connectors::Inputs::load(lake_, flow_.source));
    Mark mark = mark_at(index);
    mark.position = std::move(position);
    Redo redo(own_, began);
    SyncReport read;
    const FlowWork work = own_.work(stop_, read);
    TRY_ASSIGN(const std::optional<std::int64_t> parent, take_back(work, redo, index, mark));
    TRY_ASSIGN(const MainTable staged, redo.catch_up(stop_, on_progress, read));
    TRY(check_read_as_many(flow_, began.checkpoint, staged.checkpoint()));
    TRY(inputs.check_read_again(began.checkpoint.position, staged.checkpoint().position));

    TRY_ASSIGN(Swap swap, redo.prepare_swap(staged, "rewind", keeps_savepoint, parent, read));
    TRY_ASSIGN(swap.batch.spans, spans_read_by(staged));
    rewound.commit = mark.commit;
    TRY(swap.pass_on(work, rewound));
    TRY(swap.commit());
    const std::string done = index == kStart ? "went back to its start" : "went back to " + format_time(mark.time);
    read.done.push_back(keeps_savepoint ? with_undo(done, flow_.table, read.savepoint) : done);
    if (const std::int64_t rows = began.checkpoint.totals.rows - mark.totals.rows;
        flow_.appends_to_target() && rows > 0)
      read.warnings.insert(
          text("the target only appends, so it keeps up to {} that were taken back, and gets the new ones too",
               counted(rows, "row")));
    read.warnings.merge(report.warnings);
    report = std::move(read);
    return {};
  }

 private:
  [[nodiscard]] Mark mark_at(int index) const { return index == kStart ? Mark{} : marks_[index]; }
  [[nodiscard]] std::span<const Mark> marks_after(int index) const { return std::span(marks_).subspan(index + 1); }

  [[nodiscard]] bool follows_directly(const Mark& before, const Mark& after) const {
    if (!after.is_swap) return before.totals.read + after.read == after.totals.read;
    return std::ranges::any_of(table_.checkpoint().rewinds, [&](const Rewound& each) {
      return each.generation == after.generation && each.commit == before.commit;
    });
  }

  [[nodiscard]] Result<std::vector<Span>> spans_after(int index) const {
    std::vector<Span> spans;
    for (int next = index + 1; next <= last(); ++next) {
      if (!follows_directly(marks_[next - 1], marks_[next]))
        return invalid("another engine has expired the snapshots that say which files were read since then");
      spans.append_range(marks_[next].spans);
    }
    return spans;
  }

  [[nodiscard]] Result<std::vector<Span>> spans_read_by(const MainTable& staged) const {
    std::vector<Span> spans;
    if (connectors::summarize(staged.checkpoint().position).side_files.empty()) return spans;
    for (const iceberg::Snapshot* snapshot : staged.metadata().ancestors() | std::views::reverse) {
      if (snapshot->sequence_number <= table_.metadata().last_sequence_number) continue;
      TRY_ASSIGN(const std::vector<Span> own, lake::load_spans(lake_, staged.state(), snapshot->summary));
      spans.append_range(own);
    }
    return spans;
  }

  // Returns the snapshot that the staged table now builds on, unless that is the current one or none.
  Result<std::optional<std::int64_t>> take_back(const FlowWork& work, Redo& redo, int index, const Mark& mark) const {
    const lake::FlowTable& began = table_.state();
    if (index == kStart && began.checkpoint.backfill.commits.empty()) {
      TRY(redo.start_empty(mark.position));
    } else if (flow_.has_state()) {
      TRY(take_back_to_snapshot(lake_, redo.staging(), began, mark, snapshots_.at(mark.commit)));
      return snapshots_.at(mark.commit);
    } else {
      TRY(take_back_rows(work, lake_, redo.staging(), began, mark,
                         std::ranges::any_of(marks_after(index), &Mark::is_retry)));
    }
    return std::nullopt;
  }

  Syncer& own_;
  const lake::Lake& lake_;
  const Flow& flow_;
  MainTable table_;
  std::vector<Mark> marks_;
  std::map<std::int64_t, std::int64_t> snapshots_;
  std::stop_token stop_;
};

// Fails if the table is in a state that only a sync of the flow can put in order.
Result<void> check_is_settled(const Flow& flow, const MainTable& table) {
  if (flow.target && !table.checkpoint().undelivered.empty())
    return fail(Fault::transient, "the target must have all earlier commits first; run `freshet sync {}`", flow.name);
  TRY_ASSIGN(const auto foreign, files_with_foreign_rows(table));
  if (foreign.empty() && !table.state().was_rolled_back()) return {};
  return invalid("another engine has added rows or rolled the table back; run `freshet sync {}` first", flow.name);
}

Result<Time> time_of(const std::string& when, const MainTable& table) {
  const Time now = table.lake().clock.now();
  if (const auto time = iceberg::time_in(when, now);
      time && !table.metadata().references.contains(when) && !parse_number<std::int64_t>(when))
    return *time;
  return iceberg::find_snapshot(table.metadata(), when, now).transform([](const iceberg::Snapshot* snapshot) {
    return snapshot->time;
  });
}

// The error's message without its advice, which is meant for a sync and not for a rewind.
std::string cause_in(const Error& error) { return error.message.substr(0, error.message.find("; ")); }

}  // namespace

Result<void> rewind_flow(Syncer& own, const std::string& when, const std::stop_token& stop,
                         const OnProgress& on_progress, SyncReport& report) {
  const Flow& flow = own.flow();
  if (flow.family || flow.source.is_log || flow.source.abilities.is_database)
    return invalid("a family's log keeps records only until they are read; use `freshet reset`");
  TRY_ASSIGN(MainTable table, MainTable::load(own.lake(), flow));
  if (!table.metadata().exists()) return not_found("there is no table {} yet", flow.table.full());
  TRY(check_is_settled(flow, table));
  TRY_ASSIGN(const Time time, time_of(when, table));
  const std::int64_t source_since = table.checkpoint().source_since;
  const auto is_early_enough = [&](const Mark& mark) { return mark.time <= time || mark.commit <= source_since; };
  TRY_ASSIGN(Lineage lineage, load_lineage(own.lake(), table.state(), is_early_enough));
  Rewind rewind(own, std::move(table), std::move(lineage), stop);
  const std::vector<Mark>& marks = rewind.marks();

  int index = rewind.last();
  while (index != Rewind::kStart && !is_early_enough(marks[index])) --index;
  if (index != Rewind::kStart && marks[index].time > time)
    report.warnings.insert(
        "the rows from before the switch or the adoption stay, as the source cannot give them again");
  index = rewind.past_idle_commits(index);
  if (index != Rewind::kStart && index == rewind.last()) {
    report.done.emplace_back("has written nothing since then");
    return {};
  }
  const bool is_known = index != Rewind::kStart || (!marks.empty() && marks.front().is_first);
  auto position = is_known ? rewind.position_at(index) : invalid("its commits of that time are no longer known");
  // Its table equals its query over its inputs, so making all rows again gives what a rewind is meant to.
  if (!position && flow.following && flow.following->takes_back && flow.source.reads_flows()) {
    if (auto start = rewind.position_at(Rewind::kStart)) {
      position = std::move(start);
      index = Rewind::kStart;
    }
  }
  if (!position && position.error().fault == Fault::invalid && position.error().code != connectors::kOtherSourceCode)
    return invalid("{}; {}", cause_in(position.error()), rewind.furthest_reach(index));
  TRY(position);
  return rewind.run(index, *std::move(position), {.may_deliver_again = true}, /*keeps_savepoint=*/true, on_progress,
                    report);
}

Result<void> rebuild_flow(Syncer& own, const std::stop_token& stop, SyncReport& report) {
  TRY_ASSIGN(MainTable table, MainTable::load(own.lake(), own.flow()));
  TRY(check_is_settled(own.flow(), table));
  TRY_ASSIGN(Lineage lineage, load_lineage(own.lake(), table.state(), [](const Mark& /*mark*/) { return false; }));
  Rewind rewind(own, std::move(table), std::move(lineage), stop);
  auto position = rewind.position_at(Rewind::kStart);
  if (!position) return std::unexpected(Error{position.error().fault, cause_in(position.error())});
  return rewind.run(Rewind::kStart, *std::move(position), {}, /*keeps_savepoint=*/false, {}, report);
}

Result<bool> follow_rewound_inputs(Syncer& own, const std::stop_token& stop, const OnProgress& on_progress,
                                   SyncReport& report) {
  const Flow& flow = own.flow();
  TRY_ASSIGN(MainTable table, MainTable::load(own.lake(), flow));
  TRY_ASSIGN(const connectors::Inputs inputs, connectors::Inputs::load(own.lake(), flow.source));
  const std::vector<Rewound> causes = inputs.rewinds_under(table.checkpoint().position);
  if (causes.empty()) return true;
  if (own.readable_until() < std::ranges::max(causes, {}, &Rewound::stream_time).stream_time) {
    report.warnings.insert(
        "it keeps its old rows until the new ones of its rewound input can be read, which a paused or failing flow "
        "holds up");
    return false;
  }
  const auto needs_reset = [&](Result<void> done) {
    if (!done && done.error().fault == Fault::invalid) {
      done.error().message = text(
          "an input was rewound or restored, and this flow cannot follow: {}; read it anew with `freshet reset {} "
          "--yes --force`",
          cause_in(done.error()), flow.name);
    }
    return done;
  };
  const bool may_deliver_again = std::ranges::all_of(causes, &Rewound::may_deliver_again);
  if (flow.appends_to_target() && !may_deliver_again) TRY(needs_reset(invalid("its target would get rows twice")));
  TRY(needs_reset(check_is_settled(flow, table)));
  const auto is_allowed = [&](const Mark& mark) { return inputs.allow(mark.position); };
  TRY_ASSIGN(Lineage lineage, load_lineage(own.lake(), table.state(), is_allowed));
  Rewind rewind(own, std::move(table), std::move(lineage), stop);

  const auto go_back_to = [&](int index) -> Result<void> {
    auto position = rewind.position_at(index);
    if (!position) return needs_reset(std::unexpected(position.error()));
    return rewind.run(index, *std::move(position), {.may_deliver_again = may_deliver_again}, /*keeps_savepoint=*/false,
                      on_progress, report);
  };
  int index = rewind.last();
  while (index != Rewind::kStart && (!is_allowed(rewind.marks()[index]) || !rewind.check_table(index))) --index;
  auto done = go_back_to(index);
  // Another input, or a joined table, no longer has its changes of that time.
  if (!done && done.error().code == connectors::kReadAnewCode && index != Rewind::kStart)
    done = go_back_to(Rewind::kStart);
  return done.transform([] { return true; });
}

}  // namespace freshet::coordinator
