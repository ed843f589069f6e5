// The part of Runner that runs a sync or a command, and tells the watermarks and the flow's health of it. runner.cc
// has the turn and the timer.
#include <functional>
#include <ranges>
#include <utility>

#include "base/calendar.h"
#include "base/invariant.h"
#include "base/text.h"
#include "connectors/flow/log.h"
#include "connectors/source.h"
#include "coordinator/repair/reset.h"
#include "coordinator/repair/rewind.h"
#include "coordinator/schedule/runner.h"
#include "coordinator/schedule/schedule.h"

namespace freshet::coordinator {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestWaitForLookups = 5min;
// The record of a sync names at most this many of the files that it held back.
constexpr int kMostHeldNamed = 20;

Error paused_error(const std::string& flow) {
  return invalid("the flow is paused; `freshet resume {}` lets it go on", flow).error();
}

}  // namespace

Outcome Runner::sync_now(std::optional<Time> trigger, const OnProgress& on_progress) {
  if (health_.get().paused) return {.error = paused_error(name_)};
  SyncReport total;
  for (int attempt = 1;;) {
    std::optional<Turn> turn(std::in_place, *this);
    const Time began = clock_.now();
    const Outcome outcome = sync_once(trigger, on_progress, attempt);
    outcomes_.add(outcome, clock_.now() - began);
    total += outcome.report;
    if (!outcome.error) return {total};
    if (health_.get().paused) return {total, paused_error(name_)};

    std::unique_lock lock(mutex_);
    if (is_retired_) return {total, outcome.error};
    // A new definition has stopped the sync, which is no failure. It starts again under that definition.
    if (interrupt_.stop_requested()) continue;
    const std::stop_token interrupt = interrupt_.get_token();
    lock.unlock();
    if (needs_a_change(*outcome.error) || attempt == kAttemptsBeforeFailed) return {total, outcome.error};
    turn.reset();
    const Time now = clock_.now();
    clock_.sleep(next_trigger(now, now, {}, attempt++) - now, interrupt);
  }
}

Outcome Runner::act(const Coordinator::Action& action) {
  if (action.yields) let_due_sync_go_first();
  const Turn turn(*this);
  const Time began = clock_.now();
  Outcome outcome;
  const auto done = contained([&]() -> Result<void> {
    const SyncLog::Command command(log_, action.name);
    const std::stop_token stop = begin_work();
    if (stop.stop_requested()) return cancelled();
    if (kind_ == Kind::of_project) context_.watermarks.begin({name_});
    const auto ran = action.run(*syncer_, stop, outcome.report);
    syncer_->publish(stop, outcome.report);
    return ran;
  });
  if (!done) outcome.error = done.error();
  if (kind_ == Kind::ad_hoc) return outcome;
  outcomes_.add(outcome, clock_.now() - began);

  if (done && action.proves_health) {
    const auto forget_failures = [](control::FlowHealth& health) {
      health = {.paused = health.paused, .held_since = health.paused ? health.held_since : std::nullopt};
    };
    if (health_.change(forget_failures)) health_.store();
    const std::scoped_lock lock(mutex_);
    if (next_trigger_) next_trigger_ = clock_.now();
    needs_new_syncer_ |= flow_.source.abilities.is_database;  // The syncer remembers a position that has gone.
  }
  if (action.renews_syncer) ask_for_new_syncer();
  reload_own_checkpoint();
  context_.watermarks.hold(name_, health_.get().held_since);
  if (auto told = context_.observer.committed(name_); !told) outcome.report.warnings.insert(told.error().message);
  context_.on_watermark_moved(name_);
  return outcome;
}

// A bug in one flow's work fails that flow alone. What its syncer remembers can then no longer be trusted.
Result<void> Runner::contained(const std::function<Result<void>()>& work) {
  const RequestTally::Scope counted(&log_.requests());
  auto done = contain_exceptions(work);
  if (!done && done.error().fault == Fault::internal) ask_for_new_syncer();
  return done;
}

void Runner::ask_for_new_syncer() {
  const std::scoped_lock lock(mutex_);
  needs_new_syncer_ = true;
}

std::shared_ptr<const lake::Lake> Runner::current_lake() const {
  const std::scoped_lock lock(mutex_);
  return lake_;
}

