// How far a flow has read. Stored in its table, by the same commit as the rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/stored/aggregate_state.h"
#include "model/stored/change_sets.h"
#include "model/stored/counts.h"
#include "model/stored/input_schemas.h"
#include "model/stored/ledger_state.h"
#include "model/stored/merge_state.h"
#include "model/stored/position.h"
#include "model/stored/repairs.h"

namespace freshet {

struct QuarantineFile {
  std::string path;
  std::int64_t records = 0;
  Bytes size = 0;
};

// What one commit does to the quarantine table, which rolls forward from here.
struct QuarantineChange {
  std::vector<QuarantineFile> added;
  std::vector<std::string> removed;
  // After a restore or a reset: a manifest list whose files replace all of the quarantine's. Empty text empties it.
  std::optional<std::string> becomes;

  [[nodiscard]] bool empty() const { return added.empty() && removed.empty() && !becomes; }
};

// A commit whose changes the target is not known to have.
struct Undelivered {
  std::int64_t commit = 0;
  Time since;
  std::string removed;  // A side file of the keys that it deleted.
  std::string changes;  // After a rewind: a change set, which is delivered in place of the commit's own rows.
};

struct Checkpoint {
  std::int64_t commit = 0;  // Never reused, even after a rollback.
  std::string commit_id;
  std::int64_t generation = 0;  // Rises when the table is rolled back, restored or reset.
  // The last rollback that a commit has built on, so that it can no longer be undone.
  std::optional<Rollback> last_rollback;
  Time stream_time;
  std::int64_t last_commit_with_rows = 0;  // The greatest `_commit` in the table, unless later commits removed rows.
  std::int64_t last_commit_with_removals = 0;
  Position position;
  std::string schemas;  // The side file that holds the InputSchemas.
  Counts totals;
  QuarantineChange quarantine;
  MergeState merge;
  AggregateState aggregate;
  std::vector<Undelivered> undelivered;  // Oldest first.
  // Rows that another engine added, and that the flow has taken in. They are part of `totals.rows`.
  std::int64_t foreign_rows = 0;
  bool has_side_folder = false;        // The table's side files are outside its own folder.
  std::optional<KeptChanges> changes;  // Only while another flow reads them.
  LedgerState ledger;
  std::vector<Rewound> rewinds;  // Oldest first.
  BackfillState backfill;
  // The commit of the last switch or adoption. The present source cannot give the rows up to it again.
  std::int64_t source_since = 0;
  std::string erased;            // The side file that holds the ErasedValues, if there are any. It outlasts a reset.
  std::int64_t erased_rows = 0;  // They are part of `totals.removed`.

  // What has happened to the table since an earlier generation. Nothing if a reset or a rollback is among it.
  [[nodiscard]] std::optional<std::span<const Rewound>> rewinds_since(std::int64_t earlier) const {
    if (earlier > generation) return std::nullopt;
    std::size_t count = 0;
    for (std::int64_t reached = generation; reached > earlier; reached = rewinds[rewinds.size() - ++count].since) {
      if (count == rewinds.size() || rewinds[rewinds.size() - count - 1].generation != reached) return std::nullopt;
    }
    return std::span(rewinds).last(count);
  }
  // Whether the table still has all that it had at a commit of an earlier generation.
  [[nodiscard]] bool builds_on(std::int64_t earlier_generation, std::int64_t earlier_commit) const {
    const auto since = rewinds_since(earlier_generation);
    return since && std::ranges::all_of(*since, [&](const Rewound& each) { return earlier_commit <= each.commit; });
  }
  // The last commit that added or removed rows.
  [[nodiscard]] std::int64_t last_change() const { return std::max(last_commit_with_rows, last_commit_with_removals); }
  // A flow that has read the table through this commit, or further, finds all later changes in `changes`.
  [[nodiscard]] std::int64_t changes_complete_after() const {
    return changes ? changes->complete_after : last_change();
  }
};

}  // namespace freshet
