#include "commands/project/rights.h"

#include "catalog/catalogs.h"
#include "connectors/registry.h"
#include "model/definition/location.h"

namespace freshet::commands {

Result<void> try_lake_rights(const Project& project, const lake::Lake& lake) {
  // Such catalogs give out places and credentials for one table at a time.
  if (!is_remote(lake.path) || project.lake.catalog_places_tables || catalog::vends_credentials(project.lake))
    return {};
  storage::Store& store = storage::store_for(project.lake.connection);
  const std::string folder = lake.path + "/.check";
  const std::string path = folder + "/rights";
  TRY(store.try_writing(path));
  TRY(store.put(path, "Written by `freshet check --connect`.\n"));
  const auto read = store.get(path);
  store.discard(path);
  TRY(read);
  TRY_ASSIGN(const auto left, store.list(folder, storage::list_all));
  if (left.empty()) return {};
  const Cloud cloud = Location::parse(path).cloud;
  return fail(Fault::transient, "cannot delete {}; it needs the right {}", path,
              cloud == Cloud::aws   ? "s3:DeleteObject"
              : cloud == Cloud::gcs ? "storage.objects.delete"
                                    : "to delete (d)");
}

Result<void> try_source_rights(const lake::Lake& lake, const Flow& flow, std::vector<Error>& warnings) {
  const connectors::SourceSetup setup{.definition = flow.source,
                                      .lake = lake,
                                      .flow = flow.name,
                                      .lists_members = flow.lists_members(),
                                      .is_member = !flow.member_of.empty(),
                                      .whole = &flow};
  std::vector<std::string> lacking;
  TRY(connectors::source_connector(flow.source.connector).try_rights(setup, lacking));
  for (const std::string& each : lacking) warnings.push_back({.message = text("flow '{}': {}", flow.name, each)});
  return {};
}

Result<void> try_target_rights(const Flow& flow) {
  if (!flow.target) return {};
  return within("the target",
                connectors::target_connector(flow.target->connector).try_rights(*flow.target, flow.has_key()));
}

}  // namespace freshet::commands
