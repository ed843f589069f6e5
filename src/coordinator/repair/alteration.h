#pragma once

#include <string>
#include <vector>

#include "coordinator/flow_work.h"
#include "lake/lake.h"
#include "model/definition/steps.h"

namespace freshet::coordinator {

// Columns are named as the table shows them, with dots inside structs.
struct Alteration {
  std::vector<Named<std::string>> renames;
  std::vector<std::string> drops;
  std::vector<Named<Field>> types;
};

// Makes the whole alteration in one commit. A change that the table already has is skipped.
Result<void> alter_table(const lake::Lake& lake, const FlowWork& work, const Alteration& alteration);

}  // namespace freshet::coordinator
