#include "coordinator/sync/following.h"

#include <optional>

#include "base/hindrance.h"
#include "base/text.h"
#include "codec/bytes/checksum.h"

namespace freshet::coordinator {

std::string following_definition_of(const Flow& flow) {
  std::string all = flow.source.use == InputUse::changes ? "changes" : "";
  if (const std::optional<Following>& following = flow.following) {
    all += text(" {} {} {} {}", following->takes_back, following->keeps_history, flow.view.has_value(),
                fold_case(join(following->records.order_by, ",")));
  }
  for (const Join& each : flow.joins) {
    if (each.kind != JoinKind::flow) continue;
    all += text(" {:?} {} {:?} {:?} {}", each.name, each.table.full(), fold_case(join(each.columns, ",")),
                fold_case(each.as_of), each.is_inner);
  }
  return all.empty() ? all : text("{:08x}", codec::checksum(all));
}

Result<void> check_following(const Flow& flow, const lake::FlowTable& table) {
  const Checkpoint& checkpoint = table.checkpoint;
  if (checkpoint.totals.read == 0 || checkpoint.ledger.definition == following_definition_of(flow)) return {};
  return must_reset(
      "{} was filled by a flow that followed changes in another way: under another `view`, `changes`, `on_change`, "
      "`mode`, `order_by` or join to a `flow`, or from an input with or without a key; change the flow back, or read "
      "the source again with `freshet reset {} --yes`",
      table.name.full(), flow.name);
}

}  // namespace freshet::coordinator