// Makes syncer_ current, and returns the token that stops this piece of work.
std::stop_token Runner::begin_work() {
  learn_checkpoints();
  std::unique_lock lock(mutex_);
  interrupt_ = {};
  if (is_retired_) interrupt_.request_stop();
  const std::stop_token stop = interrupt_.get_token();
  if (!needs_new_syncer_) {
    if (std::exchange(has_new_lines_, false)) syncer_->refresh_line_numbers(flow_);
    return stop;
  }
  needs_new_syncer_ = false;
  const Flow flow = flow_;
  auto lake = lake_;
  lock.unlock();

  syncer_.reset();
  syncer_lake_ = std::move(lake);
  log_.use(context_.clusters.executor_for(flow.cluster, name_));
  auto source = context_.make_source ? context_.make_source(flow)
                                     : connectors::make_source(*syncer_lake_, flow, connectors::SourceUse::sync);
  Neighbours neighbours;
  SyncListener listener;
  if (kind_ == Kind::of_project) {
    neighbours = {.readable_until = [this] { return context_.watermarks.limit_of(name_); },
                  .await_lookups = std::bind_front(&Runner::await_lookups, this),
                  .needed_after = [this] { return context_.watermarks.needed_after(name_); },
                  .reader_positions = [this] { return context_.watermarks.reader_positions(name_); },
                  .member_position =
                      [this](const std::string& value) { return context_.watermarks.member_position(name_, value); }};
    listener = {.on_table = std::bind_front(&Runner::note_table, this),
                .on_commit = [this] { return context_.observer.committed(name_); },
                .on_reached = [this](Time time) { context_.watermarks.reached(name_, time); },
                .on_members =
                    [this](const std::vector<std::string>& values) { context_.observer.members_found(name_, values); }};
  }
  syncer_.emplace(*syncer_lake_, log_, flow, std::move(source), std::move(neighbours), std::move(listener));
  return stop;
}

// A log that cannot be read counts as unknown, so that its members sync, and say what is wrong.
void Runner::note_log(const std::string& flow, const lake::FlowTable& table) {
  if (!context_.watermarks.lacks_log(flow, table.last_commit)) return;
  const auto lake = current_lake();
  const auto contents = connectors::read_log(*lake, table);
  if (!contents) return context_.watermarks.forget(flow);
  context_.watermarks.note_log(flow, table, contents->newest());
  context_.observer.members_found(flow, contents->schemas.routes);
}

void Runner::note_table(const lake::FlowTable& table) {
  note_log(name_, table);
  context_.watermarks.note(name_, table);
  log_.note_table({table.flow_id(), table.checkpoint.totals});
}

Outcome Runner::sync_once(std::optional<Time> trigger, const OnProgress& on_progress, int attempt) {
  const bool is_asked_for = attempt > 0;
  std::stop_token stop;
  // The token comes first, so that a pause either is seen here or stops the sync.
  auto synced = contained([&] {
    stop = begin_work();
    return load_health();
  });
  if (health_.get().paused) return is_asked_for ? Outcome{.error = paused_error(name_)} : Outcome{};

  if (!trigger)
    trigger = context_.watermarks.begin(kind_ == Kind::of_project ? std::vector{name_} : std::vector<std::string>{});
  log_.open(*trigger);
  Outcome outcome;
  if (synced && stop.stop_requested()) synced = cancelled();
  if (synced) {
    const SyncCause cause = is_asked_for ? SyncCause::command : SyncCause::schedule;
    synced = contained([&] { return syncer_->sync(*trigger, cause, stop, on_progress, outcome.report); });
  }
  if (!synced && synced.error().code == connectors::kRebuildCode) {
    const std::string why = synced.error().message;
    synced = contained([&] { return rebuild(why, stop, on_progress, outcome.report); });
  }
  if (!synced && synced.error().code == connectors::kTakenBackCode)
    synced = contained([&] { return follow_inputs(*trigger, stop, on_progress, outcome.report); });
  if (!synced) outcome.error = synced.error();
  SyncRecord sync = log_.close();
  sync.was_stopped = outcome.error && stop.stop_requested();
  if (!sync.was_stopped) sync.error = outcome.error;
  sync.held.append_range(outcome.report.held | std::views::take(kMostHeldNamed));
  if (kind_ == Kind::ad_hoc) return outcome;

  const bool gave_up =
      sync.error && (attempt == kAttemptsBeforeFailed || (is_asked_for && needs_a_change(*sync.error)));
  // Until the observer has the sync, status shows the flow as it was before it. So the disk's turn comes last.
  const bool must_store_health = !sync.was_stopped && update_health(sync, outcome, gave_up);
  context_.observer.sync_finished(sync);
  if (must_store_health) health_.store();
  context_.on_watermark_moved(name_);
  if (sync.was_stopped && !is_asked_for) outcome.error.reset();
  return outcome;
}

