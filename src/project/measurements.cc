#include "project/measurements.h"

#include <algorithm>
#include <utility>

#include "base/invariant.h"
#include "coordinator/status.h"
#include "model/definition/location.h"
#include "monitor/diagnosis/slowness.h"

namespace freshet::project {
namespace {

using namespace std::chrono_literals;

constexpr int kMostMeasuringThreads = 24;
constexpr std::size_t kMostOpenInBackground = 16;

// The connections of such a flow are tried while it waits, so that their answers are known by the time that the flow
// counts as held up.
bool has_long_wait(const monitor::FlowFacts& flow, Time now) {
  constexpr Duration kUsualWait = 2s;
  return now - monitor::source_asked_at(flow).value_or(now) > kUsualWait ||
         (flow.open_sync && now - flow.open_sync->phase_since > kUsualWait) ||
         (flow.command && now - flow.command->since > kUsualWait);
}

bool is_troubled(const monitor::FlowFacts& flow, Time now) {
  // A reader may put its sync off by `every`. A flow that is later still waits for a thread, or for a command.
  const bool is_overdue = flow.next_trigger && now - *flow.next_trigger > (2 * flow.flow->every) + 5s;
  return flow.status != monitor::Status::running || flow.health.failures > 0 || monitor::is_lagging(flow, now) ||
         is_overdue || flow.measure.pending.copy_size ||
         flow.measure.delay > flow.flow->alert.delay.value_or(Duration::max());
}

}  // namespace

Measurements::Measurements(const control::ControlDatabase& control) : control_(control), pool_(kMostMeasuringThreads) {}

bool Measurements::is_due(const OfFlow& known, const monitor::Facts& facts, const monitor::FlowFacts& flow,
                          Freshness freshness) {
  if (freshness == Freshness::now || known.definition != flow.flow->definition) return true;
  const Time asked = known.measure.at.value_or(Time());
  // The rest between two questions: 20 times what the last one cost, or once that for each flow if there are more.
  const Duration affordable =
      std::min<Duration>(known.cost * std::max<std::int64_t>(20, std::ssize(facts.flows)), 1min);
  const bool has_read = known.read != flow.past->counts.read;
  if (has_read && known.measure.id.empty()) return true;
  if (!known.measure.delay && flow.past->complete_until > asked + known.cost && facts.now - asked > 5s) return true;
  const bool is_billed = flow.flow->source.abilities.is_billed;
  const Duration least = is_billed ? 1min : 1s;
  // For how long neither a measurement nor a finished sync has told how the source stands.
  const Duration unseen = facts.now - std::max(asked, flow.past->complete_until.value_or(Time()));
  if (freshness == Freshness::recent) {
    if (has_read) return facts.now - asked > (is_billed ? least : std::min<Duration>(affordable, 5s));
    return unseen > std::max({least, affordable, is_billed ? flow.flow->every / 4 : 0s});
  }
  if (is_troubled(flow, facts.now) && facts.now - asked > std::max<Duration>({least, affordable, 5s})) return true;
  return flow.flow->alert.delay && unseen > std::max({least, affordable, *flow.flow->alert.delay / 4});
}

std::uint64_t Measurements::ask(const std::string& lane, std::function<void()> find_out) {
  const std::uint64_t question = ++last_question_;
  open_questions_.insert(question);
  pool_.add(lane, [this, question, find_out = std::move(find_out)] {
    find_out();
    const std::scoped_lock lock(mutex_);
    open_questions_.erase(question);
    answered_.notify_all();
  });
  return question;
}

void Measurements::measure(const Definition& definition, const Flow& flow, std::int64_t read) {
  const Time start = definition.lake.clock.now();
  coordinator::FlowStatus status = coordinator::flow_status(definition.lake, control_, flow);
  const std::scoped_lock lock(mutex_);
  OfFlow& known = flows_[flow.name];
  // While the catalog does not answer, the table is still what it was.
  if (status.id.empty() && !status.delay && known.definition == flow.definition)
    std::tie(status.id, status.totals) = std::tie(known.measure.id, known.measure.totals);
  known.measure = {start, status.id, status.totals, status.pending, status.delay, status.note, status.refusal};
  known.table = flow.table;
  known.definition = flow.definition;
  known.cost = definition.lake.clock.now() - start;
  known.read = read;
  known.unanswered_since.reset();
}

Measurements::Questions Measurements::ask_flows(const std::shared_ptr<const Definition>& definition,
                                                const monitor::Facts& facts, Freshness freshness,
                                                const std::set<std::string>& only) {
  const bool is_large = facts.is_served && only.empty() && facts.flows.size() > kMostFlowsAskedTogether;
  const std::scoped_lock lock(mutex_);
  Questions questions;
  for (const auto& [name, flow] : facts.flows) {
    if (freshness == Freshness::background && open_questions_.size() >= kMostOpenInBackground) break;
    if (!only.empty() && !only.contains(name)) continue;
    if (is_large && !is_troubled(flow, facts.now) && !flow.flow->alert.delay) continue;
    OfFlow& known = flows_[name];
    if (!is_due(known, facts, flow, is_large ? Freshness::background : freshness)) continue;
    const bool is_new = !open_questions_.contains(known.question);
    if (is_new) {
      known.unanswered_since = facts.now;
      known.question = ask(
          "flows of " + flow.connections.front(),
          [this, definition, asked = flow.flow, read = flow.past->counts.read] { measure(*definition, *asked, read); });
    }
    // Only Freshness::now waits for a flow that is known to answer slowly.
    const bool is_worth_waiting_for = known.cost < 1s && (is_new || !known.measure.at);
    if (!is_large && (freshness == Freshness::now || is_worth_waiting_for)) questions.push_back(known.question);
  }
  return questions;
}

void Measurements::measure(const Definition& definition, const NamedConnection& named) {
  const Time start = definition.lake.clock.now();
  {
    const std::scoped_lock lock(mutex_);
    OfConnection& known = connections_[named.name];
    if (std::exchange(known.connection, named.connection) != named.connection) known.health = {};
    known.unanswered_since = start;
  }
  const auto tried = contain_exceptions([&] { return try_connection(named, definition.project, definition.lake); });
  const std::scoped_lock lock(mutex_);
  OfConnection& known = connections_[named.name];
  known.unanswered_since.reset();
  known.ended_at = definition.lake.clock.now();
  known.health.is_silent = !tried && known.ended_at - start >= monitor::kLongestAnswer;
  known.health.checked_at = start;
  known.health.is_testable = tried.value_or(true);
  known.health.error = tried ? "" : tried.error().message;
  if (!tried)
    std::tie(known.health.last_error, known.health.last_error_at) = std::tie(known.health.error, known.ended_at);
}

Measurements::Questions Measurements::ask_connections(const std::shared_ptr<const Definition>& definition,
                                                      const monitor::Facts& facts, Freshness freshness) {
  std::set<std::string> suspect;
  for (const auto& [name, flow] : facts.flows) {
    if (!flow.health.paused &&
        (is_troubled(flow, facts.now) || has_long_wait(flow, facts.now) || (flow.measure.at && !flow.measure.delay)))
      suspect.insert_range(flow.connections);
  }
  const std::scoped_lock lock(mutex_);
  Questions questions;
  for (const NamedConnection& named : definition->connections) {
    OfConnection& known = connections_[named.name];
    const bool is_local = named.is_lake_default && !is_remote(definition->lake.path);
    const bool is_suspect = suspect.contains(named.name) || !known.health.error.empty();
    const Duration rest = is_suspect ? (is_local ? 0s : 3s) : freshness == Freshness::recent ? 10s : 30s;
    if (freshness != Freshness::now && known.connection == named.connection && facts.now - known.ended_at < rest)
      continue;
    const bool is_new = !open_questions_.contains(known.question);
    if (is_new)
      known.question = ask("connection " + named.name, [this, definition, &named] { measure(*definition, named); });
    if (is_new || freshness == Freshness::now) questions.push_back(known.question);
  }
  return questions;
}

bool Measurements::await(const Questions& questions, Duration longest) const {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  std::unique_lock lock(mutex_);
  return std::ranges::all_of(questions, [&](std::uint64_t question) {
    return answered_.wait_until(lock, deadline, [&] { return !open_questions_.contains(question); });
  });
}

bool Measurements::await_all(Duration longest) const {
  std::unique_lock lock(mutex_);
  const Questions open(open_questions_.begin(), open_questions_.end());
  lock.unlock();
  return await(open, longest);
}

monitor::Measure Measurements::measure_of(const Flow& flow, Time now) const {
  const std::scoped_lock lock(mutex_);
  const auto found = flows_.find(flow.name);
  if (found == flows_.end()) return {};
  const OfFlow& known = found->second;
  monitor::Measure measure = known.table == flow.table ? known.measure : monitor::Measure{};
  const Duration silence = now - known.unanswered_since.value_or(now);
  if (silence >= monitor::kLongestAnswer) {
    measure = {.at = known.unanswered_since,
               .id = measure.id,
               .totals = measure.totals,
               .note = "its source or its lake has not answered for " + format_duration(silence)};
  }
  if (known.definition != flow.definition) measure.refusal.reset();
  measure.unanswered_since = known.unanswered_since;
  return measure;
}

monitor::ConnectionHealth Measurements::health_of(const NamedConnection& named, Time now) const {
  const std::scoped_lock lock(mutex_);
  const auto found = connections_.find(named.name);
  if (found == connections_.end() || found->second.connection != named.connection) return {};
  monitor::ConnectionHealth health = found->second.health;
  const std::optional<Time>& asked_at = found->second.unanswered_since;
  const Duration silence = now - asked_at.value_or(now);
  if (silence < monitor::kLongestAnswer) return health;
  health.checked_at = asked_at;
  health.is_testable = health.is_silent = true;
  // The error of the last try, if there is one, says more than the silence does.
  if (health.error.empty()) {
    health.error = health.last_error = "not answering: it was asked " + format_duration(silence) + " ago";
    health.last_error_at = now;
  }
  return health;
}

void Measurements::distrust(const std::string& flow) {
  const std::scoped_lock lock(mutex_);
  const auto found = flows_.find(flow);
  if (found != flows_.end()) found->second.definition.clear();
}

}  // namespace freshet::project
