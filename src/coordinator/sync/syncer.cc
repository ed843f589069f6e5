#include "coordinator/sync/syncer.h"

#include <algorithm>
#include <utility>

#include "base/damage.h"
#include "connectors/source.h"
#include "coordinator/sync/sync.h"
#include "table/layout.h"

namespace freshet::coordinator {
namespace {

// Measuring a backlog may cost a call to the source, so a busy flow does it only this often.
constexpr std::chrono::seconds kBetweenBacklogMeasurements{10};

std::string damage_remedy(const Flow& flow, bool needs_force = false) {
  return flow.target ? "empty the target and " + reset_remedy(flow.name, true) : reset_remedy(flow.name, needs_force);
}

}  // namespace

Syncer::Syncer(const lake::Lake& lake, SyncLog& log, Flow flow, std::unique_ptr<connectors::Source> source,
               Neighbours neighbours, SyncListener listener)
    : lake_(lake),
      log_(log),
      flow_(std::move(flow)),
      source_(std::move(source)),
      neighbours_(std::move(neighbours)),
      listener_(std::move(listener)) {}

std::unique_ptr<Syncer> Syncer::staging_syncer(const lake::Lake& staging, const Flow& flow,
                                               lake::FlowColumns former_columns) const {
  auto syncer = std::make_unique<Syncer>(
      staging, log_, flow, connectors::make_source(lake_, flow, connectors::SourceUse::reset), neighbours_);
  syncer->former_columns_ = std::move(former_columns);
  return syncer;
}

Result<void> Syncer::sync(Time trigger, SyncCause cause, const std::stop_token& stop, const OnProgress& on_progress,
                          SyncReport& report) {
  if (flow_.family) report.warnings.insert_range(flow_.family->refusals);
  if (flow_.lists_members()) return list_members(stop, report);
  // A command always loads the tables, so that it also finds damage to files that the catalog does not know of.
  if (cause == SyncCause::command) memory_.at_rest.reset();
  TRY_ASSIGN(const std::optional<Time> through, look_while_at_rest(trigger, stop));
  if (through && !source_->has_work()) {
    listener_.on_reached(*through);
    source_->acknowledge();
    report.warnings.insert_range(memory_.at_rest->warnings);
    log_.enter(Phase::catalog);
    return conclude(report);
  }
  log_.enter(Phase::catalog);
  const auto commit = [&](const std::unique_ptr<Sync>& open) {
    return open->commit_backlog(cause, through, on_progress);
  };
  auto synced = with_remedy(damage_remedy(flow_), Sync::open(*this, trigger, stop, report).and_then(commit));
  // The cause may be a damaged file, of which someone is about to put back a sound copy.
  if (!synced && needs_a_change(synced.error())) lake_.store.forget_copies();
  return synced;
}

Result<void> Syncer::list_members(const std::stop_token& stop, SyncReport& report) {
  TRY(look({}, "", {}, {}, stop));
  const std::vector<std::string> found = source_->members_found();
  const std::set<std::string> present(found.begin(), found.end());
  std::vector<std::string> known = flow_.family.value().values;
  std::erase_if(known, [&](const std::string& value) { return !present.contains(value); });
  MemberRegister members(flow_.family.value().rules, known);
  for (const std::string& value : found) {
    if (const auto admitted = members.admit(value); !admitted) report.warnings.insert(admitted.error().message);
  }
  listener_.on_members(members.values());
  return conclude(report);
}

Result<std::optional<Time>> Syncer::look_while_at_rest(Time trigger, const std::stop_token& stop) {
  const Time now = lake_.clock.now();
  std::optional<SyncMemory::AtRest>& at_rest = memory_.at_rest;
  if (!at_rest || !memory_.maintainer.is_resting(now) || !memory_.publisher.is_resting(now)) return std::nullopt;
  if (now < at_rest->checked_at || now >= at_rest->checked_at + lake_.catalog.idle_check_period()) {
    TRY_ASSIGN(const bool table_is_same, lake_.catalog.is_current(flow_.table, at_rest->table_metadata));
    if (!table_is_same) return std::nullopt;
    TRY_ASSIGN(const bool quarantine_is_same,
               lake_.catalog.is_current(flow_.table.quarantine(), at_rest->quarantine_metadata));
    if (!quarantine_is_same) return std::nullopt;
    at_rest->checked_at = now;
  }
  return look(at_rest->position, at_rest->side_folder, at_rest->totals, trigger, stop);
}

Result<Time> Syncer::look(const Position& from, const std::string& side_folder, const Counts& totals, Time stream_time,
                          const std::stop_token& stop) {
  log_.enter(Phase::source);
  const bool reads_flows = flow_.source.reads_flows();
  const Time through = reads_flows ? neighbours_.readable_until() : stream_time;
  source_->limit_to(through);
  // Without its position, a reset cannot tell whether the source still holds all that was read.
  TRY(with_remedy(damage_remedy(flow_, /*needs_force=*/true), source_->look(from, side_folder, stop)));

  const bool has_work = source_->has_work();
  if (!has_work || !flow_.source.abilities.is_costly_to_measure ||
      lake_.clock.now() >= memory_.next_backlog_measurement) {
    if (const auto pending = source_->pending(totals.bytes / std::max<std::int64_t>(1, totals.read)))
      log_.found(*pending);
    if (has_work) memory_.next_backlog_measurement = lake_.clock.now() + kBetweenBacklogMeasurements;
  }
  return through;
}

Result<void> Syncer::conclude(SyncReport& report) {
  Result<void> outcome;
  for (const Error& notice : source_->notices()) {
    if (notice.fault == Fault::transient || !outcome) {
      report.warnings.insert(notice.message);
    } else {
      outcome = std::unexpected(notice);
    }
  }
  report.held = source_->held();
  std::ranges::stable_sort(
      report.held, {}, [](const HeldInput& each) { return std::pair(!each.fails, each.fails ? Time() : each.since); });
  report.is_caught_up = outcome.has_value();
  return outcome;
}

Result<void> Syncer::retry_quarantine(Time trigger, const std::stop_token& stop, SyncReport& report) {
  TRY_ASSIGN(const auto open, Sync::open(*this, trigger, stop, report));
  return open->retry_quarantine();
}

Result<bool> Syncer::backfill(const Flow& files, const std::stop_token& stop, const OnProgress& on_progress,
                              SyncReport& report) {
  Syncer other(lake_, log_, files, connectors::make_source(lake_, files), neighbours_, listener_);
  TRY_ASSIGN(const auto open, Sync::open(other, lake_.clock.now(), stop, report));
  return open->backfill(on_progress);
}

FlowWork Syncer::work(const std::stop_token& stop, SyncReport& report) {
  return work_with(stop, report, [this] {
    memory_.last_instant = std::max(lake_.clock.now(), memory_.last_instant) + Duration(1);
    return table::instant_of(memory_.last_instant);
  });
}

FlowWork Syncer::work_with(const std::stop_token& stop, SyncReport& report, std::function<std::string()> next_instant) {
  return {flow_,
          log_,
          stop,
          report,
          std::move(next_instant),
          neighbours_.needed_after,
          neighbours_.reader_positions,
          neighbours_.member_position};
}

void Syncer::forget_files_of(const MainTable& table) {
  memory_.maintainer.note_sync_start(table);
  memory_.publisher = {};
  lake_.store.forget_copies();
}

Result<void> Syncer::maintain(Services services, const std::stop_token& stop, SyncReport& report) {
  const auto run = [&](const std::unique_ptr<Sync>& open) { return open->maintain(services); };
  return with_remedy(damage_remedy(flow_), Sync::open(*this, lake_.clock.now(), stop, report).and_then(run));
}

void Syncer::publish(const std::stop_token& stop, SyncReport& report) {
  if (flow_.mirrors.empty() && flow_.publish_to.empty()) return;
  if (const auto open = Sync::open(*this, lake_.clock.now(), stop, report)) {
    (*open)->publish();
  } else {
    report.warnings.insert("the mirrors and further catalogs are behind: " + open.error().message);
  }
}

}  // namespace freshet::coordinator
