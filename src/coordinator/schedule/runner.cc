#include "coordinator/schedule/runner.h"

#include <malloc.h>
#include <algorithm>
#include <utility>

#include "base/invariant.h"
#include "base/log.h"
#include "base/text.h"
#include "coordinator/schedule/schedule.h"
#include "model/messages/messages.h"

namespace freshet::coordinator {
namespace {

using namespace std::chrono_literals;

// At the start, a flow waits this long for its readers to load their tables. See Watermarks::knows_readers_of.
constexpr Duration kLongestWaitForReaders = 2s;
constexpr Duration kLongestRest = 10min;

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
  if (!is_retired_) set_timer_for(*started_at_);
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
    needs_new_syncer_ = true;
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
  set_timer_for(clock_.now() + wait);
}

void Runner::set_timer_for(Time due) {
  context_.scheduler.set(name_, {due, lane(), [self = shared_from_this()] { self->on_timer(); }});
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

void Runner::let_due_sync_go_first() {
  constexpr Duration kLongestWait = 5s;
  std::unique_lock lock(mutex_);
  if (!started_at_ || !context_.has_threads || is_retired_ || time_until_due() > 0s) return;
  turn_ended_.wait_for(lock, kLongestWait);
}

}  // namespace freshet::coordinator
