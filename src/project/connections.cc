#include "project/connections.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/overloaded.h"
#include "base/text.h"
#include "catalog/catalogs.h"
#include "connectors/connection.h"
#include "connectors/source.h"
#include "connectors/target.h"
#include "model/definition/graph.h"
#include "model/definition/location.h"
#include "net/http.h"

namespace freshet::project {
namespace {

std::string lake_connection(const Project& project) {
  for (const auto& [name, connection] : project.connections) {
    if (connection == project.lake.connection) return name;
  }
  return project.connections.contains("lake") ? "lake storage" : "lake";
}

// Of a URL, or of libpq's `key=value` form.
std::string postgres_address(const std::string& url) {
  if (url.starts_with("postgres://") || url.starts_with("postgresql://")) return net::origin_of(url);
  std::vector<std::string> shown = split(url, ' ');
  std::erase_if(shown,
                [](const std::string& part) { return !part.starts_with("host=") && !part.starts_with("port="); });
  return join(shown, " ");
}

Result<bool> try_store(storage::Store& store, const std::string& folder) {
  // No table can have this folder, so the listing is short.
  return store.list(folder + "/.check", storage::list_all).transform([](const auto& /*objects*/) { return true; });
}

Result<bool> try_cloud(const Connection& connection, const Project& project, const lake::Lake& lake) {
  for (const Flow& flow : project.flows) {
    if (flow.source.connection == connection)
      return connectors::reach_source(lake, flow).transform([] { return true; });
    if (flow.target && flow.target->connection == connection)
      return connectors::reach_target(*flow.target).transform([] { return true; });
  }
  return false;
}

}  // namespace

std::vector<NamedConnection> connections_in(const Project& project) {
  const std::string lake = lake_connection(project);
  std::vector<NamedConnection> all;
  if (!project.connections.contains(lake)) all.push_back({lake, {}, true});
  for (const auto& [name, connection] : project.connections) all.push_back({name, connection, name == lake});
  return all;
}

std::vector<std::string> connections_used(const Flow& flow, const Project& project) {
  std::vector<std::string> names = connections_of(flow, project.connections);
  const Connection& own = flow.source.connection;
  std::ranges::stable_partition(names, [&](const std::string& name) { return project.connections.at(name) == own; });
  for (const auto& [name, connection, is_lake_default] : connections_in(project)) {
    const bool is_the_lakes = is_lake_default || connection == project.lake.catalog;
    if (is_the_lakes && !std::ranges::contains(names, name)) names.push_back(name);
  }
  return names;
}

std::string_view type_of(const NamedConnection& named, const Project& project) {
  constexpr std::array<std::string_view, 4> kClouds{"local", "aws", "gcs", "azure"};
  if (std::holds_alternative<NoConnection>(named.connection))
    return kClouds.at(std::to_underlying(Location::parse(project.lake.path).cloud));
  return freshet::type_of(named.connection);
}

std::string address_of(const NamedConnection& named, const Project& project) {
  if (named.is_lake_default) return project.lake.path;
  const auto in_aws = [](const AwsConnection& aws) { return aws.endpoint.empty() ? aws.region : aws.endpoint; };
  return std::visit(Overloaded{[](const NoConnection&) { return std::string(); },
                               [](const ConnectorConnection& own) { return connectors::address_of(own); }, in_aws,
                               [](const GcsConnection& gcs) { return gcs.endpoint; },
                               [](const AzureConnection& azure) { return azure.endpoint; },
                               [](const RegistryConnection& registry) { return registry.url; },
                               [](const RestConnection& rest) { return rest.url; },
                               [&](const GlueConnection& glue) { return in_aws(glue.aws); },
                               [](const HiveConnection& hive) { return text("{}:{}", hive.host, hive.port); },
                               [](const PostgresConnection& postgres) { return postgres_address(postgres.url); }},
                    named.connection);
}

Result<bool> try_connection(const NamedConnection& named, const Project& project, const lake::Lake& lake) {
  const Connection& connection = named.connection;
  // Credentials that a catalog hands out are good for one table each.
  if (named.is_lake_default && !project.lake.catalog_places_tables)
    return catalog::vends_credentials(project.lake) ? false : try_store(lake.store, lake.path);
  if (std::holds_alternative<NoConnection>(connection)) return false;
  if (is_cloud(connection)) return try_cloud(connection, project, lake);
  if (is_catalog(connection) && !std::holds_alternative<PostgresConnection>(connection))
    TRY(lake.directories.at(named.name)->find({"freshet", "check"}));
  return connectors::check_connection(connection, /*reach=*/true).transform([] { return true; });
}

}  // namespace freshet::project
