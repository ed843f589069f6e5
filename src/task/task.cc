#include "task/task.h"

#include <ctime>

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
  return run_merge(std::get<MergeRequest>(request), store, [&] { return heartbeat(0); });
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
