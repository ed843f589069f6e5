#pragma once

#include <optional>
#include <set>
#include <stop_token>

#include "cluster/executor.h"
#include "connectors/source.h"
#include "coordinator/commit/main_table.h"
#include "model/definition/flow.h"

namespace freshet::coordinator {

// What is needed to turn one plan into the files of one commit.
struct WriteJob {
  const MainTable& table;
  cluster::Executor& executor;
  const Flow& flow;
  IngestJob ingest;             // With the lookups as they stood when the commit was planned.
  const InputSchemas& schemas;  // As the checkpoint has them.
  Time stream_time;
  std::string instant;
  std::stop_token stop;
  cluster::Executor::OnProgress on_progress;
  // During a reset. A column that comes back as it was keeps its field id, and the name that another engine gave it.
  lake::FlowColumns former_columns;
  const LedgerState& ledger;  // The checkpoint's, with the changes that joins have copied since.
  Time changed_at;            // The stream time of the newest change that the commit makes.
  Time first_slice;           // The stream time of the oldest.
  // Gives the table's kept changes with a new set. See with_change_set().
  std::function<KeptChanges(const std::optional<ChangeSet>&)> keep_changes;

  [[nodiscard]] storage::Store& store() const { return table.lake().store; }
  [[nodiscard]] std::int64_t commit_number() const { return table.next_commit(); }
};

// What the tasks of one commit have written, before it is committed.
struct Written {
  Batch batch;                         // Without the position and spans, which are the source's to give.
  InputSchemas schemas;                // As they are after these records.
  std::vector<RangeOutcome> outcomes;  // For the plan's ranges, in order.
  std::set<std::string> warnings;
  std::vector<ShardChanges> changes;
  std::vector<ShardStates> states;
  std::string removed_keys;             // A side file, for an outside target.
  bool has_defects = false;             // Then the batch is empty: plan again without those ranges.
  TableLayout quarantine;               // That the tasks were given.
  std::set<std::string> blank_columns;  // These two are as in IngestResult.
  std::string reading_advice;
  bool widens = false;  // The batch has all rows again, with a wider type for some column.
};

// The first stage of a commit, run while the commit before it was still being made.
struct ReadAhead {
  std::vector<IngestRequest> requests;
  std::vector<Result<IngestResult>> results;
};

// The requests that write_batch() will make for `job` and `plan` once `before` is committed, if the next commit's
// number is then `commit_number` and nothing else happens to the table.
std::vector<IngestRequest> requests_after(const Written& before, std::int64_t commit_number, const WriteJob& job,
                                          const connectors::Plan& plan);

// Deletes what the tasks wrote.
void discard_files(storage::Store& store, const ReadAhead& ahead);

// Has workers write a plan's records. A task writes only under the schema it was given, so tasks run again until
// none finds anything new; the result is that of reading the records one by one, however they were sharded.
// The results in `ahead` are used only if its requests are exactly those that would be sent now.
Result<Written> write_batch(const WriteJob& job, const connectors::Plan& plan, std::optional<ReadAhead> ahead = {});

// The types in the first records of a plan, and their counts. Writes nothing.
Result<IngestResult> sample(const WriteJob& job, const connectors::Plan& plan, const InputSchemas& schemas);

}  // namespace freshet::coordinator
