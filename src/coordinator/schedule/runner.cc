#include "coordinator/schedule/runner.h"

#include <malloc.h>
#include <algorithm>
#include <ranges>
#include <utility>

#include "base/calendar.h"
#include "base/invariant.h"
#include "base/log.h"
#include "base/text.h"
#include "connectors/flow/log.h"
#include "connectors/source.h"
#include "coordinator/repair/reset.h"
#include "coordinator/repair/rewind.h"
#include "coordinator/schedule/schedule.h"
#include "model/messages/messages.h"

namespace freshet::coordinator {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestWaitForLookups = 5min;
// At the start, a flow waits this long for its readers to load their tables. See Watermarks::knows_readers_of.
constexpr Duration kLongestWaitForReaders = 2s;
constexpr Duration kLongestRest = 10min;
constexpr int kMostHeldNamed = 20;

bool slides_with_the_clock(const Flow& flow) {
  return flow.aggregation && flow.aggregation->window && !flow.aggregation->time;
}

// Such a member syncs only when the log has records for it, and now and then for its table's services.
bool rests_when_idle(const Flow& flow) {
  return flow.source.is_log && !flow.retention && !flow.quarantine_retention && !flow.alert.silent_for;
}

// Flows that read through one connection get one name. It must not hold the connection's secrets.
std::string source_lane(const Flow& flow) {
  const std::string connection = to_message(LakeDefinition{.connection = flow.source.connection});
  return text("{} {:016x}", flow.source.connector, std::hash<std::string>()(connection));
}

Error is_paused_error(const std::string& flow) {
  return invalid("the flow is paused; `freshet resume {}` lets it go on", flow).error();
}

}  // namespace

Runner::Turn::Turn(Runner& runner) : runner_(runner) {
  std::unique_lock lock(runner.mutex_);
  ++runner.waiting_commands_;
  runner.turn_ended_.wait(lock, [&] { return !runner.is_busy_; });
  --runner.waiting_commands_;
  runner.is_busy_ = true;
}

// Setting the timer throws only if memory runs out, and a flow that has lost its timer must not go unnoticed.
// NOLINTNEXTLINE(bugprone-exception-escape)
Runner::Turn::~Turn() {
  const std::scoped_lock lock(runner_.mutex_);
  runner_.is_busy_ = false;
  runner_.turn_ended_.notify_all();
  runner_.set_timer();
}

Runner::Runner(RunnerContext& context, const Flow& flow, const lake::Lake& lake, Kind kind,
               const std::optional<control::FlowHealth>& health)
    : context_(context),
      name_(flow.name),
      table_(flow.table),
      kind_(kind),
      clock_(lake.clock),
      log_(flow.name, lake.clock, context.observer),
      health_(context.control, flow.name, health),
      outcomes_(flow.name, kind == Kind::of_project ? &context.observer : nullptr),
      flow_(flow),
      lake_(std::make_shared<lake::Lake>(lake)),
      on_stop_(context.stop, [this] { retire(); }) {
  if (health && health->held_since) context_.watermarks.hold(name_, health->held_since);
}

void Runner::start() {
  const std::scoped_lock lock(mutex_);
  started_at_ = next_trigger_ = clock_.now();
  // Even a flow that is not due runs once, to load the checkpoint that its neighbours need.
  if (!is_retired_)
    context_.scheduler.set(name_, {*started_at_, lane(), [self = shared_from_this()] { self->on_timer(); }});
}

void Runner::retire() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_retired_, true)) return;
  interrupt_.request_stop();
  if (started_at_) context_.scheduler.cancel(name_);
}

void Runner::await_idle() { const Turn turn(*this); }

void Runner::wake() {
  const std::scoped_lock lock(mutex_);
  set_timer();
}

void Runner::redefine(const Flow& flow, const lake::Lake& lake) {
  const std::scoped_lock lock(mutex_);
  has_new_lines_ = true;
  if (std::exchange(flow_, flow).definition != flow.definition) {
    is_redefined_ = true;
    lake_ = std::make_shared<lake::Lake>(lake);
    if (next_trigger_) next_trigger_ = clock_.now();
    interrupt_.request_stop();
  }
  set_timer();  // Its neighbours may have changed too.
}

