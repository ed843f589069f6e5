#include "commands/workspace/writing.h"

#include <filesystem>
#include <string>

#include "config/project_file.h"
#include "coordinator/actions.h"

namespace freshet::commands {

Result<coordinator::Outcome> Writing::act_on_flow(const coordinator::Coordinator::Action& action) const {
  TRY_ASSIGN(const Flow* flow, config::find_flow(project, arguments[kFlow]));
  return coordinator.act(*flow, action);
}

Result<coordinator::Outcome> Writing::act_on_table(const coordinator::Coordinator::Action& action) const {
  TRY_ASSIGN(const Flow flow, flow_of_table());
  return coordinator.act(flow, action);
}

Result<Flow> Writing::flow_of_table() const {
  TRY_ASSIGN(const TableName name, TableName::parse(arguments[kTable]));
  for (const Flow& flow : project.flows) {
    if (flow.table == name) return flow;
    if (flow.table.quarantine() == name) return invalid("a quarantine goes with its table; name {}", flow.table.full());
  }
  return config::ad_hoc_flow(project, project.folder, arguments[kTable]);
}

bool Writing::is_paused(const std::string& flow) const {
  return coordinator.activity(flow).value_or(coordinator::FlowActivity{}).health.paused;
}

void Writing::sync_after(const std::string& flow, coordinator::Outcome& outcome,
                         const coordinator::OnProgress& progress) const {
  const coordinator::Outcome synced = coordinator.sync(flow, progress);
  outcome.report += synced.report;
  outcome.error = synced.error;
}

void add_outcome_of(const std::string& flow, const coordinator::Outcome& own, coordinator::Outcome& all) {
  if (own.report.commits > 0) all.report.done.push_back(text("{}: {}", flow, coordinator::describe(own.report.counts)));
  for (const std::string& done : own.report.done) all.report.done.push_back(text("{}: {}", flow, done));
  for (const std::string& warning : own.report.warnings) all.report.warnings.insert(text("{}: {}", flow, warning));
  if (own.error) add_failure_of(flow, *own.error, all);
}

void add_failure_of(const std::string& flow, const Error& error, coordinator::Outcome& all) {
  if (all.error) {
    all.report.warnings.insert(text("{} failed too: {}", flow, describe(error)));
  } else {
    all.error = error;
    all.error->message.insert(0, flow + ": ");
  }
}

void reset_in_order(coordinator::Coordinator& coordinator, const std::vector<const Flow*>& flows, bool force,
                    coordinator::Outcome& outcome) {
  for (const Flow* flow : flows) {
    if (outcome.error) return;
    const coordinator::Outcome own = coordinator.act(*flow, coordinator::reset_action(force, {}));
    if (!own.error || own.error->fault != Fault::not_found) add_outcome_of(flow->name, own, outcome);
  }
}

void make_absolute(Arguments& arguments, const TextParameter& path) {
  if (std::filesystem::exists(arguments[path]))
    arguments.set(path, std::filesystem::absolute(arguments[path]).string());
}

}  // namespace freshet::commands
