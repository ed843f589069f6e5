#include "config/options/options.h"
#include "model/definition/location.h"

namespace freshet::config {
namespace {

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

// For tables that the catalog places, in a cloud that is not known beforehand.
Result<Connection> connection_without_path(const Context& context, const LakeDefinition& lake) {
  if (is_cloud(lake.connection)) return lake.connection;
  if (!std::holds_alternative<NoConnection>(lake.connection))
    return invalid("the lake's `connection` must be of type aws, gcs or azure");
  if (auto aws = as_kind<RestConnection>(lake.catalog).aws; aws != AwsConnection{}) return aws;
  std::vector<Connection> clouds;
  for (const auto& [name, connection] : context.connections) {
    if (is_cloud(connection)) clouds.push_back(connection);
  }
  return clouds.size() == 1 ? clouds.front() : Connection{};
}

Reader<LakeOptions> lake_reader(const Context& context) {
  using T = LakeOptions;
  auto path =
      then<std::string>(words("path"), [&](const std::string& written) { return context.resolve_location(written); });
  auto lake = object<T>(
      "Lake",
      {
          key<T>("path", path, &T::path,
                 "Holds the tables: a local folder, `s3://`, `gs://` or `abfs://`. Default: a REST catalog chooses "
                 "each table's place; with any other, `./lake`."),
          key<T>(
              "side_files", path, &T::side_files,
              "Holds what new tables' flows keep beside them, out of reach of other engines' orphan removal. Default: "
              "`side-files` under `path`; without a `path`, or with vended credentials, each table's own folder."),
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
    if (value.path.empty()) {
      value.catalog_places_tables = std::holds_alternative<RestConnection>(value.catalog);
      TRY_ASSIGN(value.path, context.resolve_location("./lake"));
    }
    if (as_kind<RestConnection>(value.catalog).vended_credentials && !is_remote(value.path) &&
        !value.catalog_places_tables)
      return invalid("`vended_credentials` needs a lake on S3, GCS or Azure, or one without a `path`");
    TRY_ASSIGN(value.connection, value.catalog_places_tables ? connection_without_path(context, value)
                                                             : connection_for(context, value.path, value.connection));
    return value;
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
  // assemble() has already applied `include` and `defaults`.
  auto project = object<T>(
      "Project",
      {
          read_elsewhere<T>(
              {"include", list_of(words("path or glob")).shape, "Further files with `flows` and `connections`."}),
          read_elsewhere<T>({"defaults",
                             {.form = Shape::Form::anything, .label = "flow keys"},
                             "Keys for every flow. A flow's own win."}),
          key<T>("connections", connections_reader(context), set_connections,
                 "Outside services, by a name that flows use."),
          key<T>("lake", lake_reader(context), set_lake, "Where tables are kept.").otherwise("{}"),
          key<T>("clusters", clusters_reader(), &T::clusters,
                 "Pools of workers, by a name that flows use. One is `default`.")
              .otherwise("{}"),
          flows_key(context),
          key<T>("notify", list_of(receiver_reader(context)), &T::notify,
                 "Who is told when a flow is delayed, fails, recovers or raises an alert."),
          key<T>("reports", list_of(report_reader(context)), &T::reports, "Where metrics are pushed."),
          key<T>("server", server_reader(context), &T::server, "Who may use the API, and its TLS."),
          key<T>("control", control_reader(), &T::control,
                 "A PostgreSQL URL for the control database, which allows a standby. Default: `.freshet/control.db`."),
      });
  return then<T>(with_checked_clusters(std::move(project)), [&](T value) {
    value.folder = context.folder;
    value.connections = context.connections;
    for (Flow& flow : value.flows) {
      value.lake.tables.insert(value.lake.tables.end(), {flow.table.full(), flow.table.quarantine().full()});
      // A view's query gets a third of a unit. The rest is for reading its inputs and for its result.
      if (flow.view) flow.view->memory = value.clusters.at(flow.cluster).unit_memory / 3;
    }
    return value;
  });
}

}  // namespace freshet::config