// A database's table has changed so that its member needs a new one. The old rows stay until that is filled.
Result<void> Runner::rebuild(const std::string& why, const std::stop_token& stop, const OnProgress& on_progress,
                             SyncReport& report) {
  const SyncLog::Command command(log_, "reset");
  TRY(reset_flow(*syncer_, /*force=*/false, stop, on_progress, report));
  report.done.insert(report.done.begin(), why);
  syncer_->publish(stop, report);
  reload_own_checkpoint();
  ask_for_new_syncer();  // The syncer remembers the old table.
  return {};
}

// An input has taken back rows that the flow has read. The sync after the rewind delivers and publishes.
Result<void> Runner::follow_inputs(Time trigger, const std::stop_token& stop, const OnProgress& on_progress,
                                   SyncReport& report) {
  const SyncLog::Command command(log_, "rewind");
  TRY_ASSIGN(const bool has_followed, follow_rewound_inputs(*syncer_, stop, on_progress, report));
  if (!has_followed) return {};
  reload_own_checkpoint();
  TRY(context_.observer.committed(name_));
  return syncer_->sync(trigger, SyncCause::command, stop, on_progress, report);
}

bool Runner::update_health(const SyncRecord& sync, const Outcome& outcome, bool gave_up) {
  const auto update = [&](control::FlowHealth& health) {
    health = health_after(health, sync, outcome.report, gave_up);
    context_.watermarks.hold(name_, health.held_since);
  };
  // A first sync that found nothing leaves no commit, so its health is what tells a later process of it.
  const bool was_awaited = outcome.report.is_caught_up && context_.watermarks.note_synced(name_);
  const bool has_changed = health_.change(update);
  const std::scoped_lock lock(mutex_);
  has_synced_ = true;
  return has_changed || outcome.report.commits > 0 || was_awaited;
}

Result<void> Runner::await_lookups(Time time, const std::stop_token& stop) {
  const Time deadline = clock_.now() + (context_.has_threads ? kLongestWaitForLookups : 0s);
  while (context_.watermarks.limit_of(name_) < time) {
    if (clock_.now() < deadline && clock_.sleep(50ms, stop)) continue;
    return fail(Fault::transient,
                "a lookup that it joins has never synced, or is not complete through {}; `freshet why {}` says which",
                format_time(time), name_);
  }
  return {};
}

// The watermarks need the checkpoints of the flows around this one. Scheduled flows each load their own, so a table
// that hangs holds up only its flow and those that read it. Without a schedule, no other flow will.
void Runner::learn_checkpoints() {
  if (kind_ == Kind::ad_hoc) return;
  const auto lake = current_lake();
  const auto reach = context_.is_scheduling ? Watermarks::Reach::upstream : Watermarks::Reach::connected;
  for (const auto& [flow, table] : context_.watermarks.unknown_around(name_, reach)) {
    // A table that cannot be loaded says so in its own flow's sync.
    const auto loaded = contain_exceptions(std::bind_front(&lake::load_flow_table, std::cref(*lake), table));
    if (loaded && flow == name_) {
      note_table(*loaded);
    } else if (loaded) {
      note_log(flow, *loaded);
      context_.watermarks.note(flow, *loaded);
    }
    context_.watermarks.mark_tried(flow);
  }
}

// After a command or a repair, which may have taken the table back.
void Runner::reload_own_checkpoint() {
  context_.watermarks.forget(name_);
  learn_checkpoints();
}

}  // namespace freshet::coordinator
