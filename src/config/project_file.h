// freshet.yaml to checked values.
#pragma once

#include <set>
#include <string>

#include "config/project_texts.h"
#include "config/reading/shape.h"
#include "model/definition/project.h"

namespace freshet::config {

struct LoadOptions {
  KnownMembers members;
  Variables::IfMissing if_missing = Variables::IfMissing::fail;
  std::string state_folder;  // In place of `.freshet` in the project's folder.
};

struct ProjectFile {
  Project project;
  ProjectTexts texts;
  KnownMembers members;
  SecretFiles secret_files;
  std::set<std::string> unknown_connections;  // Those in which a missing variable was passed over.

  [[nodiscard]] bool exists() const { return !texts.by_name.empty(); }
  // The error, with the line that it is about.
  [[nodiscard]] std::string render(const Error& error) const { return texts.render(error); }
};

// Without any text, the project has no flows.
Result<ProjectFile> load_project(const std::string& folder, ProjectTexts texts, LoadOptions options = {});

// The error suggests a name, or lists them all.
Result<const Flow*> find_flow(const Project& project, const std::string& name);

// The flow of `freshet ingest`. `source` is an absolute or remote path, or kafka://host:port/topic.
Result<Flow> ad_hoc_flow(const Project& project, const std::string& source, const std::string& table);

Shape project_shape();

}  // namespace freshet::config
