// `freshet logs`.
#include <algorithm>
#include <cstddef>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "monitor/forms.h"
#include "monitor/history/operations.h"
#include "project/project_service.h"

namespace freshet::commands {
namespace {

constexpr NumberParameter kLines{
    {.name = "lines", .spelling = "--lines", .help = "How many to show", .preset = "50", .least = 1, .most = 1000}};

Json log_line_json(const control::LogEntry& entry) {
  const JsonView body = JsonView::parse(entry.body);
  std::string level = body["level"].words();
  std::string message = body["message"].words();
  if (!body["command"].is_null()) {
    level = "info";
    message = monitor::describe(monitor::operation_from_json(body));
  }
  return Json::object({{"at", entry.at}, {"flow", entry.subject}, {"level", level}, {"message", message}});
}

Result<server::Reply> list_log_lines(const Question& question) {
  constexpr int kMostSearchedForAFamily = 20'000;
  const auto definition = question.service.definition();
  TRY_ASSIGN(const Flow* flow, config::find_flow(definition->project, question.arguments[kFlow]));
  const int most = question.arguments[kLines];
  control::LogQuery query{.kinds = {monitor::kLineLog, monitor::kOperationLog}, .subject = flow->name, .limit = most};
  std::set<std::string> names{flow->name};
  if (flow->family) {
    names.insert_range(flow->family->members);
    query.subject.reset();
    query.limit = kMostSearchedForAFamily;
  }
  TRY_ASSIGN(std::vector<control::LogEntry> entries, question.service.journal().entries(query));
  std::erase_if(entries, [&](const control::LogEntry& entry) { return !names.contains(entry.subject); });
  entries.resize(std::min<std::size_t>(entries.size(), most));
  return Json::object({{"lines", Json::array_of(entries | std::views::reverse, log_line_json)}});
}

void print_log_lines(const JsonView& answer) {
  const std::vector<JsonView> lines = answer["lines"].items();
  for (const JsonView& line : lines) {
    print_line(text("{} {:7} {}: {}", line["at"].words(), line["level"].words(), line["flow"].words(),
                    excerpt(line["message"].words(), 2000)));
  }
  if (lines.empty()) print_line("nothing has been logged");
}

}  // namespace

Command logs_command() {
  return {.name = "logs",
          .summary = "Show a flow's recent log lines",
          .example = "logs events --lines 20",
          .parameters = {kFlow, kLines},
          .routes = {{"GET", "/api/v1/flows/:flow/logs", list_log_lines}},
          .role = Role::read,
          .how = Asks{.print = print_log_lines}};
}

}  // namespace freshet::commands
