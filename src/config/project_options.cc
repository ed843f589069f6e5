#include <sched.h>

#include "config/options.h"
#include "model/location.h"

namespace freshet::config {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

struct LakeOptions : LakeDefinition {
  bool names_catalog = false;
};

Reader<Connection> catalog_reader(const Context& context) {
  return {words("`embedded` or a name").shape, [&context](const Node& node) -> Result<Connection> {
            if (node.text == "embedded") return Connection{};
            TRY_ASSIGN(const std::string name, catalog_name_reader(context).read(node));
            return context.connections.at(name);
          }};
}

Reader<LakeOptions> lake_reader(const Context& context) {
  using T = LakeOptions;
  auto path =
      then<std::string>(words("path"), [&](const std::string& written) { return context.resolve_location(written); });
  auto lake = object<T>(
      "Lake",
      {
          key<T>("path", std::move(path), &T::path, "Holds the tables: a local folder, `s3://`, `gs://` or `abfs://`.")
              .otherwise("./lake"),
          key<T>("connection", connection_name_reader(context), &T::connection,
                 "Default: the only one for that cloud, or else its standard credential chain."),
          key<T>(
              "catalog", catalog_reader(context),
              [](T& into, Connection catalog) {
                into.catalog = std::move(catalog);
                into.names_catalog = true;
              },
              "The catalog of record: a connection, or `embedded` for `.freshet/catalog.db`. That is the default for a "
              "local lake; a remote one must name it."),
      });
  return then<T>(std::move(lake), [&](T value) -> Result<T> {
    if (is_remote(value.path) && !value.names_catalog) {
      return invalid(
          "a remote lake must name its catalog; `catalog: embedded` keeps it in .freshet/catalog.db on this machine, "
          "which then needs a backup");
    }
    if (as_kind<RestConnection>(value.catalog).vended_credentials && Location::parse(value.path).cloud != Cloud::aws) {
      return invalid("`vended_credentials` needs a lake on S3");
    }
    TRY_ASSIGN(value.connection, connection_for(context, value.path, value.connection));
    return value;
  });
}

Reader<Cluster> clusters_reader() {
  using T = Cluster;
  auto cluster = object<T>("Cluster", {
                                          key<T>("max_units", integer(1, 4096), &T::max_units,
                                                 "The most workers at one time. Default: one for each core."),
                                      });
  return object<T>("Clusters", {
                                   key<T>(
                                       "default", std::move(cluster), [](T& into, T value) { into = std::move(value); },
                                       "The worker processes on this machine."),
                               });
}

Reader<std::vector<Flow>> flows_reader(const Context& context) {
  auto named = map_of<Targeted>(flow_reader(context));
  return then<std::vector<Flow>>(
      std::move(named), [](std::vector<Targeted<Flow>> entries) -> Result<std::vector<Flow>> {
        std::vector<Flow> flows;
        std::map<TableName, std::string> writers;
        for (auto& [name, flow] : entries) {
          for (const TableName& table : {flow.table, flow.table.quarantine()}) {
            if (const auto [other, added] = writers.emplace(table, flow.name); !added) {
              return invalid_at(name.place, "the flows '{}' and '{}' both write {}; give each its own table",
                                other->second, flow.name, table.full());
            }
          }
          flows.push_back(std::move(flow));
        }
        return flows;
      });
}

}  // namespace

Reader<Project> project_reader(Context& context) {
  using T = Project;
  const auto set_connections = [&](T&, std::map<std::string, Connection> connections) {
    context.connections = std::move(connections);
  };
  const auto set_lake = [&](T& into, const LakeDefinition& lake) {
    into.lake = lake;
    context.lake = lake.path;
    context.catalog = lake.catalog;
  };
  auto project = object<T>(
      "Project",
      {
          key<T>("connections", connections_reader(), set_connections, "Outside services, by a name that flows use."),
          key<T>("lake", lake_reader(context), set_lake, "Where tables are kept.").otherwise("{}"),
          key<T>(
              "clusters", clusters_reader(), [](T& into, Cluster own) { into.clusters["default"] = std::move(own); },
              "Pools of workers."),
          key<T>("flows", flows_reader(context), &T::flows, "Each moves one source into one table.").required(),
      });
  return then<T>(std::move(project), [&](T value) {
    value.folder = context.folder;
    value.connections = context.connections;
    if (value.clusters["default"].max_units == 0) value.clusters["default"].max_units = usable_cores();
    return value;
  });
}

}  // namespace freshet::config
