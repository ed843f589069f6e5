// `freshet apply`.
#include <string>
#include <vector>

#include "base/log.h"
#include "base/text.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "commands/output/plan.h"
#include "commands/workspace/writing.h"
#include "config/project_file.h"
#include "project/project_service.h"

namespace freshet::commands {
namespace {

constexpr FlagParameter kDryRun{{.name = "dry_run", .spelling = "--dry-run", .help = "Only show what would change"}};

constexpr FlagParameter kConfirms{{.name = "yes", .spelling = "--yes", .help = "Confirm the resets", .is_local = true}};
constexpr FlagParameter kReset{
    {.name = "reset", .spelling = "--reset", .help = "Also make the resets that the plan names", .needs = "yes"}};

// The effects on the flows that freshet.yaml changes, or on all. A child process finds them, because that binds SQL.
Result<JsonView> plan_for(project::ProjectService& service, const project::Differences& changes, bool for_all) {
  std::vector<std::string> names = changes.changed;
  names.append_range(changes.added);
  if (names.empty() && !for_all) return JsonView();
  if (for_all) names.clear();
  const auto definition = service.definition();
  const Project& project = definition->project;
  TRY_ASSIGN(const config::ProjectTexts texts, config::read_texts(project.folder, project.file));
  TRY_ASSIGN(const project::CommandResult result,
             service.run_command("plan", {{"flows", Json::array_of(names)}}, texts));
  if (result.exit != 0) return std::unexpected(result.failure.value_or(Error{Fault::transient, result.err}));
  return JsonView::parse(result.out)["flows"];
}

coordinator::Outcome make_resets(project::ProjectService& service, const JsonView& plan) {
  const auto definition = service.definition();
  std::vector<const Flow*> flows;
  for (const JsonView& each : plan.items()) {
    const Flow* flow = definition->find(each["name"].words());
    if (flow != nullptr && each["effect"].words() == "reset") flows.push_back(flow);
  }
  coordinator::Outcome outcome;
  reset_in_order(service.coordinator(), flows, /*force=*/false, outcome);
  return outcome;
}

Json effect_json(const JsonView& each) {
  return Json::object(
      {{"name", each["name"].words()}, {"effect", each["effect"].words()}, {"reason", each["reason"].words()}});
}

Result<server::Reply> apply_project(const Question& question) {
  project::ProjectService& service = question.service;
  const bool is_dry_run = question.arguments[kDryRun];
  const bool resets = question.arguments[kReset];
  auto changes = service.apply(/*dry_run=*/true);
  if (!changes) return server::refusal(422, changes.error().message);
  const auto plan = plan_for(service, *changes, resets);
  if (!plan && resets) return std::unexpected(plan.error());
  coordinator::Outcome outcome;
  if (!is_dry_run) {
    changes = service.apply(/*dry_run=*/false);
    if (!changes) return server::refusal(422, changes.error().message);
    if (resets) outcome = make_resets(service, *plan);
    service.record({.who = question.request.caller(),
                    .command = "apply",
                    .arguments = resets ? "--reset" : "",
                    .error = outcome.error.transform([](const Error& error) { return describe(error); })});
  }
  if (outcome.error) return server::refusal(422, "applied, but a reset has failed: " + describe(*outcome.error));
  changes->warnings.append_range(outcome.report.warnings);
  if (!plan) changes->warnings.push_back("there is no plan: " + plan.error().message);
  return Json::object({{"ok", true},
                       {"dry_run", is_dry_run},
                       {"added", Json::array_of(changes->added)},
                       {"changed", Json::array_of(changes->changed)},
                       {"removed", Json::array_of(changes->removed)},
                       {"settings", Json::array_of(changes->settings)},
                       {"plan", Json::array_of(plan.value_or(JsonView()).items(), effect_json)},
                       {"done", Json::array_of(outcome.report.done)},
                       {"warnings", Json::array_of(changes->warnings)}});
}

void print_changes(const JsonView& answer) {
  bool differs = false;
  for (const char* kind : {"added", "changed", "removed", "settings"}) {
    const std::vector<std::string> names = answer[kind].texts();
    differs |= !names.empty();
    if (!names.empty()) print_line(text("{}: {}", kind, join(names, ", ")));
  }
  differs |= print_effects(answer["plan"]);
  for (const std::string& done : answer["done"].texts()) print_line(done);
  for (const std::string& warning : answer["warnings"].texts()) log_warning(warning);
  print_line(!differs                      ? "nothing differs"
             : answer["dry_run"].is_true() ? "nothing was applied, as this is a dry run"
                                           : "applied");
}

}  // namespace

Command apply_command() {
  return {.name = "apply",
          .summary = "Have the running server take freshet.yaml anew",
          .example = "apply --dry-run",
          .parameters = {kDryRun, kConfirms, kReset},
          .routes = {{"POST", "/api/v1/apply", apply_project}},
          .role = Role::admin,
          .how = Asks{
              .print = print_changes,
              .needs_server =
                  "no server is running; `freshet run` takes freshet.yaml as it is, and `freshet check` validates it"}};
}

}  // namespace freshet::commands
