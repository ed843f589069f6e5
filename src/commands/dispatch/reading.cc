#include "commands/dispatch/reading.h"

#include <cstdio>
#include <functional>
#include <string>
#include <tuple>
#include <utility>
#include <variant>

#include "base/invariant.h"
#include "commands/dispatch/remote.h"
#include "commands/registry.h"
#include "server/routes/requests.h"

namespace freshet::commands {
namespace {

constexpr const char* kForwardingPath = "/api/v1/commands";

Result<const Command*> find_reading(const std::string& name) {
  for (const Command& command : all_commands()) {
    if (command.name == name && std::holds_alternative<Reads>(command.how)) return &command;
  }
  return invalid("`command` must be one that reads, such as \"table list\"");
}

Ending forward_to_server(const Command& command, const Invocation& invocation) {
  const Json body =
      Json::object({{"command", command.name}, {"options", Json::object(invocation.arguments.to_json())}});
  const auto reply = Remote(invocation.access).ask({.method = "POST", .path = kForwardingPath, .body = body.text()});
  if (!reply || reply->status != 200) return report_refusal(reply);
  const JsonView result = JsonView::parse(reply->body);
  for (const auto& [name, stream] : {std::pair("stdout", stdout), std::pair("stderr", stderr)}) {
    const std::string printed = result[name].words();
    std::ignore = std::fwrite(printed.data(), 1, printed.size(), stream);
  }
  return static_cast<Exit>(result["exit"].integer());
}

Result<server::Reply> answer_forwarded(project::ProjectService& service, const server::Request& request) {
  const JsonView body = JsonView::parse(request.body);
  TRY_ASSIGN(const Command* command, find_reading(body["command"].words()));
  if (auto refused = server::refusal_unless(request, command->role)) return *std::move(refused);
  TRY_ASSIGN(const Arguments arguments, Arguments::from_json(command->parameters, body["options"]));
  TRY_ASSIGN(const project::CommandResult result, service.run_command(std::string(command->name), arguments.to_json()));
  return Json::object({{"exit", result.exit}, {"stdout", result.out}, {"stderr", result.err}});
}

Result<Ending> run_requested(const JsonView& request) {
  TRY_ASSIGN(const Command* command, find_reading(request["command"].words()));
  const JsonView options = request["options"];
  Invocation invocation{{.folder = request["folder"].words(), .file = request["file"].words(), .is_served = true}};
  for (const auto& [name, source] : request["texts"].members()) invocation.access.texts[name] = source.words();
  TRY_ASSIGN(invocation.arguments, Arguments::from_json(command->parameters, options));
  return std::get<Reads>(command->how).run(invocation);
}

}  // namespace

Ending run_reading(const Command& command, const Reads& reads, const Invocation& invocation) {
  return invocation.access.server.empty() ? reads.run(invocation) : forward_to_server(command, invocation);
}

Result<server::Reply> answer_reading(const Command& command, const Question& question) {
  Arguments arguments = question.arguments;
  arguments.set(kJson, true);
  return server::reply_of(question.service.run_command(std::string(command.name), arguments.to_json()));
}

void add_forwarding_route(server::Router& router, project::ProjectService& service) {
  router.add("POST", kForwardingPath, Role::read, std::bind_front(answer_forwarded, std::ref(service)));
}

Ending run_for_server(const JsonView& request) {
  const auto ending = contain_exceptions([&] { return run_requested(request); });
  return ending ? *ending : report(ending.error(), Exit::failed);
}

}  // namespace freshet::commands
