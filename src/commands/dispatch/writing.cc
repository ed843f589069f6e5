#include "commands/dispatch/writing.h"

#include <cstdlib>
#include <stop_token>
#include <string>
#include <utility>

#include "commands/dispatch/families.h"
#include "commands/dispatch/operations.h"
#include "commands/dispatch/remote.h"
#include "commands/dispatch/routes.h"
#include "commands/output/outcome.h"
#include "commands/output/output.h"
#include "commands/output/progress_bar.h"
#include "commands/stop_on_signal.h"
#include "commands/workspace/session.h"
#include "commands/workspace/writing.h"
#include "net/http.h"

namespace freshet::commands {
namespace {

// The caller's process holds the project's lock.
coordinator::Outcome execute(const Writes& writes, const Arguments& arguments, project::ProjectService& service,
                             const coordinator::OnProgress& on_progress = {}) {
  const auto run = [&](const Arguments& own, const coordinator::OnProgress& own_progress) {
    const auto definition = service.definition();
    auto outcome = writes.run({own, definition->project, service.coordinator(), own_progress, definition->lake});
    return outcome ? *std::move(outcome) : coordinator::Outcome{.error = outcome.error()};
  };
  if (writes.subject != Writes::Subject::flow) return run(arguments, on_progress);
  const auto definition = service.definition();
  const auto flow = config::find_flow(definition->project, arguments[kFlow]);
  if (!flow) return {.error = flow.error()};
  if (!(*flow)->family || writes.skips_members) return run(arguments, on_progress);
  return act_on_family(service, arguments[kFlow], [&](const std::string& name) {
    Arguments own = arguments;
    own.set(kFlow, name);
    return run(own, name == arguments[kFlow] ? on_progress : coordinator::OnProgress());
  });
}

coordinator::Outcome execute_and_record(const Command& command, const Writes& writes, const Arguments& arguments,
                                        project::ProjectService& service, std::string who,
                                        const coordinator::OnProgress& on_progress = {}) {
  monitor::Operation operation = operation_of(command, arguments, std::move(who));
  coordinator::Outcome outcome = execute(writes, arguments, service, on_progress);
  if (outcome.error) operation.error = describe(*outcome.error);
  if (writes.is_operation) service.record(operation);
  return outcome;
}

// The lock file has a loopback address, which is preferred to the lease's when both name the same process.
control::LockHolder lock_holder(const Workspace& workspace) {
  control::LockHolder leased = control::ProjectLock::holder(workspace.control);
  control::LockHolder local = control::ProjectLock::holder(workspace.project.state_folder());
  return leased.process == 0 || local.token == leased.token ? local : leased;
}

// One call from the command line.
class WriteCall {
 public:
  WriteCall(const Command& command, const Writes& writes, const Invocation& invocation)
      : command_(command), writes_(writes), access_(invocation.access), arguments_(invocation.arguments) {}

  Ending run() {
    switch (writes_.subject) {
      case Writes::Subject::flow: return run_on_flow();
      case Writes::Subject::existing_table: return run_on_table(&WriteCall::on_existing_table);
      case Writes::Subject::any_table: return run_on_table(&WriteCall::on_any_table);
    }
    std::unreachable();
  }

 private:
  // A running server may have other flows than freshet.yaml has now, so the server says whether the flow exists.
  Ending run_on_flow() {
    if (const auto remote = find_server(access_)) {
      const auto known = remote->ask({.path = text("/api/v1/flows/{}/errors", net::url_escape(arguments_[kFlow]))});
      return known && known->status == 200 ? on_server(*remote) : report_refusal(known);
    }
    return in_workspace(access_, Needs::flows, [&](Workspace& workspace) -> Result<Ending> {
      const auto flow = config::find_flow(workspace.project, arguments_[kFlow]);
      return flow ? in_folder(workspace) : report(flow.error(), Exit::usage);
    });
  }

  Ending run_on_table(Result<Ending> (WriteCall::*on_table)(Workspace&)) {
    if (!access_.server.empty()) return on_server(Remote(access_));
    return in_workspace(access_, Needs::tables, [&](Workspace& workspace) { return (this->*on_table)(workspace); });
  }

