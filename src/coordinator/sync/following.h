// A ledger means something only to a flow that follows changes in the same way as the flow that filled it.
#pragma once

#include <string>

#include "lake/flow_table.h"
#include "model/definition/flow.h"

namespace freshet::coordinator {

// A checksum of the options that decide how the flow follows changes, which each commit of records stores. Empty for a
// flow that follows none.
std::string following_definition_of(const Flow& flow);

// Fails if the table was filled by a flow that followed changes in another way.
Result<void> check_following(const Flow& flow, const lake::FlowTable& table);

}  // namespace freshet::coordinator
