// `freshet run`.
#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text.h"
#include "commands/command.h"
#include "commands/output/outcome.h"
#include "commands/output/output.h"
#include "commands/output/progress_bar.h"
#include "commands/stop_on_signal.h"
#include "commands/workspace/flow_check.h"
#include "commands/workspace/session.h"
#include "commands/workspace/writing.h"

namespace freshet::commands {
namespace {

constexpr FlagParameter kOnce{{.name = "once", .spelling = "--once", .help = "Sync each flow once, and open no port"}};
constexpr TextParameter kListen{{.name = "listen",
                                 .spelling = "--listen",
                                 .help = "Off loopback, it needs `server.tokens`",
                                 .placeholder = "HOST:PORT",
                                 .preset = "127.0.0.1:7480"}};

Result<Ending> sync_all_once(Workspace& workspace, bool json, const std::stop_token& stop) {
  TRY_ASSIGN(auto lock, control::ProjectLock::take(workspace.project, workspace.control));
  Session session(workspace, std::move(lock), stop);
  auto outcomes = [&] {
    ProgressBar bar;
    return session.service().run_once([&](const std::string& flow) { return bar.for_flow(flow); });
  }();
  session.watch().look_once();
  std::vector<Json::Member> reports;
  reports.reserve(outcomes.size());
  Exit exit = Exit::done;
  const auto definition = session.service().definition();
  for (const Flow& flow : definition->project.flows) {
    coordinator::Outcome& outcome = outcomes.at(flow.name);
    reports.push_back({flow.name, to_json(outcome)});
    const coordinator::SyncReport& report = outcome.report;
    const bool is_idle = report.commits == 0 && report.done.empty() && report.warnings.empty() && !outcome.error;
    if (flow.family) outcome.report.done.push_back(counted(std::ssize(flow.family->members), "member"));
    if (!json && (flow.member_of.empty() || !is_idle))
      print_outcome(workspace.file, flow.name, flow.lists_members() ? Wording{} : kSyncWording, outcome);
    if (outcome.error) exit = Exit::failed;
  }
  if (json) print_line(Json::object({{"flows", Json::object(reports)}}).text());
  return exit;
}

// Why a standby did not get the lock. It is empty if the holder's lease has just run out.
std::string reason_to_stand_by(const Workspace& workspace, const Error& refusal) {
  if (refusal.fault != Fault::conflict) return refusal.message;
  const control::LockHolder holder = control::ProjectLock::holder(workspace.control);
  if (holder.process == 0) return "";
  return text("another coordinator is already running on this project (process {}{})", holder.process,
              holder.address.empty() ? "" : ", at " + holder.address);
}

// With the control database on PostgreSQL, this stands by for as long as another process has the lock. It returns null
// if it is stopped meanwhile.
Result<std::unique_ptr<control::ProjectLock>> await_lock(Workspace& workspace, const std::stop_token& stop) {
  const ControlDefinition& control = workspace.project.control;
  for (std::string said;;) {
    auto lock = control::ProjectLock::take(workspace.project, workspace.control);
    if (lock || control.url.empty() || needs_a_change(lock.error())) return lock;
    const std::string reason = reason_to_stand_by(workspace, lock.error());
    if (!reason.empty() && std::exchange(said, reason) != reason) log_info("standing by: " + reason);
    if (!workspace.lake.clock.sleep(std::min<Duration>(control.lease / 4, std::chrono::seconds(1)), stop))
      return nullptr;
  }
}

// Runs the flows and the API, until this process is stopped or loses the lock, or until a rotated secret needs a new
// coordinator. In that last case it sets `renewed`. `listen` becomes the address that it got.
Ending lead(Workspace& workspace, std::unique_ptr<control::ProjectLock> lock, std::string& listen,
            const std::stop_token& stop, std::optional<config::ProjectFile>& renewed) {
  Session session(workspace, std::move(lock), stop);
  const auto address = session.serve(listen);
  if (!address) return report(address.error(), needs_a_change(address.error()) ? Exit::usage : Exit::failed);
  set_log_style(LogStyle::server);
  log_info(text("running {}, listening at {}", counted(std::ssize(workspace.project.flows), "flow"), *address));
  session.coordinator().run();
  const bool is_quiet = session.close();
  if (!stop.stop_requested() && session.renewed()) {
    renewed = std::move(session.renewed());
    listen = address->substr(address->find("://") + 3);
    return Exit::done;
  }
  if (!stop.stop_requested()) {
    log_warning("another coordinator has taken over");
    return Exit::done;
  }
  log_info("stopped");
  if (!is_quiet) std::_Exit(static_cast<int>(Exit::done));
  return Exit::done;
}

// Another coordinator may have applied a new freshet.yaml while this process stood by.
void reload_project(Workspace& workspace, const ProjectAccess& access) {
  auto file = load_for_command(access, Needs::flows);
  if (file && check_flows(file->project) && project::changes_between(workspace.project, file->project)) {
    workspace.file = *std::move(file);
  } else {
    log_warning("freshet.yaml has changed in a way that cannot be taken; going on with the one that was read before");
  }
}

Result<Ending> serve_until_stopped(Workspace& first, const Invocation& invocation, const std::stop_token& stop) {
  std::string listen = invocation.arguments[kListen];
  if (const auto checked = server::HttpServer::check(listen, first.project.server); !checked)
    return report(checked.error(), Exit::usage);
  const bool may_stand_by = !first.project.control.url.empty();
  if (may_stand_by) set_log_style(LogStyle::server);
  for (std::optional<Workspace> later;;) {
    Workspace& workspace = later ? *later : first;
    TRY_ASSIGN(auto lock, await_lock(workspace, stop));
    if (!lock) return Exit::done;
    if (may_stand_by) reload_project(workspace, invocation.access);
    std::optional<config::ProjectFile> renewed;
    Ending ending = lead(workspace, std::move(lock), listen, stop, renewed);
    if (renewed) {
      later.emplace(*std::move(renewed));
    } else if (!may_stand_by || ending.exit != Exit::done || stop.stop_requested()) {
      return ending;
    }
  }
}

Ending run_flows(const Invocation& invocation) {
  return in_workspace(invocation.access, Needs::flows, [&](Workspace& workspace) -> Result<Ending> {
    StopOnSignal stop;
    if (const auto checked = check_flows(workspace.project); !checked)
      return report({checked.error().fault, workspace.file.render(checked.error())}, Exit::usage);
    if (invocation.arguments[kOnce])
      return sync_all_once(workspace, invocation.arguments[kJson], stop.source().get_token());
    return serve_until_stopped(workspace, invocation, stop.source().get_token());
  });
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run all flows until stopped",
          .example = "run --once",
          .parameters = {kJson, kOnce, kListen},
          .how = RunsLocally{run_flows}};
}

}  // namespace freshet::commands
