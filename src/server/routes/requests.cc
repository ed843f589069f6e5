#include "server/routes/requests.h"

#include <utility>

#include "base/calendar.h"
#include "base/text.h"

namespace freshet::server {
namespace {

Result<Time> moment_in(const std::string& written, Time now) {
  if (const auto ago = parse_duration(written)) return now - *ago;
  if (const auto stamp = parse_timestamp(written)) return from_micros(stamp->micros);
  return invalid("'{}' is neither a time, such as 2026-03-31T03:00:00Z, nor how long ago, such as 6h",
                 excerpt(written));
}

// The server did its part when it ran the command, so only a bug counts as the server's failure.
int status_of_failed_command(Fault fault) {
  switch (fault) {
    case Fault::not_found: return 404;
    case Fault::internal: return 503;
    case Fault::invalid:
    case Fault::transient:
    case Fault::exhausted:
    case Fault::cancelled:
    case Fault::conflict:
    case Fault::outcome_unknown: return 400;
  }
  std::unreachable();
}

}  // namespace

Router::Handler for_flow(project::ProjectService& service,
                         std::function<Result<Reply>(const Request&, const std::string&)> handler) {
  return [&service, handler = std::move(handler)](const Request& request) {
    const auto name = service.find_flow(request["flow"]);
    return name ? handler(request, *name) : refusal(404, name.error().message);
  };
}

Result<Reply> reply_of(const Result<project::CommandResult>& result) {
  if (!result) return std::unexpected(result.error());
  if (result->out.starts_with('{')) return Json::raw(result->out);
  if (!result->failure) return fail(Fault::internal, "the command printed no answer: {}", excerpt(result->err, 400));
  return refusal(status_of_failed_command(result->failure->fault), trim(result->failure->message));
}

project::Freshness freshness_of(const Request& request) {
  return request.flag("fresh") ? project::Freshness::now : project::Freshness::recent;
}

Result<const monitor::FlowFacts*> flow_in(const monitor::Facts& facts, const std::string& name) {
  if (facts.flows.contains(name)) return &facts.flows.at(name);
  return fail(Fault::conflict, "the flow '{}' has just been removed", name);
}

Result<std::string> cluster_in(const Request& request, const Project& project) {
  std::string name = request["cluster"];
  if (!project.clusters.contains(name)) return not_found("there is no cluster '{}'", excerpt(name));
  return name;
}

Result<std::size_t> index_in(const Request& request, std::size_t count) {
  const std::size_t index = parse_number<std::size_t>(request["index"]).value_or(count);
  if (index >= count) return not_found("there is none at index {}", excerpt(request["index"]));
  return index;
}

Result<monitor::ChartQuery> chart_query(const Request& request, Time now) {
  const auto given = [&](const std::string& name, const char* otherwise) {
    return request[name].empty() ? otherwise : request[name];
  };
  monitor::ChartQuery query{.points = parse_number<int>(given("points", "120")).value_or(0)};
  TRY_ASSIGN(query.since, moment_in(given("since", "1h"), now));
  TRY_ASSIGN(query.until, moment_in(given("until", "0s"), now));
  if (query.since >= query.until || query.since < Time())
    return invalid("`since` must be before `until`, and after 1970");
  if (query.points < 1 || query.points > 2500) return invalid("`points` is a number from 1 to 2500");
  return query;
}

}  // namespace freshet::server
