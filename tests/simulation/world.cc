#include "world.h"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <ranges>
#include <utility>

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;

// The rows of `some` that `others` lacks, for a message.
std::string beyond(const Content& some, const Content& others) {
  Content more;
  std::ranges::set_difference(some, others, std::back_inserter(more));
  std::string written;
  for (const auto& [key, id] : more) written += text(" {}:{}", key, id);
  return written.empty() ? " none" : written;
}

}  // namespace

bool World::happens(int one_in, const std::string& event) {
  if (!chance.one_in(one_in)) return false;
  count(event);
  trace("! " + event);
  return true;
}

void World::trace(std::string_view line) {
  verdict.fingerprint = (verdict.fingerprint * 31) + std::hash<std::string_view>()(line);
  if (settings.traces && verdict.problem.empty())
    std::puts(text("{:%d %T} {}{}", now, std::string(frozen, '>'), line).c_str());
}

void World::report(std::string problem) {
  if (verdict.problem.empty()) verdict.problem = std::move(problem);
}

void World::expect_same(const std::string& what, const Content& found, const Content& wanted) {
  if (found == wanted) return;
  report(text("{} has wrong rows; too many:{}; too few:{}", what, beyond(found, wanted), beyond(wanted, found)));
}

void World::expect_no_bug(const Error& error) {
  if (error.fault == Fault::internal) report("Freshet has met a bug of its own: " + error.message);
}

bool World::may_surprise_a_coordinator() const {
  return verdict.events.contains("frozen writers") || (stale_write && verdict.events.contains("crashes"));
}

bool World::is_deletion(std::int64_t id) const {
  return std::ranges::any_of(partitions | std::views::join, [&](const Record& record) {
    return record.id == id && record.kind == Record::Kind::deletion;
  });
}

void World::land_late_call() {
  const auto call = late_calls.begin() + chance.index_in(late_calls);
  const auto land = std::move(*call);
  late_calls.erase(call);
  stale_write = true;
  land();
}

void World::end_faults() {
  odds = {};
  writes_until_room = 0;
  while (!late_calls.empty()) land_late_call();
}

Result<void> World::interleave(std::size_t jobs, const IndexedJob& job) {
  count("jobs run together");
  std::vector<std::size_t> left(jobs);
  std::ranges::iota(left, 0);
  std::vector<Result<void>> results(jobs);
  for (bool has_failed = false; !left.empty();) {
    std::swap(left.back(), left[chance.index_in(left)]);
    const std::size_t index = left.back();
    left.pop_back();
    if (has_failed && chance.one_in(2)) continue;
    ++jobs_open;
    results[index] = job(index);
    --jobs_open;
    has_failed |= !results[index];
  }
  for (Result<void>& result : results) TRY(std::move(result));
  return {};
}

bool Caller::sleep(Duration duration, const std::stop_token& /*stop*/) {
  world.now += duration;
  return is_alive();
}

void Caller::let_others_act() {
  world.now += 1ms;
  if (world.happens(world.odds.slow, "slow calls")) world.now += world.chance.pick<Duration>({1s, 1min, 2h});
  if (!world.late_calls.empty() && world.chance.one_in(40)) world.land_late_call();
  if (world.chance.one_in(world.odds.outsider)) world.outsider_acts();
  if (world.frozen == 0 && world.happens(world.odds.freeze, "frozen writers")) {
    ++world.frozen;
    world.while_frozen();
    --world.frozen;
    world.running = this;
    was_overtaken = true;
    world.trace("! thawed");
  }
}

Result<void> Caller::read(std::string_view verb, std::string_view what) {
  if (role == Role::outsider) return {};
  if (!is_alive()) return fail(Fault::transient, "crashed");
  let_others_act();
  world.trace(std::string(verb).append(" ").append(what));
  // An idle sync makes hardly any call but to find its tables, so those fail more often.
  const bool may_be_idle = verb == "find" && objects_read == 0;
  if (!world.happens(may_be_idle ? world.odds.failed / 10 : world.odds.failed, "failed calls")) return {};
  ++failed_calls;
  return fail(Fault::transient, "cannot {} {}", verb, what);
}

Result<void> Caller::write(Write kind, std::string_view what, const std::function<Result<void>()>& apply) {
  if (role == Role::outsider) return apply();
  // A crash anywhere between two writes leaves the same behind, so these are all the places for one.
  if (is_alive() && world.counts_writes)
    has_crashed_ = world.happens(world.verdict.writes++ == world.settings.crash_at ? 1 : world.odds.crash, "crashes");
  TRY(read(kind == Write::removal ? "delete" : "write", what));
  if (world.happens(world.odds.full_disk, "full disks")) world.writes_until_room = 1 + world.chance.below(20);
  if (kind != Write::removal && world.writes_until_room > 0) {
    --world.writes_until_room;
    return fail(Fault::transient, "cannot write {}: No space left on device", what);
  }

  world.stale_write = was_overtaken;
  // Pointers and deliveries are few among the writes, and are where most can go wrong.
  const bool is_decisive = kind == Write::pointer || kind == Write::delivery;
  const auto odds = [&](int usual) { return is_decisive && usual > 0 ? 1 + (usual / 10) : usual; };
  if (world.happens(odds(world.odds.duplicated), "duplicated calls")) {
    std::ignore = apply();
    let_others_act();
    world.stale_write = was_overtaken;
    return apply();
  }
  if (world.happens(odds(world.odds.unanswered), "unanswered calls")) {
    std::ignore = apply();
  } else if (world.happens(odds(world.odds.late), "late calls")) {
    world.late_calls.emplace_back([&shared = world, apply, line = text("! late: {}", what)] {
      shared.trace(line);
      std::ignore = apply();
    });
  } else {
    return apply();
  }
  const bool knows = kind != Write::pointer || world.settings.bug == Bug::lost_answer_is_a_failure;
  return fail(knows ? Fault::transient : Fault::outcome_unknown, "no answer for {}", what);
}

}  // namespace freshet::simulation
