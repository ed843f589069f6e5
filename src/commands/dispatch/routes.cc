#include "commands/dispatch/routes.h"

#include <algorithm>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/invariant.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "commands/dispatch/operations.h"
#include "commands/dispatch/reading.h"
#include "commands/dispatch/writing.h"
#include "commands/registry.h"
#include "net/http.h"
#include "server/routes/requests.h"

namespace freshet::commands {
namespace {

bool is_in_path(const Route& route, const Parameter& parameter) {
  return std::ranges::contains(split(route.path, '/'), text(":{}", parameter.name));
}

Result<server::Reply> answer_question(const Command& command, const Route& route, const Question& question) {
  if (route.answer != nullptr) return route.answer(question);
  using Answer = Result<server::Reply>;
  return std::visit(
      Overloaded{[&](const Reads&) -> Answer { return answer_reading(command, question); },
                 [&](const Writes& writes) -> Answer { return answer_writing(command, writes, question); },
                 [](const Asks&) -> Answer { broken_invariant("the route of a command that Asks has an answer"); },
                 [](const RunsLocally&) -> Answer { broken_invariant("a command that RunsLocally has no route"); }},
      command.how);
}

server::Router::Handler handler_of(const Command& command, const Route& route, project::ProjectService& service) {
  const auto answer = [&command, &route, &service](const server::Request& request,
                                                   const std::string& flow = "") -> Result<server::Reply> {
    TRY_ASSIGN(Arguments arguments, Arguments::from_url(command.parameters, request.parameters));
    if (route.flag != nullptr) arguments.set(*route.flag, true);
    if (!flow.empty()) arguments.set(kFlow, flow);
    return answer_question(command, route, {service, arguments, request});
  };
  // A command that Writes answers an unknown flow with an outcome that failed, and not with 404.
  const bool has_outcome = route.answer == nullptr && std::holds_alternative<Writes>(command.how);
  if (is_in_path(route, kFlow) && !has_outcome) return server::for_flow(service, answer);
  return answer;
}

const Route& route_for(const Command& command, const Arguments& arguments) {
  INVARIANT(!command.routes.empty());
  for (const Route& route : command.routes) {
    const auto is_lacking = [&](const Parameter& parameter) {
      return is_in_path(route, parameter) && arguments.as_texts(parameter).empty();
    };
    if ((route.flag == nullptr || arguments[*route.flag]) && std::ranges::none_of(command.parameters, is_lacking))
      return route;
  }
  return command.routes.back();
}

}  // namespace

void add_routes_of(const Command& command, server::Router& router, project::ProjectService& service) {
  for (const Route& route : command.routes)
    router.add(std::string(route.method), route.path, command.role, handler_of(command, route, service));
}

void add_command_routes(server::Router& router, project::ProjectService& service) {
  for (const Command& command : all_commands()) add_routes_of(command, router, service);
  add_forwarding_route(router, service);
}

server::Request request_for(const Command& command, const Arguments& arguments) {
  const Route& route = route_for(command, arguments);
  server::Request request{.method = std::string(route.method)};
  std::vector<std::string> path = split(route.path, '/');
  for (const Parameter& parameter : command.parameters) {
    const std::vector<std::string> values = arguments.as_texts(parameter);
    if (is_in_path(route, parameter)) {
      std::ranges::replace(path, text(":{}", parameter.name), net::url_escape(join(values, "")));
    } else if (!parameter.is_local) {
      for (const std::string& value : values) request.parameters.emplace(parameter.name, value);
    }
  }
  request.path = join(path, "/");
  if (route.method != "GET") request.parameters.emplace(server::kCallerParameter, own_user());
  return request;
}

}  // namespace freshet::commands
