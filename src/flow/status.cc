#include "flow/status.h"

#include "flow/flow_table.h"
#include "flow/input_source.h"

namespace freshet {
namespace {

Result<void> measure(const Lake& lake, const Flow& flow, FlowStatus& status) {
  TRY_ASSIGN(const FlowTable table, load_flow_table(lake, flow.table));
  const Counts& totals = status.totals = table.checkpoint.totals;
  status.id = table.flow_id();
  const auto source = make_flow_source(lake, flow);
  TRY(source->look(table.checkpoint.position, table.metadata.location, {}));
  TRY_ASSIGN(status.pending, source->pending(totals.read == 0 ? 0 : totals.bytes / totals.read));
  const Time now = lake.clock.now();
  if (const auto& undelivered = table.checkpoint.undelivered; flow.target && !undelivered.empty())
    status.pending.oldest = std::min(status.pending.oldest.value_or(now), undelivered.front().since);
  status.delay = now - std::min(now, status.pending.oldest.value_or(now));
  if (!source->notices().empty()) status.note = source->notices().front().message;
  return {};
}

}  // namespace

FlowStatus flow_status(const Lake& lake, const ControlDatabase& control, const Flow& flow) {
  const auto stored = control.health(flow.name);
  FlowStatus status{.note = stored ? stored->note : stored.error().message};
  if (const auto measured = measure(lake, flow, status); !measured) status.note = measured.error().message;
  return status;
}

}  // namespace freshet
