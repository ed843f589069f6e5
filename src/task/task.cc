#include "task/task.h"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>

#include "state/merge.h"

namespace freshet {
namespace {

Result<TaskResult> run_stage(const TaskRequest& request, Store& store, const Heartbeat& heartbeat) {
  if (const auto* ingest = std::get_if<IngestRequest>(&request)) {
    TRY_ASSIGN(const auto reader, open_reader(ingest->flow, ingest->ranges, store));
    return run_ingest(*ingest, store, *reader, heartbeat);
  }
  if (const auto* rewrite = std::get_if<RewriteRequest>(&request)) return run_rewrite(*rewrite, store, heartbeat);
  return run_merge(std::get<MergeRequest>(request), store, [&] { return heartbeat(0); });
}

Duration cpu_time() { return Duration(std::clock() / (CLOCKS_PER_SEC / 1000)); }

}  // namespace

Result<TaskResult> run_task(const TaskRequest& request, Store& store, const Heartbeat& heartbeat) {
  const Duration before = cpu_time();
  TRY_ASSIGN(TaskResult result, run_stage(request, store, heartbeat));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  if (result.stage.empty()) result.stage = std::visit([]<class T>(const T&) { return T::kTag; }, request);
  result.worker = text("pid {}", getpid());
  result.cpu_time = cpu_time() - before;
  result.peak_memory = usage.ru_maxrss * kKiB;
  return result;
}

}  // namespace freshet
