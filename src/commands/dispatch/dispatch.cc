#include "commands/dispatch/dispatch.h"

#include <filesystem>
#include <variant>

#include "base/overloaded.h"
#include "commands/dispatch/asking.h"
#include "commands/dispatch/reading.h"
#include "commands/dispatch/remote.h"
#include "commands/dispatch/writing.h"
#include "control/project_lock.h"

namespace freshet::commands {
namespace {

Ending run_locally(const RunsLocally& local, const Invocation& invocation) {
  if (local.refuses_server && !invocation.access.server.empty())
    return report({Fault::invalid, "this command works in a folder, and takes no --server"}, Exit::usage);
  return local.run(invocation);
}

// A command that was meant for one configuration must not reach the server of another.
Result<void> check_same_configuration(const ProjectAccess& access) {
  namespace fs = std::filesystem;
  const control::LockHolder holder = local_holder(access);
  const fs::path meant = fs::path(access.folder) / (access.file.empty() ? kUsualProjectFile : access.file);
  std::error_code ignored;
  if (!access.server.empty() || holder.address.empty() || (access.file.empty() && !fs::exists(meant, ignored)) ||
      fs::equivalent(meant, fs::path(access.folder) / holder.project_file, ignored))
    return {};
  return invalid("the server in this folder runs {0}; add `-f {0}`, or stop that server first", holder.project_file);
}

}  // namespace

Ending dispatch(const Command& command, const Invocation& invocation) {
  if (std::holds_alternative<Writes>(command.how) || std::holds_alternative<Asks>(command.how)) {
    if (const auto same = check_same_configuration(invocation.access); !same) return report(same.error(), Exit::usage);
  }
  return std::visit(Overloaded{[&](const RunsLocally& local) { return run_locally(local, invocation); },
                               [&](const Reads& reads) { return run_reading(command, reads, invocation); },
                               [&](const Writes& writes) { return run_writing(command, writes, invocation); },
                               [&](const Asks& asks) { return run_asking(command, asks, invocation); }},
                    command.how);
}

}  // namespace freshet::commands