Result<void> Runner::set_paused(bool paused) {
  TRY(load_health());
  if (health_.get().paused == paused) return {};
  std::optional<Time> since;
  if (paused) {
    const Time now = context_.watermarks.begin({name_});
    since = log_.current().value_or(SyncRecord{name_, now}).triggered_at;
  }
  TRY(health_.change_durably([&](control::FlowHealth& health) {
    health.paused = paused;
    if (!health.held_since) health.held_since = since;
  }));
  const std::scoped_lock lock(mutex_);
  if (next_trigger_) next_trigger_ = clock_.now();
  interrupt_.request_stop();
  set_timer();
  return {};
}

Result<void> Runner::load_health() {
  TRY_ASSIGN(const bool is_new, health_.load());
  if (const auto since = health_.get().held_since; is_new && since) context_.watermarks.hold(name_, since);
  return {};
}

FlowActivity Runner::activity() const {
  FlowActivity activity{.health = health_.get(), .open_sync = log_.current(), .command = log_.command()};
  const std::scoped_lock lock(mutex_);
  if (!activity.health.paused && !activity.open_sync && next_trigger_ != Time::max() &&
      !(rests_when_idle(flow_) && next_trigger_ < clock_.now()))
    activity.next_trigger = next_trigger_;
  return activity;
}

void Runner::set_timer() {
  // Whoever has the turn sets the timer on giving it up.
  if (!started_at_ || is_retired_ || is_busy_) return;
  const Duration wait = context_.watermarks.is_untried(name_) ? 0s : time_until_due();
  context_.scheduler.set(name_, {clock_.now() + wait, lane(), [self = shared_from_this()] { self->on_timer(); }});
}

// Zero or less if a sync is due.
Duration Runner::time_until_due() {
  const control::FlowHealth health = health_.get();
  if (health.paused) return 1h;
  const Time now = clock_.now();
  const Duration left = *next_trigger_ - now;
  if (left > std::max<Duration>(flow_.every, 1min)) return 0s;  // The clock has been set back.
  if (left > 0s) return left;
  if (now < *started_at_ + kLongestWaitForReaders && now >= *started_at_ &&
      !context_.watermarks.knows_readers_of(name_))
    return 10ms;
  // A reader whose inputs have nothing for it keeps its trigger for a while, to fire as soon as they do.
  const bool may_defer =
      flow_.source.reads_flows() && health.failures == 0 && !(has_synced_ && slides_with_the_clock(flow_));
  const Duration patience = has_synced_ && rests_when_idle(flow_) ? std::max(flow_.every, kLongestRest) : flow_.every;
  return may_defer && !context_.watermarks.is_ready(name_, flow_.every) ? left + patience : left;
}

// Syncs that may all wait for one thing share a lane, so that they cannot take all of the scheduler's threads.
std::string Runner::lane() const {
  if (health_.get().failures > 0) return "failing";
  if (!flow_.joins.empty()) return "joining";
  return text("source {}", source_lane(flow_));
}

void Runner::on_timer() {
  {
    const std::scoped_lock lock(mutex_);
    if (is_retired_ || is_busy_ || waiting_commands_ > 0) return;
    is_busy_ = true;
  }
  const Turn turn(*this, std::adopt_lock);
  const auto ran = contain_exceptions([&] {
    sync_on_schedule();
    return Result<void>();
  });
  if (ran) return;
  log_error(text("{}: {}", name_, ran.error().message));
  const std::scoped_lock lock(mutex_);
  next_trigger_ = clock_.now() + 1min;
}

void Runner::sync_on_schedule() {
  if (context_.watermarks.is_untried(name_)) {
    learn_checkpoints();
    context_.on_watermark_moved(name_);
  }
  std::unique_lock lock(mutex_);
  if (time_until_due() > 0s) return;
  next_trigger_ = Time::max();
  lock.unlock();

  const Time trigger = clock_.now();
  const Outcome outcome = sync_once({}, {}, 0);
  const Time finished = clock_.now();

  lock.lock();
  // A new definition, or a resume, may have asked for a sync at once.
  next_trigger_ = std::min(*next_trigger_, next_trigger(trigger, finished, flow_.every, health_.get().failures));
  const Duration until_next = *next_trigger_ - finished;
  lock.unlock();
  outcomes_.add(outcome, finished - trigger, until_next);
  if (outcome.report.commits > 0) malloc_trim(0);  // Between syncs a flow holds next to nothing.
}

