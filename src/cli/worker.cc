#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "catalog/catalogs.h"
#include "cli/commands.h"
#include "cluster/watchdog.h"
#include "model/wire.h"
#include "task/task.h"

namespace freshet::cli {
namespace {

std::string own_id() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  return text("{}@{}", getpid(), host.data());
}

// Requests name folders in the coordinator's project, which a worker on another machine does not have.
void move_caches(TaskRequest& request, const std::string& root) {
  const auto move = [&](auto& owner) { owner.cache_folder.insert(0, root); };
  std::visit(
      [&]<class T>(T& held) {
        if constexpr (requires { held.merging; }) move(held.merging);
        if constexpr (requires { held.job; }) move(held.job.aggregation);
        if constexpr (std::is_same_v<T, IngestRequest>) {
          move(held.flow.merging);
          if (held.flow.aggregation) move(*held.flow.aggregation);
          for (Join& join : held.flow.joins) move(join.view.aggregation);
        }
      },
      request);
}

Result<TaskResult> run_watched(const Message& message, Store& store, Watchdog& watchdog) {
  TRY_ASSIGN(TaskRequest request, from_message<TaskRequest>(message.body));
  if (const char* root = secure_getenv("FRESHET_WORKER_CACHE")) move_caches(request, root);
  watchdog.begin_task();
  auto result = run_task(request, store, std::bind_front(&Watchdog::progress, &watchdog),
                         std::bind_front(&Watchdog::reached, &watchdog));
  const Bytes peak_memory = watchdog.end_task();
  if (!result) return result;
  result->peak_memory = peak_memory;
  result->worker = own_id();
  return result;
}

}  // namespace

Exit worker(const Options& /*options*/) {
  prctl(PR_SET_NAME, "freshet");  // Started through /proc/self/exe, it would show as "exe".
  const WorkerSetup setup = setup_of(receive_message(STDIN_FILENO).value_or(Message{}));
  // Before the setup is judged: the coordinator can then say that the releases differ.
  send_message(STDIN_FILENO, {Message::Type::ready, text("{} {}", release(), own_id())});
  const auto lake = from_message<LakeDefinition>(setup.lake);
  if (!lake) return Exit::failed;
  const auto store = make_lake_store(*lake);

  Watchdog watchdog(STDIN_FILENO, setup.limits);
  while (const auto message = receive_message(STDIN_FILENO)) {
    const Result<TaskResult> result = run_watched(*message, *store, watchdog);
    if (send_message(STDIN_FILENO, {Message::Type::result, to_message(result)})) continue;
    // Nobody will commit them.
    for (const auto files : {&TaskResult::files, &TaskResult::quarantine_files}) {
      for (const DataFile& file : result.value_or(TaskResult{}).*files) store->discard(file.path);
    }
  }
  return Exit::done;
}

}  // namespace freshet::cli
