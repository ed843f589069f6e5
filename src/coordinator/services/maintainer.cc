#include "coordinator/services/maintainer.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "table/iceberg/snapshot.h"
#include "table/planning/compaction.h"

namespace freshet::coordinator {
namespace {

// Planning reads all of a table's manifests. So a table with many files is looked at less often than a small one: after
// one commit for each so many files.
constexpr std::int64_t kFilesPerCommit = 1000;
// A row is written again about this often on its way into a large file. A budget that allows as much keeps up.
constexpr Bytes kRewritesPerRow = 4;
constexpr std::chrono::minutes kRestAfterFailure{10};
// The time between periodic runs, while a table changes and while it does not.
constexpr std::chrono::minutes kBusyPeriod{10};
constexpr std::chrono::minutes kQuietPeriod{60};

struct NamedService {
  const char* name;
  MakeService make;
  bool is_optional = true;  // `maintenance: {automatic: false}` turns it off.
};

// In the order that they run in.
constexpr std::array kServices =
    std::to_array<NamedService>({{"aggregation compaction", make_state_compaction, false},
                                 {"change set compaction", make_change_set_compaction, false},
                                 {"trimming", make_log_trimming},
                                 {"retention", make_retention},
                                 {"compaction", make_compaction},
                                 {"expiry", make_expiry},
                                 {"cleaning", make_grace_deletion},
                                 {"cleaning", make_orphan_removal}});

// Serves the main table and then its quarantine. Returns whether the budget left work undone.
Result<bool> run_service(MakeService make, const FlowWork& work, MainTable& main, std::optional<Bytes> budget,
                         const Maintainer::CatchUpMirrors& catch_up_mirrors,
                         std::unique_ptr<BackgroundRewrite>* background = nullptr) {
  bool has_work_left = false;
  for (ManagedTable* table : std::initializer_list<ManagedTable*>{&main, &main.quarantine()}) {
    if (!table->metadata().exists()) continue;
    const ServicedTable serviced{work, main, *table, budget, catch_up_mirrors, table == &main ? background : nullptr};
    const auto service = make();
    TRY_ASSIGN(const TableService::Planned planned, service->plan(serviced));
    if (planned != TableService::Planned::nothing) TRY(service->commit(serviced));
    has_work_left |= planned == TableService::Planned::part;
  }
  return has_work_left;
}

// Only a flow that syncs often is held up by a compaction. With a key, its next commit would change the files being
// compacted, and Hudi's mirror would take the new files for those of a killed task.
bool suits_background_compaction(const FlowWork& work) {
  constexpr std::chrono::seconds kOften{10};
  const Flow& flow = work.flow;
  return flow.every <= kOften && work.executor.units() > 1 && flow.merging.rule != Merging::Rule::upsert &&
         !flow.mirrors.contains(TableFormat::hudi) && flow.maintenance.orphan_age >= BackgroundRewrite::kLongestWait;
}

Duration period_of(const Flow& flow, bool has_changed) {
  Duration period = std::min<Duration>(has_changed ? kBusyPeriod : kQuietPeriod, flow.maintenance.orphan_age);
  if (flow.retention) period = std::min(period, flow.retention->keep / 10);
  if (flow.quarantine_retention) period = std::min(period, *flow.quarantine_retention / 10);
  return std::min(period, flow.maintenance.keep_history / 10);
}

}  // namespace

void Maintainer::note_commit(const Batch& batch) {
  ++commits_;
  for (const DataFile& file : batch.files) added_ += table::rewrite_cost(file);
}

bool Maintainer::is_resting(Time now) const { return now < next_periodic_run_ && !has_work_left_ && failures_.empty(); }

Occasion Maintainer::next_occasion(const Flow& flow, const MainTable& table) {
  const Time now = table.lake().clock.now();
  const std::string& location = table.metadata().metadata_location;
  const bool has_changed = location != metadata_at_periodic_run_;
  if (has_changed) next_periodic_run_ = std::min(next_periodic_run_, now + period_of(flow, true));
  const bool is_periodic = now >= next_periodic_run_;
  if (is_periodic) {
    next_periodic_run_ = now + period_of(flow, has_changed || !failures_.empty());
    metadata_at_periodic_run_ = location;
  }
  const bool has_many_commits =
      commits_ > 0 && commits_ * kFilesPerCommit >= iceberg::total(table.metadata(), "total-data-files");
  return {is_periodic, has_many_commits || has_work_left_};
}

void Maintainer::note_sync_start(const MainTable& table) {
  if (table.checkpoint().commit_id != left_at_) abandon_background(table);
}

void Maintainer::abandon_background(const MainTable& table) {
  if (background_) std::exchange(background_, nullptr)->abandon(table.lake().store);
}

void Maintainer::run_due(const FlowWork& work, MainTable& table, const CatchUpMirrors& catch_up_mirrors,
                         bool syncs_again) {
  if (!syncs_again) abandon_background(table);
  auto* const background = background_ || (syncs_again && suits_background_compaction(work)) ? &background_ : nullptr;
  const Time now = table.lake().clock.now();
  const Occasion occasion = next_occasion(work.flow, table);
  const Bytes budget = (work.executor.units() * work.flow.maintenance.file_size) + (kRewritesPerRow * added_);
  if (occasion.is_periodic || occasion.has_grown) commits_ = added_ = 0;
  has_work_left_ = false;
  // A service that fails holds up no other. It rests for a while, so that it does not slow every commit down.
  for (const auto& [name, make, is_optional] : kServices) {
    if ((is_optional && !work.flow.maintenance.automatic) || !make()->is_due(occasion)) continue;
    if (!failures_.contains(make) || failures_.at(make).retry_at <= now) {
      failures_.erase(make);
      const auto ran = run_service(make, work, table, budget, catch_up_mirrors, background);
      if (ran || ran.error().fault == Fault::conflict || work.stop.stop_requested()) {
        has_work_left_ |= ran.value_or(true);
        continue;
      }
      failures_[make] = {text("{} failed: {}", name, ran.error().message), now + kRestAfterFailure};
    }
    work.report.warnings.insert(failures_.at(make).message);
  }
}

Result<void> Maintainer::compact(const FlowWork& work, MainTable& table, const CatchUpMirrors& catch_up_mirrors) {
  TRY(run_service(make_compaction, work, table, std::nullopt, catch_up_mirrors));
  return {};
}

Result<void> Maintainer::clean(const FlowWork& work, MainTable& table, const CatchUpMirrors& catch_up_mirrors) {
  for (const MakeService make :
       {make_log_trimming, make_retention, make_expiry, make_grace_deletion, make_orphan_removal})
    TRY(run_service(make, work, table, std::nullopt, catch_up_mirrors));
  return {};
}

}  // namespace freshet::coordinator
