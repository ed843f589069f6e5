// `freshet plan`.
#include <set>
#include <string>
#include <vector>

#include "base/log.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "commands/output/plan.h"
#include "commands/project/effects.h"
#include "commands/sampling/trial.h"
#include "commands/workspace/flow_check.h"
#include "commands/workspace/workspace.h"
#include "server/findings.h"

namespace freshet::commands {
namespace {

constexpr ListParameter kFlows{{.name = "flows", .spelling = "FLOW", .help = "Only these, and what is made from them"}};

constexpr FlagParameter kOnSample{
    {.name = "sample", .spelling = "--sample", .help = "Also try the flows on their sources' first records"}};

Trial try_flows(const Workspace& workspace, const std::vector<FlowEffect>& effects,
                const std::set<std::string>& named) {
  Trial all;
  for (const FlowEffect& each : effects) {
    const auto flow = config::find_flow(workspace.project, each.flow);
    if (!flow || (named.empty() ? !(*flow)->member_of.empty() : !named.contains(each.flow))) continue;
    Trial own = try_on_sample(workspace, **flow, /*is_anew=*/each.effect >= Effect::reset);
    for (std::vector<Error>* found : {&own.errors, &own.warnings}) {
      for (Error& finding : *found) finding.message = text("flow '{}': {}", each.flow, finding.message);
    }
    all.errors.append_range(own.errors);
    all.warnings.append_range(own.warnings);
  }
  return all;
}

Result<Ending> plan_project(Workspace& workspace, const Arguments& arguments) {
  const std::set<std::string> named(std::from_range, arguments[kFlows]);
  for (const std::string& name : named) {
    if (const auto flow = config::find_flow(workspace.project, name); !flow) return report(flow.error(), Exit::usage);
  }
  if (const auto checked = check_flows(workspace.project); !checked)
    return report({Fault::invalid, workspace.file.render(checked.error())}, Exit::usage);
  std::vector<FlowEffect> effects = effects_on(workspace.lake, workspace.project, named);
  if (named.empty()) {
    TRY_ASSIGN(const std::vector<FlowEffect> removed, removed_flows(workspace.lake, workspace.project));
    effects.append_range(removed);
  }
  const Json flows = Json::array_of(effects, [](const FlowEffect& each) { return to_json(each); });
  const Trial trial = arguments[kOnSample] ? try_flows(workspace, effects, named) : Trial{};
  if (arguments[kJson]) {
    std::vector<Json::Member> plan{{"flows", flows}};
    if (arguments[kOnSample]) plan.push_back({"sample", server::findings_json(trial.errors, trial.warnings)});
    print_line(Json::object(plan).text());
  } else {
    if (!print_effects(JsonView::parse(flows.text()))) print_line("nothing changes");
    for (const Error& warning : trial.warnings) log_warning(workspace.file.render(warning));
    for (const Error& error : trial.errors) log_error(workspace.file.render(error));
  }
  return Ending(trial.errors.empty() ? Exit::done : Exit::failed);
}

Ending run_plan(const Invocation& invocation) {
  return in_workspace(invocation.access, Needs::flows,
                      [&](Workspace& workspace) { return plan_project(workspace, invocation.arguments); });
}

}  // namespace

Command plan_command() {
  return {.name = "plan",
          .summary = "Show what freshet.yaml would do to the tables that exist",
          .example = "plan",
          .parameters = {kFlows, kOnSample},
          .routes = {{"GET", "/api/v1/plan"}},
          .role = Role::admin,  // Its errors quote freshet.yaml.
          .how = Reads{run_plan}};
}

}  // namespace freshet::commands
