// `freshet status`.
#include <cmath>
#include <string>
#include <vector>

#include "base/text.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "monitor/diagnosis/diagnosis.h"
#include "project/project_service.h"
#include "server/routes/flow_json.h"
#include "server/routes/requests.h"

namespace freshet::commands {
namespace {

constexpr FlagParameter kWatch{
    {.name = "watch", .spelling = "--watch", .help = "Again every 2 seconds, until stopped", .is_local = true}};

constexpr TextParameter kShownFlow{
    {.name = "name", .spelling = "FLOW", .help = "Only this flow, or this family with each of its members"}};

Result<server::Reply> list_flows(const Question& question) {
  const std::string& name = question.arguments[kShownFlow];
  if (!name.empty()) TRY(config::find_flow(question.service.definition()->project, name));
  const monitor::Facts facts = question.service.facts(server::freshness_of(question.request), name);
  const auto diagnoses = monitor::diagnose(facts);
  std::vector<Json> flows;
  for (const Flow& flow : facts.project->flows) {
    if (name.empty() || flow.name == name || flow.member_of == name)
      flows.push_back(server::flow_json(facts, facts.flows.at(flow.name), diagnoses.at(flow.name)));
  }
  std::vector<Json::Member> answer{{"flows", Json::array(flows)}};
  if (!name.empty()) answer.push_back({"name", name});
  return Json::object(answer);
}

// "30 members, 2 failed".
std::string members_text(const JsonView& members) {
  std::string words = counted(std::ssize(members["names"].items()), "member");
  for (const char* status : {"delayed", "paused", "failed"}) {
    if (members[status].integer() > 0) words += text(", {} {}", with_commas(members[status].integer()), status);
  }
  return words;
}

std::vector<std::string> status_row(const JsonView& flow) {
  const JsonView pending = flow["pending"];
  const std::string cause = flow["cause"].words();
  const std::string origin = flow["origin"].words();
  std::string delay = duration_text(flow["delay_seconds"]);
  if (cause != "none" && flow["catch_up_seconds"].number() >= 1)
    delay += ", clears in about " + duration_text(flow["catch_up_seconds"]);
  std::string note = flow[flow["last_error"].is_null() ? "note" : "last_error"].words();
  if (note.empty() && cause != "none" && (cause != "paused" || origin != flow["name"].words()))
    note = text("{} at {}; see `freshet why`", cause, origin);
  if (const auto retained = flow["retained_wal_bytes"].integer_if_any())
    note = text("{} of WAL kept{}{}", format_size(*retained), note.empty() ? "" : "; ", note);
  if (!flow["members"].is_null()) note = members_text(flow["members"]) + (note.empty() ? "" : "; " + note);
  return {flow["name"].words(),
          flow["status"].words(),
          delay,
          pending["records"].is_null() ? pending["bytes"].integer_if_any().transform(format_size).value_or("-")
                                       : with_commas(pending["records"].integer()),
          flow["records_per_second"].is_null() ? "-" : with_commas(std::llround(flow["records_per_second"].number())),
          with_commas(flow["written"].integer()),
          with_commas(flow["quarantined"].integer()),
          note};
}

void print_status(const JsonView& answer) {
  std::vector<std::vector<std::string>> rows{
      {"FLOW", "STATUS", "DELAY", "PENDING", "ROWS/S", "WRITTEN", "QUARANTINED", "NOTE"}};
  for (const JsonView& flow : answer["flows"].items()) {
    if (flow["family"].is_null() || !answer["name"].is_null()) rows.push_back(status_row(flow));
  }
  if (rows.size() > 1) return print_table(rows);
  print_line("there are no flows; `freshet init` writes a freshet.yaml, and `freshet table list` shows tables");
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .summary = "Show each flow's state and delay",
          .example = "status --watch",
          .parameters = {kShownFlow, kWatch},
          .routes = {{"GET", "/api/v1/flows", list_flows}},
          .role = Role::read,
          .how = Asks{.print = print_status, .wants_fresh = true, .watch = &kWatch}};
}

}  // namespace freshet::commands
