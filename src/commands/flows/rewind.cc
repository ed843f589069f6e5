// `freshet rewind`.
#include <string>
#include <vector>

#include "base/text.h"
#include "commands/command.h"
#include "commands/workspace/writing.h"
#include "config/project_file.h"
#include "coordinator/actions.h"
#include "model/definition/graph.h"

namespace freshet::commands {
namespace {

constexpr TextParameter kTo{{.name = "to",
                             .spelling = "--to",
                             .help = "A time, how long ago, a savepoint or a snapshot's id",
                             .placeholder = "WHEN",
                             .is_required = true}};

std::string describe_reach(const Project& project, const std::string& name) {
  std::vector<std::string> readers;
  std::vector<std::string> appending;
  if (const auto own = config::find_flow(project, name); own && (*own)->appends_to_target()) appending.push_back(name);
  for (const Flow* flow : made_from(project.flows, {name})) {
    readers.push_back(flow->name);
    if (flow->appends_to_target()) appending.push_back(flow->name);
  }
  std::string words = readers.empty() ? "" : text(". These follow: {}", join(readers, ", "));
  if (appending.empty()) return words;
  return words + text(". What was delivered by {} cannot be taken back, so the target gets the new rows beside the old",
                      join(appending, " and "));
}

std::string warn_of_rewind(const Arguments& arguments, const Project* project) {
  return text(
      "this takes back what the flow wrote after {1}, and does it again under its present definition{2}; to go on, run "
      "`freshet rewind {0} --to {1} --yes`",
      arguments[kFlow], arguments[kTo], project != nullptr ? describe_reach(*project, arguments[kFlow]) : "");
}

// Syncs the flows that are made from `flow`, so that they have followed the rewind when the command ends. The first
// that fails gives the outcome its error.
void sync_downstream(const Writing& writing, const std::string& flow, coordinator::Outcome& outcome) {
  if (outcome.error) return;
  for (const Flow* reader : made_from(writing.project.flows, {flow})) {
    if (writing.is_paused(reader->name)) {
      outcome.report.warnings.insert(text("{} is paused, and follows when it is resumed", reader->name));
    } else {
      add_outcome_of(reader->name, writing.coordinator.sync(reader->name), outcome);
    }
  }
}

Result<coordinator::Outcome> run_rewind(const Writing& writing) {
  TRY_ASSIGN(const Flow* flow, config::find_flow(writing.project, writing.arguments[kFlow]));
  if (flow->lists_members()) return coordinator::Outcome{};
  coordinator::Outcome outcome =
      writing.coordinator.act(*flow, coordinator::rewind_action(writing.arguments[kTo], writing.on_progress));
  if (outcome.error) return outcome;
  if (writing.is_paused(flow->name)) {
    outcome.report.warnings.insert("it is paused; its readers and its target follow when it is resumed");
    return outcome;
  }
  // This sync delivers the new rows to the flow's target.
  writing.sync_after(flow->name, outcome);
  sync_downstream(writing, flow->name, outcome);
  return outcome;
}

}  // namespace

Command rewind_command() {
  return {.name = "rewind",
          .summary = "Take back what a flow wrote since some time, and have it done again",
          .example = "rewind events --to 2h --yes",
          .parameters = {kFlow, kTo},
          .routes = {{"POST", "/api/v1/flows/:flow/rewind"}},
          .role = Role::admin,
          .how = Writes{.subject = Writes::Subject::flow, .run = run_rewind, .unconfirmed = warn_of_rewind}};
}

}  // namespace freshet::commands
