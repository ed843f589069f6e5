// `freshet query`.
#include "commands/command.h"
#include "commands/sql/print_query.h"
#include "commands/workspace/workspace.h"
#include "project/project_service.h"
#include "server/routes/requests.h"

namespace freshet::commands {
namespace {

constexpr TextParameter kSql{{.name = "sql", .spelling = "SQL", .help = "One statement", .is_required = true}};
constexpr TextParameter kAt{{.name = "at",
                             .spelling = "--at,--as-of",
                             .help = "The tables as they were: a savepoint, a snapshot's id, a time, or how long ago",
                             .placeholder = "WHEN"}};
constexpr TextParameter kFormat{
    {.name = "format", .spelling = "--format", .preset = "table", .choices = "table,csv,jsonl", .api_choice = "grid"}};

RowFormat row_format(const Arguments& arguments) {
  if (arguments[kJson] || arguments[kFormat] == "jsonl") return RowFormat::jsonl;
  if (arguments[kFormat] == "grid") return RowFormat::grid;
  return arguments[kFormat] == "csv" ? RowFormat::csv : RowFormat::table;
}

Ending run_query(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  return in_workspace(invocation.access, Needs::tables, [&](Workspace& workspace) -> Result<Ending> {
    const QueryScope scope{arguments[kAt], &workspace.control, invocation.access.is_served};
    TRY(print_query(workspace.lake, arguments[kSql], row_format(arguments), scope));
    return Exit::done;
  });
}

// The route takes the statement from a JSON body, and answers with the columns and the first rows.
Result<server::Reply> answer_query(const Question& question) {
  const JsonView body = JsonView::parse(question.request.body);
  if (body["sql"].words().empty()) return invalid(R"(the body must be JSON such as {{"sql": "select 1"}})");
  Arguments arguments = question.arguments;
  arguments.set(kSql, body["sql"].words());
  arguments.set(kAt, body["at"].words());
  arguments.set(kFormat, "grid");
  TRY_ASSIGN(server::Reply reply, server::reply_of(question.service.run_command("query", arguments.to_json())));
  // The path names nothing that could be missing: an unknown savepoint is a mistake in the body.
  if (reply.status == 404) reply.status = 400;
  return reply;
}

}  // namespace

Command query_command() {
  return {.name = "query",
          .summary = "Run DuckDB SQL over the tables",
          .example = "query 'select count(*) from shop.events'",
          .parameters = {kSql, kAt, kFormat},
          .routes = {{"POST", "/api/v1/query", answer_query}},
          .role = Role::read,
          .how = Reads{run_query}};
}

}  // namespace freshet::commands
