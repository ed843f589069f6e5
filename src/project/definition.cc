#include "project/definition.h"

#include <tuple>

#include "catalog/catalogs.h"

namespace freshet::project {

Definition::Definition(config::ProjectFile loaded, const lake::Lake& wired)
    : file(std::move(loaded)),
      project(file.project),
      lake{wired.path, wired.store, wired.catalog, wired.clock, wired.side_files},
      connections(connections_in(project)) {
  for (const auto& [name, connection] : project.connections) {
    if (is_catalog(connection)) lake.directories[name] = catalog::make_directory(connection);
  }
  for (const Flow& flow : project.flows) {
    used[flow.name] = connections_used(flow, project);
    flows[flow.name] = &flow;
  }
}

const Flow* Definition::find(const std::string& name) const {
  const auto found = flows.find(name);
  return found != flows.end() ? found->second : nullptr;
}

Result<Differences> changes_between(const Project& before, const Project& after) {
  const auto lake = [](const Project& each) {
    return std::tie(each.lake.path, each.lake.connection, each.lake.catalog, each.lake.catalog_places_tables,
                    each.lake.side_files);
  };
  for (const auto& [section, differs] : {std::pair("`lake`, or a connection of it,", lake(before) != lake(after)),
                                         std::pair("`control`", before.control != after.control),
                                         std::pair("`server`", before.server != after.server)}) {
    if (differs) return invalid("{} cannot change while the server runs; restart `freshet run` to take it", section);
  }
  Differences changes;
  std::map<std::string_view, std::string_view> unmatched;  // The digests of the definitions before, by flow.
  for (const Flow& flow : before.flows) unmatched[flow.name] = flow.definition;
  for (const Flow& flow : after.flows) {
    const auto old = unmatched.extract(flow.name);
    if (!old) changes.added.push_back(flow.name);
    if (old && old.mapped() != flow.definition) changes.changed.push_back(flow.name);
  }
  for (const Flow& flow : before.flows) {
    if (unmatched.contains(flow.name)) changes.removed.push_back(flow.name);
  }
  for (const auto& [section, differs] :
       {std::pair("connections", before.connections != after.connections),
        std::pair("clusters", before.clusters != after.clusters), std::pair("notify", before.notify != after.notify),
        std::pair("reports", before.reports != after.reports)}) {
    if (differs) changes.settings.emplace_back(section);
  }
  return changes;
}

}  // namespace freshet::project
