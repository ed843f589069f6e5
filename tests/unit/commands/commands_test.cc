#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/invariant.h"
#include "base/text.h"
#include "commands/dispatch/routes.h"
#include "commands/output/outcome.h"
#include "commands/registry.h"
#include "server/openapi.h"

namespace freshet::commands {
namespace {

// "/flows/:flow" as "/flows/{flow}".
std::string as_described(std::string_view path) {
  std::vector<std::string> parts = split(path, '/');
  for (std::string& part : parts) {
    if (part.starts_with(':')) part = text("{{{}}}", part.substr(1));
  }
  return join(parts, "/");
}

TEST(Commands, EveryRouteIsDescribedWithItsRole) {
  const std::map<Role, std::string> roles{{Role::lookup, "lookup"}, {Role::read, "read"}, {Role::admin, "admin"}};
  const JsonView paths = JsonView::parse(server::api_description().text())["paths"];
  for (const Command& command : all_commands()) {
    for (const Route& route : command.routes) {
      EXPECT_EQ(paths[as_described(route.path)][fold_case(route.method)]["x-role"].words(), roles.at(command.role))
          << route.method << " " << route.path << " in src/server/openapi.yaml";
    }
  }
}

TEST(Commands, WhatACommandRequiresIsDescribedAsRequired) {
  const JsonView paths = JsonView::parse(server::api_description().text())["paths"];
  for (const Command& command : all_commands()) {
    for (const Route& route : command.routes) {
      for (const JsonView& given : paths[as_described(route.path)][fold_case(route.method)]["parameters"].items()) {
        const auto declared = std::ranges::find(command.parameters, given["name"].words(), &Parameter::name);
        if (declared == command.parameters.end() || !declared->is_required) continue;
        EXPECT_TRUE(given["required"].is_true()) << declared->name << " of " << route.method << " " << route.path;
      }
    }
  }
}

TEST(Commands, EveryDeclarationIsComplete) {
  std::set<std::string_view> names;
  for (const Command& command : all_commands()) {
    SCOPED_TRACE(command.name);
    EXPECT_TRUE(names.insert(command.name).second);
    EXPECT_EQ(command.routes.empty(), std::holds_alternative<RunsLocally>(command.how));
    EXPECT_EQ(Arguments(command.parameters).to_json().size(), command.parameters.size()) << "a name is used twice";
    for (const Route& route : command.routes) {
      EXPECT_TRUE(route.answer != nullptr || !std::holds_alternative<Asks>(command.how));
      EXPECT_TRUE(route.flag == nullptr || route.flag->is_local);
    }
  }
}

constexpr NumberParameter kCount{{.name = "count", .preset = "5", .least = 1, .most = 9}};
constexpr TextParameter kColour{{.name = "colour", .preset = "red", .choices = "red,blue"}};
constexpr ListParameter kPairs{{.name = "pair"}};

TEST(Commands, ArgumentsSurviveARequestAndJson) {
  const Command command{.parameters = {kJson, kYes, kFlow, kCount, kColour, kPairs}, .routes = {{"POST", "/:flow/go"}}};
  const JsonView given =
      JsonView::parse(R"({"json": true, "yes": true, "flow": "a b", "count": 99, "pair": ["x=1", ""], "other": 1})");
  const Arguments arguments = Arguments::from_json(command.parameters, given).value();
  EXPECT_EQ(Json::object(arguments.to_json()).text(),
            R"({"colour":"red","count":9,"flow":"a b","json":true,"pair":["x=1",""],"yes":true})");

  server::Request request = request_for(command, arguments);
  EXPECT_EQ(request.path, "/a%20b/go");
  request.parameters.emplace("json", "true");
  const Arguments received = Arguments::from_url(command.parameters, request.parameters).value();
  EXPECT_FALSE(received[kJson]);
  EXPECT_TRUE(received[kYes]);
  EXPECT_EQ(received[kCount], 9);
  EXPECT_EQ(received[kPairs], arguments[kPairs]);
}

TEST(Commands, AValueOfTheWrongKindIsRefused) {
  EXPECT_EQ(Arguments::from_url({kCount}, {{"count", "many"}}).error().message, "`count` is a number from 1 to 9");
  EXPECT_EQ(Arguments::from_url({kColour}, {{"colour", "grey"}}).error().message,
            "`colour` is one of red, blue; not 'grey'");
}

TEST(Commands, AnOutcomeKeepsItsFaultThroughJson) {
  for (const Fault fault : {Fault::invalid, Fault::not_found, Fault::transient, Fault::exhausted, Fault::cancelled,
                            Fault::conflict, Fault::outcome_unknown, Fault::internal}) {
    const coordinator::Outcome sent{.error = Error{fault, "it failed"}};
    EXPECT_EQ(outcome_from_json(to_json(sent).text()).value().error.value().fault, fault);
  }
}

TEST(Commands, AHandlerThatThrowsIsAnsweredWith503) {
  server::Router router;
  router.add("GET", "/bug", Role::read,
             [](const server::Request&) -> Result<server::Reply> { broken_invariant("on purpose"); });
  const server::Reply reply = router.answer({.path = "/bug"});
  EXPECT_EQ(reply.status, 503);
  EXPECT_TRUE(reply.body.contains("on purpose"));
}

}  // namespace
}  // namespace freshet::commands
