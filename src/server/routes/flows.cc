// The routes that give one flow, its syncs and its charts.
#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "base/text.h"
#include "monitor/forms.h"
#include "monitor/history/sampling.h"
#include "server/routes/flow_json.h"
#include "server/routes/requests.h"
#include "server/routes/routes.h"

namespace freshet::server {
namespace {

Result<Reply> get_flow(project::ProjectService& service, const Request& request, const std::string& name) {
  const monitor::Facts facts = service.facts(freshness_of(request), name);
  TRY_ASSIGN(const monitor::FlowFacts* flow, flow_in(facts, name));
  return flow_json(facts, *flow, monitor::diagnose(facts).at(name));
}

Result<Reply> list_syncs(project::ProjectService& service, const Request& request, const std::string& name) {
  control::LogQuery query{.kinds = {monitor::kSyncLog},
                          .subject = name,
                          .limit = request["limit"].empty() ? 50 : parse_number<int>(request["limit"]).value_or(0)};
  if (query.limit < 1 || query.limit > 1000) return invalid("`limit` is a number from 1 to 1000");
  if (request["idle"] != "false") query.kinds.push_back(monitor::kIdleLog);
  if (!request["before"].empty()) {
    const auto before = parse_timestamp(request["before"]);
    if (!before) return invalid("`before` is a time, such as 2026-03-31T03:00:00Z");
    query.before = from_micros(before->micros);
  }
  const auto open = service.coordinator().activity(name).value_or(coordinator::FlowActivity{}).open_sync;
  TRY_ASSIGN(const auto entries, service.journal().entries(query));
  std::vector<Json> syncs;
  // It may have ended in between.
  if (open && open->triggered_at < query.before &&
      !std::ranges::contains(entries, open->triggered_at, &control::LogEntry::at))
    syncs.push_back(monitor::to_json(*open, service.now()));
  for (const control::LogEntry& entry : entries | std::views::take(query.limit - std::ssize(syncs)))
    syncs.push_back(Json::raw(entry.body));
  return Json::object({{"syncs", Json::array(syncs)}});
}

Result<Reply> chart_flow(project::ProjectService& service, const Request& request, const std::string& name) {
  TRY_ASSIGN(monitor::ChartQuery query, chart_query(request, service.now()));
  query.subject = monitor::flow_subject(name);
  query.exists_since = service.history().past(name)->first_seen;
  query.resting = monitor::resting_flow_series();
  return service.history().samples().chart(query, service.now());
}

}  // namespace

void add_flow_routes(Router& router, project::ProjectService& service) {
  for (const auto& [rest, handler] :
       {std::pair("", &get_flow), std::pair("/syncs", &list_syncs), std::pair("/metrics", &chart_flow)}) {
    router.add("GET", text("/api/v1/flows/:flow{}", rest), Role::read,
               for_flow(service, std::bind_front(handler, std::ref(service))));
  }
}

}  // namespace freshet::server
