// The first stage of a sync: reads ranges of the source, runs the flow's steps, and writes data files.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/messages/aggregate_tasks.h"
#include "model/messages/ingest_job.h"
#include "model/messages/merge_task.h"
#include "model/messages/ranges.h"
#include "model/schema/kind_tally.h"
#include "model/stored/input_schemas.h"

namespace freshet {

// The kinds of the values in the columns that a commit adds.
struct NewColumns {
  KindTallies source;
  std::map<std::string, KindTallies> parsed;  // As in InputSchemas.
};

struct IngestResult {
  static constexpr std::string_view kTag = "ingest";
  // The types after this task's records, and the columns that the flow's steps make of them.
  InputSchemas schemas;
  Schema output;
  // False if those were not what the request said. The task then wrote nothing, and must run again.
  bool wrote = true;

  Counts counts;
  std::vector<DataFile> files;
  std::vector<DataFile> quarantine_files;
  std::vector<RangeOutcome> outcomes;  // One per range.
  ShardChanges changes;                // For the merge stage, in a flow with a key.
  ShardStates states;                  // For the roll-up stage, in an aggregate.
  std::set<std::string> warnings;
  std::optional<std::vector<LedgerRun>> ledger;  // Of a flow that follows changes.
  NewColumns new_columns;                        // Those of the request, counted.
  std::set<std::string> blank_columns;           // In a file's header, but without a value so far.
  std::string reading_advice;                    // What to set, if the first record that was quarantined is unreadable.
};

struct IngestRequest {
  using Answer = IngestResult;
  static constexpr std::string_view kTag = "ingest";
  IngestJob job;
  std::vector<Range> ranges;
  InputSchemas schemas;
  TableLayout table;
  TableLayout quarantine;
  std::int64_t commit = 0;
  Time stream_time;
  bool sample = false;  // Only learn the types of the first batch.
  int shard = 0;
  // These two are for a flow that follows changes, which has one shard. See connectors::Plan.
  Time changed_at;
  std::vector<std::string> replaced_files;
  NewColumns new_columns;  // Those whose types are still open, with empty tallies.

  // The executor sets the last two, for a task whose worker has died.

  // To need less memory, the task takes at most this many records at a time, and writes small files.
  std::optional<int> batch_records;
  // To find the record that ends the worker, the task takes a batch's worth of records one by one, from this one on.
  std::optional<std::int64_t> careful_from;

  [[nodiscard]] bool is_retry() const { return !ranges.empty() && std::holds_alternative<QuarantineRange>(ranges[0]); }
};

}  // namespace freshet
