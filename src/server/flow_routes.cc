// What the API tells of flows.
#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "base/text.h"
#include "monitor/forms.h"
#include "monitor/sampling.h"
#include "server/flow_json.h"
#include "server/routes.h"

namespace freshet {
namespace {

Freshness freshness_of(const Request& request) { return request.flag("fresh") ? Freshness::now : Freshness::recent; }

// A flow may be removed while a request is on its way.
Result<const FlowFacts*> flow_in(const Facts& facts, const std::string& name) {
  if (facts.flows.contains(name)) return &facts.flows.at(name);
  return fail(Fault::conflict, "the flow '{}' has just been removed", name);
}

// A coordinator tries the connections by itself.
Facts examined(ProjectService& service, const Request& request, const std::string& flow = "") {
  Facts facts = service.facts(freshness_of(request), flow);
  const auto is_in_doubt = [](const auto& entry) {
    return !entry.second.measure.delay || entry.second.health.failures > 0;
  };
  if (facts.is_served || std::ranges::none_of(facts.flows, is_in_doubt)) return facts;
  service.try_connections(Freshness::now);
  return service.known_facts();
}

Reply list_flows(ProjectService& service, const Request& request) {
  const Facts facts = service.facts(freshness_of(request));
  const auto diagnoses = diagnose(facts);
  return Json::object({{"flows", Json::array_of(facts.project->flows, [&](const Flow& flow) {
                          return flow_json(facts, facts.flows.at(flow.name), diagnoses.at(flow.name));
                        })}});
}

Reply explain_flows(ProjectService& service, const Request& request) {
  const Facts facts = examined(service, request);
  const auto diagnoses = diagnose(facts);
  return Json::object({{"flows", Json::array_of(facts.project->flows,
                                                [&](const Flow& flow) { return to_json(diagnoses.at(flow.name)); })}});
}

Result<Reply> get_flow(ProjectService& service, const Request& request, const std::string& name) {
  const Facts facts = service.facts(freshness_of(request), name);
  TRY_ASSIGN(const FlowFacts* flow, flow_in(facts, name));
  return flow_json(facts, *flow, diagnose(facts).at(name));
}

Result<Reply> explain_flow(ProjectService& service, const Request& request, const std::string& name) {
  const Facts facts = examined(service, request, name);
  TRY(flow_in(facts, name));
  return to_json(diagnose(facts).at(name));
}

Result<Reply> list_syncs(ProjectService& service, const Request& request, const std::string& name) {
  LogQuery query{.kinds = {kSyncLog},
                 .subject = name,
                 .limit = request["limit"].empty() ? 50 : parse_number<int>(request["limit"]).value_or(0)};
  if (query.limit < 1 || query.limit > 1000) return invalid("`limit` is a number from 1 to 1000");
  if (request["idle"] != "false") query.kinds.push_back(kIdleLog);
  if (!request["before"].empty()) {
    const auto before = parse_timestamp(request["before"]);
    if (!before) return invalid("`before` is a time, such as 2026-03-31T03:00:00Z");
    query.before = Time(Duration(before->micros / 1000));
  }
  const auto open = service.coordinator().activity(name).value_or(FlowActivity{}).open_sync;
  TRY_ASSIGN(const auto entries, service.journal().entries(query));
  std::vector<Json> syncs;
  // It may have ended in between.
  if (open && open->triggered_at < query.before && !std::ranges::contains(entries, open->triggered_at, &LogEntry::at))
    syncs.push_back(to_json(*open, service.now()));
  for (const LogEntry& entry : entries | std::views::take(query.limit - std::ssize(syncs)))
    syncs.push_back(Json::raw(entry.body));
  return Json::object({{"syncs", Json::array(syncs)}});
}

Result<Reply> list_errors(ProjectService& service, const Request& /*request*/, const std::string& name) {
  const Facts facts = service.known_facts();
  TRY_ASSIGN(const FlowFacts* flow, flow_in(facts, name));
  return Json::object({{"errors", Json::array_of(flow->past->errors, [&](const ErrorGroup& errors) {
                          return to_json(errors, keeps_failing(*flow) && errors.last_at >= failing_since(*flow));
                        })}});
}

Result<Reply> chart_flow(ProjectService& service, const Request& request, const std::string& name) {
  TRY_ASSIGN(ChartQuery query, chart_query(request, service.now()));
  query.subject = flow_subject(name);
  query.exists_since = service.history().past(name)->first_seen;
  query.resting = resting_flow_series();
  return service.history().samples().chart(query, service.now());
}

}  // namespace

void add_flow_routes(Router& router, ProjectService& service) {
  router.add("GET", "/api/v1/flows", Role::read, std::bind_front(list_flows, std::ref(service)));
  router.add("GET", "/api/v1/why", Role::read, std::bind_front(explain_flows, std::ref(service)));
  for (const auto& [rest, handler] :
       {std::pair("", &get_flow), std::pair("/why", &explain_flow), std::pair("/syncs", &list_syncs),
        std::pair("/errors", &list_errors), std::pair("/metrics", &chart_flow)}) {
    router.add("GET", text("/api/v1/flows/:flow{}", rest), Role::read,
               for_flow(service, std::bind_front(handler, std::ref(service))));
  }
}

}  // namespace freshet
