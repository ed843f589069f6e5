// `freshet worker`: the child process that runs tasks for a coordinator.
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <string>

#include "catalog/catalogs.h"
#include "cli/own_commands.h"
#include "cluster/watchdog.h"
#include "commands/host_name.h"
#include "model/messages/messages.h"
#include "worker/task.h"

namespace freshet::cli {
namespace {

std::string own_id() { return text("{}@{}", getpid(), commands::host_name()); }

Result<TaskResult> run_watched(const cluster::Message& message, storage::Store& store, cluster::Watchdog& watchdog) {
  TRY_ASSIGN(TaskRequest request, from_message<TaskRequest>(message.body));
  if (const char* root = secure_getenv("FRESHET_WORKER_CACHE")) worker::move_caches(request, root);
  watchdog.begin_task();
  auto result = worker::run_task(request, store, std::bind_front(&cluster::Watchdog::progress, &watchdog),
                                 std::bind_front(&cluster::Watchdog::reached, &watchdog));
  const Bytes peak_memory = watchdog.end_task();
  if (!result) return result;
  result->peak_memory = peak_memory;
  result->worker = own_id();
  return result;
}

commands::Ending run_worker(const commands::Invocation& /*invocation*/) {
  prctl(PR_SET_NAME, "freshet");  // Started through /proc/self/exe, it would show as "exe".
  const cluster::WorkerSetup setup =
      cluster::setup_of(cluster::receive_message(STDIN_FILENO).value_or(cluster::Message{}));
  // Before the setup is judged: the coordinator can then say that the releases differ.
  cluster::send_message(STDIN_FILENO, {cluster::Message::Type::ready, text("{} {}", cluster::release(), own_id())});
  const auto lake = from_message<LakeDefinition>(setup.lake);
  if (!lake) return commands::Exit::failed;
  const auto store = catalog::make_lake_store(*lake);

  cluster::Watchdog watchdog(STDIN_FILENO, setup.limits);
  while (const auto message = cluster::receive_message(STDIN_FILENO)) {
    const Result<TaskResult> result = run_watched(*message, *store, watchdog);
    if (cluster::send_message(STDIN_FILENO, {cluster::Message::Type::result, to_message(result)})) continue;
    if (!result) continue;
    // The coordinator did not get the result, so nobody will commit the files.
    for (const DataFile& file : files_of(result->answer)) store->discard(file.path);
  }
  return commands::Exit::done;
}

}  // namespace

commands::Command worker_command() {
  return {.name = "worker",
          .summary = "Runs tasks for a coordinator",
          .how = commands::RunsLocally{.run = run_worker, .refuses_server = false}};
}

}  // namespace freshet::cli
