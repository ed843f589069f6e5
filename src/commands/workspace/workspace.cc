#include "commands/workspace/workspace.h"

#include <filesystem>

#include "catalog/catalogs.h"
#include "project/members.h"

namespace freshet::commands {

Workspace::Workspace(config::ProjectFile loaded)
    : file(std::move(loaded)),
      project(file.project),
      store(catalog::make_lake_store(project.lake)),
      catalog(catalog::make_catalog(project.lake, project.state_folder() + "/catalog.db", *store)),
      lake{project.lake.path, *store, *catalog, system_clock(), project.lake.side_files},
      control(project.state_folder() + "/control.db", project.control.url) {
  for (const auto& [name, connection] : project.connections) {
    if (is_catalog(connection)) lake.directories[name] = catalog::make_directory(connection);
  }
}

Result<config::ProjectTexts> texts_of(const ProjectAccess& access) {
  const std::string main =
      access.file.empty() ? kUsualProjectFile : std::filesystem::path(access.file).lexically_normal();
  return access.texts.empty() ? config::read_texts(access.folder, main) : config::ProjectTexts{main, access.texts};
}

Result<config::ProjectFile> load_for_command(const ProjectAccess& access, Needs needs,
                                             config::Variables::IfMissing if_missing) {
  TRY_ASSIGN(const config::ProjectTexts texts, texts_of(access));
  auto file = if_missing == config::Variables::IfMissing::fail
                  ? project::load_with_members(access.folder, texts)
                  : config::load_project(access.folder, texts, {.if_missing = if_missing});
  if (!file) return invalid("{}", texts.render(file.error()));
  if (needs == Needs::flows && !file->exists())
    return not_found("there is no freshet.yaml in {}; `freshet init` writes one", file->project.folder);
  return file;
}

Ending in_workspace(const ProjectAccess& access, Needs needs,
                    const std::function<Result<Ending>(Workspace&)>& command) {
  auto file = load_for_command(access, needs);
  if (!file) return report(file.error(), Exit::usage);
  Workspace workspace(*std::move(file));
  const auto ending = command(workspace);
  return ending ? *ending : report({ending.error().fault, workspace.file.render(ending.error())}, Exit::failed);
}

Result<Ending> with_table(
    Workspace& workspace, const std::string& name,
    const std::function<Result<Ending>(const TableName&, const iceberg::TableMetadata&)>& command) {
  const auto parsed = TableName::parse(name);
  if (!parsed) return report(parsed.error(), Exit::usage);
  TRY_ASSIGN(const auto table, workspace.catalog->load(*parsed));
  if (table) return command(*parsed, *table);
  return report({Fault::not_found, text("there is no table {}; `freshet table list` shows them", parsed->full())},
                Exit::usage);
}

Result<std::vector<Named<TableName>>> tables_of(Workspace& workspace, const std::string& name) {
  std::vector<Named<TableName>> tables;
  const auto named = config::find_flow(workspace.project, name);
  for (const Flow& flow : workspace.project.flows) {
    if ((flow.name == name && !flow.lists_members()) || (named && flow.member_of == name))
      tables.push_back({flow.name, flow.table});
  }
  if (named) return tables;
  const auto table = TableName::parse(name);
  if (table && workspace.catalog->load(*table).value_or(std::nullopt))
    return std::vector{Named<TableName>{name, *table}};
  return std::unexpected(named.error());
}

}  // namespace freshet::commands
