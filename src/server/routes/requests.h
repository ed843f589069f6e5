// What the handlers of routes share: reading a request's parameters, and making replies.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "monitor/facts.h"
#include "monitor/history/samples.h"
#include "project/project_service.h"
#include "server/router.h"

namespace freshet::server {

// For a route with `:flow`: answers 404 unless there is a flow of that name or id.
Router::Handler for_flow(project::ProjectService& service,
                         std::function<Result<Reply>(const Request&, const std::string& name)> handler);
// Fails if the flow was removed after for_flow() had found it.
Result<const monitor::FlowFacts*> flow_in(const monitor::Facts& facts, const std::string& name);
// For a route with `:cluster`: its name. Fails unless the project has that cluster.
Result<std::string> cluster_in(const Request& request, const Project& project);
// For a route with `:index`: a position in a list of `count` items. Fails if the list has no such position.
Result<std::size_t> index_in(const Request& request, std::size_t count);
// The JSON that a command has printed, or else a refusal with the error that ended it.
Result<Reply> reply_of(const Result<project::CommandResult>& result);
// From the parameter `fresh`.
project::Freshness freshness_of(const Request& request);
// From the parameters `since`, `until` and `points`.
Result<monitor::ChartQuery> chart_query(const Request& request, Time now);

}  // namespace freshet::server