  Result<Ending> on_existing_table(Workspace& workspace) {
    return with_table(
        workspace, arguments_[kTable],
        [&](const TableName& /*name*/, const iceberg::TableMetadata& /*table*/) { return on_any_table(workspace); });
  }

  Result<Ending> on_any_table(Workspace& workspace) {
    const auto name = TableName::parse(arguments_[kTable]);
    if (!name) return report(name.error(), Exit::usage);
    arguments_.set(kTable, name->full());
    return in_folder(workspace);
  }

  [[nodiscard]] Ending on_server(const Remote& remote) const {
    if (is_unconfirmed()) return refuse_unconfirmed(nullptr);
    const auto outcome = send_to(remote);
    return outcome ? print({}, *outcome) : report(outcome.error(), Exit::failed);
  }

  Result<Ending> in_folder(Workspace& workspace) {
    if (writes_.prepare != nullptr) {
      if (const auto prepared = writes_.prepare(workspace, arguments_); !prepared)
        return report(prepared.error(), Exit::usage);
    }
    if (is_unconfirmed()) return refuse_unconfirmed(&workspace.project);
    TRY_ASSIGN(const coordinator::Outcome outcome, under_lock(workspace));
    return print(workspace.file, outcome);
  }

  Result<coordinator::Outcome> under_lock(Workspace& workspace) const {
    StopOnSignal stop;
    auto lock = control::ProjectLock::take(workspace.project, workspace.control);
    if (lock) {
      ProgressBar bar;
      Session session(workspace, *std::move(lock), stop.source().get_token());
      return execute_and_record(command_, writes_, arguments_, session.service(), own_user(),
                                bar.for_flow(subject_name()));
    }
    const control::LockHolder holder = lock_holder(workspace);
    if (lock.error().fault != Fault::conflict || holder.address.empty()) return std::unexpected(lock.error());
    // Ctrl-C ends the wait. The server goes on with the command.
    const std::stop_callback leave(stop.source().get_token(), [] { std::_Exit(static_cast<int>(Exit::failed)); });
    return send_to(Remote(holder, access_));
  }

  [[nodiscard]] Result<coordinator::Outcome> send_to(const Remote& remote) const {
    TRY_ASSIGN(const server::Reply reply, remote.ask(request_for(command_, arguments_)));
    return outcome_from_json(reply.body);
  }

  [[nodiscard]] Ending print(const config::ProjectFile& file, const coordinator::Outcome& outcome) const {
    if (arguments_[kJson]) {
      print_line(to_json(outcome).text());
    } else {
      print_outcome(file, subject_name(), writes_.wording, outcome);
    }
    return outcome.error ? Exit::failed : Exit::done;
  }

  [[nodiscard]] const std::string& subject_name() const {
    return arguments_[writes_.subject == Writes::Subject::flow ? kFlow : kTable];
  }
  [[nodiscard]] bool is_unconfirmed() const { return writes_.unconfirmed != nullptr && !arguments_[kYes]; }
  [[nodiscard]] Ending refuse_unconfirmed(const Project* project) const {
    return report({Fault::invalid, writes_.unconfirmed(arguments_, project)}, Exit::usage);
  }

  const Command& command_;
  const Writes& writes_;
  const ProjectAccess& access_;
  Arguments arguments_;
};

}  // namespace

Ending run_writing(const Command& command, const Writes& writes, const Invocation& invocation) {
  return WriteCall(command, writes, invocation).run();
}

server::Reply answer_writing(const Command& command, const Writes& writes, const Question& question) {
  project::ProjectService& service = question.service;
  Arguments arguments = question.arguments;
  // The path may hold a flow's id. An unknown flow is left for execute(), which makes it a failed outcome.
  if (writes.subject == Writes::Subject::flow)
    arguments.set(kFlow, service.find_flow(arguments[kFlow]).value_or(arguments[kFlow]));
  const coordinator::Outcome outcome =
      execute_and_record(command, writes, arguments, service, question.request.caller());
  service.journal().flush();
  return {to_json(outcome), outcome.error ? 422 : 200};
}

}  // namespace freshet::commands
