// What `check --connect` tries beyond looking at sources. docs/permissions.md lists the rights.
#pragma once

#include <vector>

#include "lake/lake.h"
#include "model/definition/project.h"

namespace freshet::commands {

// Writes, reads, lists and deletes a small object in a remote lake.
Result<void> try_lake_rights(const Project& project, const lake::Lake& lake);

// A failure names the missing right. One that a flow can do without is added to `warnings`.
Result<void> try_source_rights(const lake::Lake& lake, const Flow& flow, std::vector<Error>& warnings);
Result<void> try_target_rights(const Flow& flow);

}  // namespace freshet::commands