Outcome Runner::sync_now(std::optional<Time> trigger, const OnProgress& on_progress) {
  if (health_.get().paused) return {.error = is_paused_error(name_)};
  SyncReport total;
  for (int attempt = 1;;) {
    std::optional<Turn> turn(std::in_place, *this);
    const Time began = clock_.now();
    const Outcome outcome = sync_once(trigger, on_progress, attempt);
    outcomes_.add(outcome, clock_.now() - began);
    total += outcome.report;
    if (!outcome.error) return {total};
    if (health_.get().paused) return {total, is_paused_error(name_)};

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

void Runner::let_due_sync_go_first() {
  constexpr Duration kLongestWait = 5s;
  std::unique_lock lock(mutex_);
  if (!started_at_ || !context_.has_threads || is_retired_ || time_until_due() > 0s) return;
  turn_ended_.wait_for(lock, kLongestWait);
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
    health_.change([](control::FlowHealth& health) {
      health = {.paused = health.paused, .held_since = health.paused ? health.held_since : std::nullopt};
    });
    const std::scoped_lock lock(mutex_);
    if (next_trigger_) next_trigger_ = clock_.now();
    is_redefined_ |= flow_.source.abilities.is_database;  // The syncer remembers a position that has gone.
  }
  if (action.renews_syncer) {
    const std::scoped_lock lock(mutex_);
    is_redefined_ = true;
  }
  context_.watermarks.forget(name_);
  learn_checkpoints();
  context_.watermarks.hold(name_, health_.get().held_since);
  if (auto told = context_.observer.committed(name_); !told) outcome.report.warnings.insert(told.error().message);
  context_.on_watermark_moved(name_);
  return outcome;
}

// A bug in one flow's work fails that flow alone. What its syncer remembers can then no longer be trusted.
Result<void> Runner::contained(const std::function<Result<void>()>& work) {
  const RequestTally::Scope counted(&log_.requests());
  auto done = contain_exceptions(work);
  if (!done && done.error().fault == Fault::internal) {
    const std::scoped_lock lock(mutex_);
    is_redefined_ = true;
  }
  return done;
}

// Makes syncer_ current, and returns the token that stops this piece of work.
std::stop_token Runner::begin_work() {
  learn_checkpoints();
  std::unique_lock lock(mutex_);
  interrupt_ = {};
  if (is_retired_) interrupt_.request_stop();
  const std::stop_token stop = interrupt_.get_token();
  if (!is_redefined_) {
    if (std::exchange(has_new_lines_, false)) syncer_->refresh_line_numbers(flow_);
    return stop;
  }
  is_redefined_ = false;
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
  std::unique_lock lock(mutex_);
  const auto lake = lake_;
  lock.unlock();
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
  if (health_.get().paused) return is_asked_for ? Outcome{.error = is_paused_error(name_)} : Outcome{};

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
  if (!sync.was_stopped) record_health(sync, outcome, gave_up);
  context_.observer.sync_finished(sync);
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
  context_.watermarks.forget(name_);
  learn_checkpoints();
  const std::scoped_lock lock(mutex_);
  is_redefined_ = true;  // The syncer remembers the old table.
  return {};
}

// An input has taken back rows that the flow has read. The sync after the rewind delivers and publishes.
Result<void> Runner::follow_inputs(Time trigger, const std::stop_token& stop, const OnProgress& on_progress,
                                   SyncReport& report) {
  const SyncLog::Command command(log_, "rewind");
  TRY_ASSIGN(const bool has_followed, follow_rewound_inputs(*syncer_, stop, on_progress, report));
  if (!has_followed) return {};
  context_.watermarks.forget(name_);
  learn_checkpoints();
  TRY(context_.observer.committed(name_));
  return syncer_->sync(trigger, SyncCause::command, stop, on_progress, report);
}

void Runner::record_health(const SyncRecord& sync, const Outcome& outcome, bool gave_up) {
  const auto update = [&](control::FlowHealth& health) {
    health = health_after(health, sync, outcome.report, gave_up);
    context_.watermarks.hold(name_, health.held_since);
  };
  // A first sync that found nothing leaves no commit, so its health is what tells a later process of it.
  const bool was_awaited = outcome.report.is_caught_up && context_.watermarks.note_synced(name_);
  health_.change(update, /*store_anyway=*/outcome.report.commits > 0 || was_awaited);
  const std::scoped_lock lock(mutex_);
  has_synced_ = true;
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
  std::unique_lock lock(mutex_);
  const auto lake = lake_;
  lock.unlock();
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

}  // namespace freshet::coordinator
