#include "task/task.h"

#include <ctime>

#include "state/aggregate_tasks.h"
#include "state/merge.h"
#include "task/small_batches.h"

namespace freshet {
namespace {

Result<TaskResult> run_stage(const TaskRequest& request, Store& store, const Heartbeat& heartbeat,
                             const OnReached& on_reached) {
  if (const auto* ingest = std::get_if<IngestRequest>(&request)) {
    TRY_ASSIGN(auto reader, open_reader(ingest->flow, ingest->ranges, store));
    return run_ingest(*ingest, store, *in_small_batches(std::move(reader), *ingest, on_reached), heartbeat);
  }
  if (const auto* rewrite = std::get_if<RewriteRequest>(&request)) return run_rewrite(*rewrite, store, heartbeat);
  const auto goes_on = [&] { return heartbeat(0); };
  if (const auto* roll_up = std::get_if<RollUpRequest>(&request)) return run_roll_up(*roll_up, store, goes_on);
  if (const auto* process = std::get_if<ProcessRequest>(&request)) return run_processing(*process, store, goes_on);
  if (const auto* compact = std::get_if<CompactStatesRequest>(&request))
    return run_state_compaction(*compact, store, goes_on);
  if (const auto* deliver = std::get_if<DeliverRequest>(&request)) return run_delivery(*deliver, store, goes_on);
  return run_merge(std::get<MergeRequest>(request), store, goes_on);
}

Duration cpu_time() { return Duration(std::clock() / (CLOCKS_PER_SEC / 1000)); }

}  // namespace

Result<TaskResult> run_task(const TaskRequest& request, Store& store, const Heartbeat& heartbeat,
                            const OnReached& on_reached) {
  const Duration before = cpu_time();
  TRY_ASSIGN(TaskResult result, run_stage(request, store, heartbeat, on_reached));
  if (result.stage.empty()) result.stage = std::visit([]<class T>(const T&) { return T::kTag; }, request);
  result.cpu_time = cpu_time() - before;
  return result;
}

}  // namespace freshet
