#pragma once

#include <functional>
#include <memory>

#include "commands/invocation.h"
#include "config/project_file.h"
#include "control/control_database.h"
#include "lake/lake.h"

namespace freshet::commands {

// A project, wired to the real store, catalog and clock. Opening one creates nothing.
struct Workspace {
  explicit Workspace(config::ProjectFile loaded);

  config::ProjectFile file;
  const Project& project;
  std::shared_ptr<storage::Store> store;
  std::unique_ptr<table::Catalog> catalog;
  lake::Lake lake;
  control::ControlDatabase control;
};

// A command that needs flows is refused in a folder without freshet.yaml. One that needs only tables is not.
enum class Needs : std::uint8_t { tables, flows };

// The project's YAML, as `access` says where to find it.
Result<config::ProjectTexts> texts_of(const ProjectAccess& access);
// A failure shows the line that it is about. When missing variables are passed over, the control database is not
// opened, so families have no members.
Result<config::ProjectFile> load_for_command(
    const ProjectAccess& access, Needs needs,
    config::Variables::IfMissing if_missing = config::Variables::IfMissing::fail);

// Runs `command` in the project. A project that cannot be loaded is bad usage; a failure of the command is a failure.
Ending in_workspace(const ProjectAccess& access, Needs needs, const std::function<Result<Ending>(Workspace&)>& command);

// Runs `command` on the table that the user has named. A name that no table has is bad usage.
Result<Ending> with_table(
    Workspace& workspace, const std::string& name,
    const std::function<Result<Ending>(const TableName&, const iceberg::TableMetadata&)>& command);

// The table of the flow of that name, or else the table of that name, which `freshet ingest` may have made. A family
// has its log, if it routes, and its members' tables. Each comes with the name of its flow.
Result<std::vector<Named<TableName>>> tables_of(Workspace& workspace, const std::string& name);

}  // namespace freshet::commands
