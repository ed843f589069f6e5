// Has a flow do its work again out of readers' sight. Until the swap nothing changes, so a reset or a rewind that is
// cut short can simply be run again.
#pragma once

#include <optional>
#include <string>

#include "coordinator/repair/swap.h"
#include "coordinator/sync/syncer.h"
#include "table/staging_catalog.h"

namespace freshet::coordinator {

class Redo {
 public:
  // `began` is the real table. Both must outlive this.
  Redo(const Syncer& own, const lake::FlowTable& began);

  // Where the table is to be taken back before catch_up().
  [[nodiscard]] const lake::Lake& staging() const { return staging_; }
  // Takes the staged table back to no rows and no columns. Its commit numbers go on from the real table's.
  Result<void> start_empty(const Position& position = {});
  // Syncs the staged table, and returns it.
  Result<MainTable> catch_up(const std::stop_token& stop, const OnProgress& on_progress, SyncReport& report);

  // With `keeps_savepoint`, it first makes one of the real table. `parent` is the snapshot that the staged table was
  // taken back to, if there is one.
  [[nodiscard]] Result<Swap> prepare_swap(const MainTable& staged, const std::string& stage, bool keeps_savepoint,
                                          std::optional<std::int64_t> parent, SyncReport& report) const;

 private:
  const Syncer& own_;
  const lake::FlowTable& began_;
  table::StagingCatalog catalog_;
  lake::Lake staging_;
};

// Fails with Fault::invalid, and says why, unless the flow's source could give all that the table holds again.
Result<void> check_source_holds_all(const lake::Lake& lake, const Flow& flow, const MainTable& table,
                                    const std::stop_token& stop);

// Fails if reading the source again gave fewer records than the flow had read. check_source_holds_all() cannot foresee
// that: log compaction takes records from the middle of a source, which no offset shows.
Result<void> check_read_as_many(const Flow& flow, const Checkpoint& before, const Checkpoint& after);

}  // namespace freshet::coordinator
