#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "connectors/source.h"
#include "coordinator/publish/publisher.h"
#include "coordinator/services/maintainer.h"
#include "coordinator/sync/neighbours.h"
#include "coordinator/sync/sync_log.h"

namespace freshet::coordinator {

// What a flow remembers from one sync to the next. It is small, and losing it costs only time.
struct SyncMemory {
  // What an idle sync needs to know, so that it need not load the tables.
  struct AtRest {
    std::string table_metadata;  // The locations of the two tables' metadata.
    std::string quarantine_metadata;
    std::string side_folder;
    Position position;
    Counts totals;
    std::set<std::string> warnings;  // Those that the tables themselves gave cause for.
    Time checked_at;                 // When the catalog last confirmed the two locations.
  };

  Maintainer maintainer;
  Publisher publisher;
  std::optional<AtRest> at_rest;  // Set by a sync that left nothing to do.
  Time last_instant;
  std::int64_t checked_for_foreign_rows = 0;  // The table's sequence number at the last search for them.
  int commit_size_halvings = 0;               // After tasks ran out of memory.
  Time next_backlog_measurement;
  bool target_answers = false;  // The last delivery worked.
};

// Who asked for a sync.
enum class SyncCause : std::uint8_t { schedule, command };

// One flow's way from its source to its table. For one thread at a time.
class Syncer {
 public:
  // `lake` and `log` must outlive it.
  Syncer(const lake::Lake& lake, SyncLog& log, Flow flow, std::unique_ptr<connectors::Source> source,
         Neighbours neighbours = {}, SyncListener listener = {});

  [[nodiscard]] const Flow& flow() const { return flow_; }
  [[nodiscard]] const lake::Lake& lake() const { return lake_; }
  // Takes the same definition as freshet.yaml has it now, so that errors point at the right lines.
  void refresh_line_numbers(const Flow& flow) { flow_ = flow; }

  // See Source::disconnect.
  void disconnect() const { source_->disconnect(); }

  // Commits all that is available now. What was committed before a failure is in `report` too.
  Result<void> sync(Time trigger, SyncCause cause, const std::stop_token& stop, const OnProgress& on_progress,
                    SyncReport& report);
  // Sends each quarantined record through the flow again, once. Those that still fail go back.
  Result<void> retry_quarantine(Time trigger, const std::stop_token& stop, SyncReport& report);
  // Makes one commit from `files`, which is the flow with those as its source. Says whether any are left.
  Result<bool> backfill(const Flow& files, const std::stop_token& stop, const OnProgress& on_progress,
                        SyncReport& report);

  // For a command that runs tasks outside a sync.
  FlowWork work(const std::stop_token& stop, SyncReport& report);
  // After a command has deleted files of `table`: gives up a compaction that is running, and what is known of the
  // mirrors.
  void forget_files_of(const MainTable& table);
  // See Neighbours.
  [[nodiscard]] Time readable_until() const { return neighbours_.readable_until(); }

  // Runs Maintainer::compact or Maintainer::clean.
  using Services = Result<void> (*)(const FlowWork&, MainTable&, const Maintainer::CatchUpMirrors&);
  Result<void> maintain(Services services, const std::stop_token& stop, SyncReport& report);
  // Brings the mirrors and further catalogs up to date, after a command has changed the table.
  void publish(const std::stop_token& stop, SyncReport& report);

  // For a reset or a rewind: a syncer that writes to `staging`, and tells no other flow.
  // See WriteJob::former_columns.
  [[nodiscard]] std::unique_ptr<Syncer> staging_syncer(const lake::Lake& staging, const Flow& flow,
                                                       lake::FlowColumns former_columns) const;

 private:
  friend class Sync;

  // Whether it does a reset's or a rewind's work, on a staged table.
  [[nodiscard]] bool is_staging() const { return former_columns_.has_value(); }
  FlowWork work_with(const std::stop_token& stop, SyncReport& report, std::function<std::string()> next_instant);

  // The whole sync of a family that has no log.
  Result<void> list_members(const std::stop_token& stop, SyncReport& report);
  // Has the source find its backlog. Returns the stream time through which that goes.
  Result<Time> look(const Position& from, const std::string& side_folder, const Counts& totals, Time stream_time,
                    const std::stop_token& stop);
  // The same without loading the tables. Nothing if they have changed, or if a service is due.
  Result<std::optional<Time>> look_while_at_rest(Time trigger, const std::stop_token& stop);
  // Ends a sync that has committed the whole backlog. Fails if the source has left something out for good.
  Result<void> conclude(SyncReport& report);

  const lake::Lake& lake_;
  SyncLog& log_;
  Flow flow_;
  std::unique_ptr<connectors::Source> source_;
  Neighbours neighbours_;
  SyncListener listener_;
  SyncMemory memory_;
  std::optional<lake::FlowColumns> former_columns_;  // Set only in a staging syncer.
};

}  // namespace freshet::coordinator
