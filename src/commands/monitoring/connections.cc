// `freshet connections`.
#include <algorithm>
#include <string>
#include <vector>

#include "commands/command.h"
#include "commands/output/output.h"
#include "project/connections.h"
#include "project/project_service.h"
#include "server/routes/requests.h"

namespace freshet::commands {
namespace {

Result<server::Reply> list_connections(const Question& question) {
  project::ProjectService& service = question.service;
  service.try_connections(server::freshness_of(question.request));
  const auto definition = service.definition();
  monitor::Facts facts = service.known_facts();
  return Json::object(
      {{"connections", Json::array_of(definition->connections, [&](const project::NamedConnection& named) {
          const monitor::ConnectionHealth& health = facts.connections[named.name];
          std::vector<std::string> flows;
          for (const auto& [flow, used] : definition->used) {
            if (std::ranges::contains(used, named.name)) flows.push_back(flow);
          }
          return Json::object({{"name", named.name},
                               {"type", project::type_of(named, definition->project)},
                               {"address", project::address_of(named, definition->project)},
                               {"is_lake_default", named.is_lake_default},
                               {"healthy", health.is_testable ? Json(health.error.empty()) : Json()},
                               {"answers", health.is_testable ? Json(!health.is_silent) : Json()},
                               {"error", Json::or_null(health.error)},
                               {"checked_at", health.checked_at},
                               {"last_error", Json::or_null(health.last_error)},
                               {"last_error_at", health.last_error_at},
                               {"flows", Json::array_of(flows)}});
        })}});
}

void print_connections(const JsonView& answer) {
  std::vector<std::vector<std::string>> rows{{"CONNECTION", "TYPE", "ADDRESS", "HEALTH", "LAST ERROR"}};
  for (const JsonView& each : answer["connections"].items()) {
    rows.push_back({each["name"].words(), each["type"].words(), each["address"].words(),
                    each["healthy"].is_null()   ? "unknown"
                    : each["healthy"].is_true() ? "ok"
                    : each["answers"].is_true() ? "broken"
                                                : "broken: not answering",
                    each["last_error"].words()});
  }
  print_table(rows);
}

}  // namespace

Command connections_command() {
  return {.name = "connections",
          .summary = "Try each connection, and show its health",
          .example = "connections",
          .routes = {{"GET", "/api/v1/connections", list_connections}},
          .role = Role::read,
          .how = Asks{.print = print_connections, .wants_fresh = true}};
}

}  // namespace freshet::commands
