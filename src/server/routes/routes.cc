#include "server/routes/routes.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "monitor/metrics/metrics.h"
#include "server/console.h"
#include "server/editing/routes.h"
#include "server/openapi.h"
#include "server/routes/iceberg_rest.h"

namespace freshet::server {
namespace {

Reply session_of(const Request& request, const Project& project) {
  constexpr std::array<std::string_view, 4> kRoles{"", "lookup", "read", "admin"};
  const auto catalog =
      std::ranges::find_if(project.connections, [&](const auto& each) { return each.second == project.lake.catalog; });
  return Json::object({{"role", kRoles.at(std::to_underlying(request.role))},
                       {"tokens_required", !project.server.tokens.empty()},
                       {"version", FRESHET_VERSION},
                       {"project", storage::file_name(project.folder)},
                       {"catalog", catalog == project.connections.end() ? Json() : Json(catalog->first)}});
}

}  // namespace

void add_routes(Router& router, project::ProjectService& service, project::Watch& watch) {
  router.add("GET", "/healthz", Role::anyone, [](const Request&) { return Reply("ok\n", "text/plain"); });
  router.add("GET", "/metrics", Role::read, [&](const Request&) {
    return Reply(monitor::to_prometheus(monitor::metrics_of(service.facts(project::Freshness::recent))),
                 "text/plain; version=0.0.4; charset=utf-8");
  });
  router.add("GET", "/api/v1/openapi.json", Role::anyone, [](const Request&) { return Reply(api_description()); });
  router.add("GET", "/api/v1/session", Role::lookup,
             [&](const Request& request) { return session_of(request, service.definition()->project); });
  router.add("*", text("{}/*", kIcebergRoot), Role::read,
             [&](const Request& request) { return answer_iceberg(service.definition()->lake.catalog, request); });
  add_flow_routes(router, service);
  add_project_routes(router, service, watch);
  add_editing_routes(router, service);
  add_console_routes(router);
}

}  // namespace freshet::server
