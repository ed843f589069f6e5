// The routes for clusters, operations, notifications, reports and search.
#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "monitor/forms.h"
#include "monitor/history/sampling.h"
#include "monitor/notify/receivers.h"
#include "project/watch.h"
#include "server/routes/requests.h"
#include "server/routes/routes.h"

namespace freshet::server {
namespace {

double in_hours(Duration time) { return in_seconds(time) / 3600; }

// The bodies of the log entries that `query` finds, as a JSON array.
Result<Json> logged(project::ProjectService& service, const control::LogQuery& query) {
  TRY_ASSIGN(const auto entries, service.journal().entries(query));
  return Json::array_of(entries, [](const control::LogEntry& entry) { return Json::raw(entry.body); });
}

Json cluster_json(const std::string& name, const Cluster& cluster, const ClusterLoad& load) {
  constexpr std::array<std::string_view, 4> kScalings{"low_cost", "low_latency", "consistent_low_latency", "none"};
  const auto worker_json = [](const ClusterLoad::Worker& worker) {
    return Json::object(
        {{"id", worker.id}, {"slot", worker.slot}, {"flow", Json::or_null(worker.flow)}, {"memory", worker.memory}});
  };
  const auto share_json = [](const auto& entry) {
    const ClusterLoad::Share& share = entry.second;
    return Json::object({{"name", entry.first},
                         {"running", share.running},
                         {"waiting", share.waiting},
                         {"unit_hours", in_hours(share.unit_time)}});
  };
  return Json::object({{"name", name},
                       {"min_units", cluster.min_units},
                       {"max_units", cluster.max_units},
                       {"unit_memory", cluster.unit_memory},
                       {"scaling", kScalings.at(std::to_underlying(cluster.scaling))},
                       {"locked", cluster.locked},
                       {"ray", Json::or_null(cluster.ray)},
                       {"units", load.units},
                       {"busy", load.busy},
                       {"backlog", load.backlog},
                       {"cpu", load.cpu},
                       {"unit_hours", in_hours(load.unit_time)},
                       {"error", Json::or_null(load.error)},
                       {"workers", Json::array_of(load.workers, worker_json)},
                       {"flows", Json::array_of(load.flows, share_json)}});
}

Reply list_clusters(project::ProjectService& service, const Request& /*request*/) {
  const monitor::Facts facts = service.known_facts();
  return Json::object({{"clusters", Json::array_of(facts.clusters, [&](const auto& entry) {
                          return cluster_json(entry.first, facts.project->clusters.at(entry.first), entry.second.load);
                        })}});
}

Result<Reply> cluster_history(project::ProjectService& service, bool as_chart, const Request& request) {
  TRY_ASSIGN(const std::string name, cluster_in(request, service.definition()->project));
  service.collect_cluster_events();
  TRY_ASSIGN(monitor::ChartQuery query, chart_query(request, service.now()));
  if (!as_chart) {
    TRY_ASSIGN(const Json events,
               logged(service, {{monitor::kClusterLog}, name, query.since, query.until + Duration(1)}));
    return Json::object({{"events", events}});
  }
  query.subject = monitor::cluster_subject(name);
  query.resting = monitor::resting_cluster_series();
  query.only_share = request["flow"];
  return service.history().samples().chart(query, service.now());
}

// Lists the receivers or the reports, each with how `sender` is getting on with it.
template <class T>
Json senders_json(const std::vector<T>& all, auto& sender) {
  std::size_t index = 0;
  return Json::array_of(all, [&](const T& each) {
    const monitor::Sending state = sender.state_of(each);
    std::vector<Json::Member> members{{"index", index++},
                                      {"type", monitor::type_of(each)},
                                      {"target", monitor::target_of(each)},
                                      {"last_sent_at", state.last_sent_at},
                                      {"last_error", Json::or_null(state.last_error)}};
    if constexpr (requires { each.every; })
      members.push_back({"every_seconds", each.every});
    else
      members.push_back({"waiting", state.waiting});
    return Json::object(members);
  });
}

template <class T>
Result<Reply> test_one_of(const std::vector<T>& all, const Request& request, const auto& send) {
  TRY_ASSIGN(const std::size_t index, index_in(request, all.size()));
  const Result<void> sent = send(all[index]);
  return sent ? Json::object({{"ok", true}}) : refusal(502, sent.error().message);
}

Reply search(project::ProjectService& service, const Request& request) {
  const monitor::Facts facts = service.known_facts();
  const std::string wanted = fold_case(trim(request["q"]));
  std::multimap<int, Json> results;  // Whole names first, and then those that start so.
  const auto offer = [&](std::string_view type, const std::string& name, const std::string& id = "",
                         const std::string& flow = "") {
    const std::string folded = fold_case(name);
    const int rank = folded == wanted || (id == wanted && !id.empty()) ? 0 : folded.starts_with(wanted) ? 1 : 2;
    if (folded.contains(wanted) || id.contains(wanted))
      results.emplace(
          rank,
          Json::object({{"type", type}, {"name", name}, {"id", Json::or_null(id)}, {"flow", Json::or_null(flow)}}));
  };
  std::map<TableName, std::string> tables;
  for (const TableName& table : service.definition()->lake.catalog.list().value_or(std::vector<TableName>{}))
    tables[table];
  for (const auto& [name, flow] : facts.flows) {
    offer("flow", name, flow.measure.id);
    for (const TableName& table : {flow.flow->table, flow.flow->table.quarantine()}) {
      if (tables.contains(table)) tables[table] = name;
    }
  }
  for (const auto& [table, flow] : tables) offer("table", table.full(), "", flow);
  for (const auto& [name, health] : facts.connections) offer("connection", name);
  for (const auto& [name, cluster] : facts.clusters) offer("cluster", name);
  return Json::object({{"results", Json::array_of(results, [](const auto& entry) { return entry.second; })}});
}

Result<Reply> list_operations(project::ProjectService& service, const Request& request) {
  constexpr int kMostListed = 200;
  control::LogQuery query{.kinds = {monitor::kOperationLog}, .limit = kMostListed};
  if (!request["subject"].empty()) query.subject = request["subject"];
  TRY_ASSIGN(const auto entries, service.journal().entries(query));
  return Json::object({{"operations", Json::array_of(entries, [](const control::LogEntry& entry) {
                          std::vector<Json::Member> members{{"subject", Json::or_null(entry.subject)}};
                          for (const auto& [name, value] : JsonView::parse(entry.body).members())
                            members.push_back({name, value.json()});
                          return Json::object(members);
                        })}});
}

}  // namespace

void add_project_routes(Router& router, project::ProjectService& service, project::Watch& watch) {
  router.add("GET", "/api/v1/clusters", Role::read, std::bind_front(list_clusters, std::ref(service)));
  router.add("GET", "/api/v1/clusters/:cluster/metrics", Role::read,
             std::bind_front(cluster_history, std::ref(service), true));
  router.add("GET", "/api/v1/clusters/:cluster/events", Role::read,
             std::bind_front(cluster_history, std::ref(service), false));
  router.add("GET", "/api/v1/operations", Role::read, std::bind_front(list_operations, std::ref(service)));
  router.add("GET", "/api/v1/search", Role::read, std::bind_front(search, std::ref(service)));
  router.add("GET", "/api/v1/notifications", Role::read, [&](const Request&) -> Result<Reply> {
    TRY_ASSIGN(const Json notifications, logged(service, {.kinds = {monitor::kNotificationLog}, .limit = 100}));
    return Json::object({{"receivers", senders_json(service.definition()->project.notify, watch.outbox())},
                         {"notifications", notifications}});
  });
  router.add("GET", "/api/v1/reports", Role::read, [&](const Request&) {
    return Reply(Json::object({{"reports", senders_json(service.definition()->project.reports, watch.reporter())}}));
  });
  router.add("POST", "/api/v1/notifications/:index/test", Role::admin, [&](const Request& request) {
    const Json test = monitor::to_json(monitor::Notification{
        .event = "test", .at = service.now(), .summary = "This is a test of Freshet's notifications"});
    return test_one_of(service.definition()->project.notify, request, [&](const Receiver& receiver) {
      return watch.outbox().send_now(receiver, test, service.now());
    });
  });
  router.add("POST", "/api/v1/reports/:index/test", Role::admin, [&](const Request& request) {
    const monitor::Facts facts = service.known_facts();
    return test_one_of(facts.project->reports, request, [&](const Report& report) {
      return watch.reporter().send_now(report, monitor::metrics_of(facts), facts.now);
    });
  });
}

}  // namespace freshet::server
