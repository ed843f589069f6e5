#include "commands/sampling/trial.h"

#include <arrow/record_batch.h>

#include <utility>

#include "commands/sampling/sample.h"
#include "commands/workspace/flow_check.h"
#include "connectors/flow/upstream.h"
#include "lake/flow_table.h"
#include "lake/input_defaults.h"
#include "worker/ingest/pipeline.h"

namespace freshet::commands {
namespace {

Result<void> shape_sample(const Workspace& workspace, const Flow& flow, bool is_anew, std::vector<Error>& warnings) {
  TRY_ASSIGN(const lake::FlowTable table, lake::load_flow_table(workspace.lake, flow.table));
  TRY_ASSIGN(IngestJob job,
             connectors::current_ingest_job(workspace.lake, flow, table.side_folder,
                                            flow.view || is_anew ? LedgerState{} : table.checkpoint.ledger));
  TRY_ASSIGN(const InputSchemas known, is_anew ? InputSchemas{} : lake::load_input_schemas(workspace.lake, table));
  job.decoding.committed = known.source;
  lake::settle_path_columns(table, job.source.format);
  TRY_ASSIGN(const auto sample, Sample::open(workspace, flow, job, connectors::kBatchSize));
  const auto raw = sample->next();
  // A source that is empty, or whose first file is bad, is no fault of the definition.
  if (!raw || flow.has_log()) return {};
  const connectors::RawBatch first = records_to_try(**raw);

  worker::Pipeline pipeline(job, known,
                            {[&](std::size_t record) { return sample->origin(record); }, table.last_commit + 1,
                             workspace.lake.clock.now(), job.passes_time_on()},
                            workspace.lake.store);
  TRY_ASSIGN(codec::Decoded decoded, pipeline.decode(first));
  TRY_ASSIGN(const auto shaped, pipeline.shape(std::move(decoded)));
  if (joins_empty_lookup(job)) return {};
  warnings = pipeline.warnings();
  if (flow.aggregation || flow.keeps_history()) return {};
  return check_partitioning(flow, *shaped.rows.batch->schema());
}

}  // namespace

Trial try_on_sample(const Workspace& workspace, const Flow& flow, bool is_anew) {
  Trial trial;
  const auto sampled = flow_to_sample(workspace.project, flow);
  // A database's tables are tried by their copies.
  if (!sampled || flow.source.abilities.is_database) return trial;
  const auto tried = shape_sample(workspace, **sampled, is_anew, trial.warnings);
  if (!tried) (needs_a_change(tried.error()) ? trial.errors : trial.warnings).push_back(tried.error());
  return trial;
}

}  // namespace freshet::commands
