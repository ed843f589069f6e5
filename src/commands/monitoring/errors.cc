// `freshet errors`.
#include <string>
#include <vector>

#include "base/text.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "monitor/diagnosis/diagnosis.h"
#include "monitor/forms.h"
#include "project/project_service.h"
#include "server/routes/requests.h"

namespace freshet::commands {
namespace {

Result<server::Reply> list_errors(const Question& question) {
  const monitor::Facts facts = question.service.known_facts();
  TRY_ASSIGN(const monitor::FlowFacts* flow, server::flow_in(facts, question.arguments[kFlow]));
  std::vector<Json> groups;
  const auto add = [&](const monitor::FlowFacts& own, const std::string& prefix) {
    for (monitor::ErrorGroup errors : own.past->errors) {
      errors.message.insert(0, prefix);
      // One that the last failed sync did not have again is over, even if the flow still fails.
      const bool is_current = errors.last_at == own.past->errors.front().last_at;
      groups.push_back(monitor::to_json(errors, monitor::keeps_failing(own) && is_current));
    }
  };
  add(*flow, "");
  for (const std::string& member : flow->flow->family.value_or(Family{}).members)
    add(facts.flows.at(member), member + ": ");
  return Json::object({{"errors", Json::array(groups)}});
}

void print_errors(const JsonView& answer) {
  std::vector<std::vector<std::string>> rows{{"COUNT", "FIRST", "LAST", "STATE", "PHASE", "ERROR"}};
  for (const JsonView& each : answer["errors"].items()) {
    rows.push_back({with_commas(each["count"].integer()), each["first_at"].words(), each["last_at"].words(),
                    each["continuous"].is_true() ? "continuous" : "passing", each["phase"].words(),
                    each["message"].words()});
  }
  if (rows.size() > 1) return print_table(rows);
  print_line("no errors");
}

}  // namespace

Command errors_command() {
  return {.name = "errors",
          .summary = "Show a flow's errors, grouped",
          .example = "errors events",
          .parameters = {kFlow},
          .routes = {{"GET", "/api/v1/flows/:flow/errors", list_errors}},
          .role = Role::read,
          .how = Asks{.print = print_errors}};
}

}  // namespace freshet::commands
