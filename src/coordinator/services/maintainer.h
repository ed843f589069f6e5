#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "coordinator/services/background_rewrite.h"
#include "coordinator/services/service.h"

namespace freshet::coordinator {

using MakeService = std::unique_ptr<TableService> (*)();

// Decides when a flow's table services run. They commit between the flow's own commits, so they never conflict with
// those, and each does a bounded amount of work at a time, so they never hold the flow up for long.
class Maintainer {
 public:
  // See ServicedTable::catch_up_mirrors.
  using CatchUpMirrors = std::function<bool()>;

  void note_commit(const Batch& batch);

  // A service that fails gives a warning, and is tried again later. With `syncs_again`, a compaction may be left
  // running.
  void run_due(const FlowWork& work, MainTable& table, const CatchUpMirrors& catch_up_mirrors, bool syncs_again);

  // A running compaction is given up unless each sync finds the checkpoint as the last sync left it. Any other writer
  // or command that has committed in between may have deleted its files as orphans.
  void note_sync_start(const MainTable& table);
  void note_sync_end(const MainTable& table) { left_at_ = table.checkpoint().commit_id; }

  // Whether run_due() would do nothing at `now`, provided that the table has not changed since it last ran.
  [[nodiscard]] bool is_resting(Time now) const;

  // For `freshet table compact` and `clean`, which do all that can be done.
  static Result<void> compact(const FlowWork& work, MainTable& table, const CatchUpMirrors& catch_up_mirrors);
  static Result<void> clean(const FlowWork& work, MainTable& table, const CatchUpMirrors& catch_up_mirrors);

 private:
  struct Failure {
    std::string message;
    Time retry_at;
  };

  Occasion next_occasion(const Flow& flow, const MainTable& table);

  void abandon_background(const MainTable& table);

  // Both count from the last time that the table's files were looked at.
  std::int64_t commits_ = 0;
  Bytes added_ = 0;

  bool has_work_left_ = false;
  Time next_periodic_run_;
  std::string metadata_at_periodic_run_;  // The location of the table's metadata at the last one.
  std::map<MakeService, Failure> failures_;
  std::unique_ptr<BackgroundRewrite> background_;
  std::string left_at_;  // The id of the checkpoint at the last sync's end.
};

}  // namespace freshet::coordinator
