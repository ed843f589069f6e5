// The tasks that write a table's change sets outside a merge, and that copy a table for a join.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/messages/ingest_job.h"
#include "model/messages/merge_task.h"
#include "model/messages/ranges.h"

namespace freshet {

struct ChangeSetResult {
  static constexpr std::string_view kTag = "change set";
  std::optional<ChangeSet> set;  // Unset if nothing changed.
  std::int64_t deleted_rows = 0;
};

// Writes one change set: either what another engine did between two snapshots, or several sets as one.
struct ChangeSetRequest {
  using Answer = ChangeSetResult;
  static constexpr std::string_view kTag = "change set";
  TableLayout table;
  std::string cache_folder;
  RowStamp stamp;
  std::vector<LiveFile> before;  // Only the files that differ between the snapshots.
  std::vector<LiveFile> after;
  std::vector<ChangeSet> to_unite;
};

struct CopyResult {
  static constexpr std::string_view kTag = "join copy";
  std::vector<LedgerRun> runs;
  std::vector<RangeOutcome> outcomes;
  std::int64_t rows = 0;
  bool has_rematches = false;
};

// Applies a table's changes to the copy that a join keeps in its flow's ledger.
struct CopyRequest {
  using Answer = CopyResult;
  static constexpr std::string_view kTag = "join copy";
  ViewedJoin join;
  LedgerFiles ledger;
  std::vector<Range> ranges;
  Time horizon;  // No row of an earlier stream time will be matched any more.
};

}  // namespace freshet
