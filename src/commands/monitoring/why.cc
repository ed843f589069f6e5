// `freshet why`.
#include <algorithm>
#include <map>
#include <ranges>
#include <set>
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

constexpr TextParameter kExplainedFlow{
    {.name = "flow", .spelling = "FLOW", .help = "By default, all that are held up"}};

// A running coordinator tries the connections by itself. Without one, they are tried now if any flow is in doubt.
monitor::Facts facts_to_diagnose(const Question& question, const std::string& flow = "") {
  project::ProjectService& service = question.service;
  monitor::Facts facts = service.facts(server::freshness_of(question.request), flow);
  const auto is_in_doubt = [](const auto& entry) {
    return !entry.second.measure.delay || entry.second.health.failures > 0;
  };
  if (facts.is_served || std::ranges::none_of(facts.flows, is_in_doubt)) return facts;
  if (std::ranges::any_of(facts.connections, [](const auto& entry) { return entry.second.is_silent; })) return facts;
  service.try_connections(project::Freshness::now);
  return service.known_facts();
}

Result<server::Reply> explain_flow(const Question& question) {
  const std::string& name = question.arguments[kExplainedFlow];
  const monitor::Facts facts = facts_to_diagnose(question, name);
  TRY(server::flow_in(facts, name));
  return monitor::to_json(monitor::diagnose(facts).at(name));
}

Result<server::Reply> explain_all_flows(const Question& question) {
  const monitor::Facts facts = facts_to_diagnose(question);
  const auto diagnoses = monitor::diagnose(facts);
  std::vector<Json> flows;
  std::vector<std::string> members;
  for (const Flow& flow : facts.project->flows) {
    flows.push_back(monitor::to_json(diagnoses.at(flow.name)));
    if (!flow.member_of.empty()) members.push_back(flow.name);
  }
  return Json::object({{"flows", Json::array(flows)}, {"members", Json::array_of(members)}});
}

void print_why(const JsonView& why) {
  const auto say = [](const std::string& line) { print_line(excerpt(line, 1000)); };
  const JsonView delay = why["delay_seconds"];
  say(text("{}: {}", why["flow"].words(),
           delay.is_null()       ? "its delay is unknown"
           : delay.number() == 0 ? "nothing is pending"
                                 : duration_text(delay) + " behind"));
  const bool is_well = why["cause"].words() == "none";
  if (!is_well)
    say(text("  origin    {}{}", why["origin"].words(),
             why["path"].items().size() > 1 ? text(" ({})", join(why["path"].texts(), " <- ")) : ""));
  say(text("  cause     {}: {}", why["cause"].words(), why["summary"].words()));
  for (const std::string& line : why["evidence"].texts()) say("            - " + line);
  say("  advice    " + why["advice"].words());
  if (!why["setting"].is_null()) say("  setting   " + why["setting"].words());
  if (why["never_catches_up"].is_true()) say("  catch-up  never, at this rate");
  if (!is_well && !why["catch_up_seconds"].is_null())
    say("  catch-up  in about " + duration_text(why["catch_up_seconds"]));
}

// Prints each origin once, with the flows that it holds up. A family speaks for its members.
void print_origins(const JsonView& answer) {
  const std::vector<JsonView> all = answer["flows"].items();
  const std::set<std::string> members(std::from_range, answer["members"].texts());
  std::map<std::string, std::vector<JsonView>> by_origin;
  for (const JsonView& why : all) {
    if (why["cause"].words() != "none" && !members.contains(why["flow"].words()))
      by_origin[why["origin"].words()].push_back(why);
  }
  if (by_origin.empty()) print_line(text("nothing holds up the {}", counted(std::ssize(all), "flow")));
  for (auto& [origin, whys] : by_origin) {
    std::ranges::stable_sort(whys, {}, [](const JsonView& why) { return why["path"].items().size(); });
    print_why(whys.front());
    std::vector<std::string> others;
    for (const JsonView& why : whys | std::views::drop(1)) others.push_back(why["flow"].words());
    if (!others.empty()) print_line("  holds up  " + join(others, ", "));
  }
}

void print_explanation(const JsonView& answer) {
  if (answer["flows"].is_null()) return print_why(answer);
  print_origins(answer);
}

}  // namespace

Command why_command() {
  return {.name = "why",
          .summary = "Say where a delay began, and what to do",
          .example = "why events",
          .parameters = {kExplainedFlow},
          .routes = {{"GET", "/api/v1/flows/:flow/why", explain_flow}, {"GET", "/api/v1/why", explain_all_flows}},
          .role = Role::read,
          .how = Asks{.print = print_explanation}};
}

}  // namespace freshet::commands
