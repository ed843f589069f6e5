// The one commit in which a reset, a rewind or a restore gives a table other rows and another checkpoint.
#pragma once

#include "coordinator/commit/main_table.h"
#include "coordinator/flow_work.h"

namespace freshet::coordinator {

struct Swap {
  MainTable table;        // As readers see it until the swap.
  lake::FlowTable state;  // What the commit continues from.
  Batch batch;
  iceberg::Snapshot rows;  // Lists the files that the table will have.

  // Has the flows that read the table follow, and its target too if that has a key. Without this they need a reset.
  // It fills in the generations, the stream time and `has_change_set`.
  Result<void> pass_on(const FlowWork& work, Rewound rewound);
  Result<void> commit();
};

}  // namespace freshet::coordinator
