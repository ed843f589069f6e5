// Views, histories, and what becomes of a flow whose input changes.
#include <algorithm>

#include "base/text.h"
#include "config/options/options.h"

namespace freshet::config {
namespace {

Result<void> settle_view(const Node& node, Flow& flow) {
  const Place place = flow.view->query.place;
  if (!flow.source.reads_flows() || flow.source.use != InputUse::rows)
    return invalid_at(place, "a `view` needs `from: {{flow: [...]}}`, without `changes`");
  TRY(refuse_any(node, {"aggregate", "join"}, "does not go with a `view`; write it into the view's SELECT"));
  flow.source.use = InputUse::whole;
  return {};
}

Result<void> settle_history(const Node& to, const Place& place, Flow& flow) {
  if (flow.aggregation)
    return invalid_at(place,
                      "`mode: history` does not go with an `aggregate`; keep the history in a flow that reads it");
  if (!flow.has_key()) return invalid_at(place, "`mode: history` needs a `key`");
  if (flow.merging.order_by.size() > 1)
    return invalid_at(to.find("order_by")->place, "a history's `order_by` becomes `_valid_from`, so it is one column");
  if (flow.merging.from_database) flow.merging.order_by = {std::string(kCommittedAtColumn)};
  flow.following = {.keeps_history = true};
  return {};
}

// Where freshet.yaml says that the flow's records can change. Nothing if they cannot.
std::optional<Place> cause_of_changes(const Flow& flow) {
  if (flow.view) return flow.view->query.place;
  if (flow.source.abilities.replaces_files) return Place{};
  for (const FlowInput& input : flow.source.inputs) {
    if (input.has_key && flow.source.use == InputUse::rows) return input.place;
  }
  const auto joined = std::ranges::find(flow.joins, JoinKind::flow, &Join::kind);
  return joined != flow.joins.end() ? std::optional(joined->place) : std::nullopt;
}

Result<void> check_can_take_back(const Flow& flow, const Place& place) {
  if (flow.merging.rule == Merging::Rule::deduplicate)
    return invalid_at(place,
                      "its rows change, so `deduplicate` cannot tell a repeat from an update; give `to` a `key`");
  if (flow.aggregation && flow.aggregation->appends) {
    return invalid_at(place,
                      "its rows change, and `mode: append` cannot take a slice's rows back; leave `mode` out, or read "
                      "the changes as rows with `changes: true`");
  }
  return {};
}

}  // namespace

Result<void> settle_changes(const Node& node, Flow& flow) {
  if (flow.view) TRY(settle_view(node, flow));
  const Node& to = *node.find("to");
  const Node* mode = to.find("mode");
  return mode != nullptr && same_name(mode->text, "history") ? settle_history(to, mode->place, flow) : Result<void>();
}

Result<void> settle_following(Flow& flow) {
  const std::optional<Place> cause = cause_of_changes(flow);
  if (!cause && !flow.following) return {};
  if (cause) TRY(check_can_take_back(flow, *cause));
  Following& following = flow.following ? *flow.following : flow.following.emplace();
  following.takes_back = cause.has_value();
  following.rematches = std::ranges::contains(flow.joins, JoinKind::flow, &Join::kind);
  following.records = flow.merging;
  if (following.keeps_history && following.records.order_by.empty())
    following.records.order_by = {std::string(kTimeColumn)};
  if (flow.aggregation) {
    flow.aggregation->replaces_states = true;
    return {};
  }
  // The ledger has already chosen among a key's records, so the table takes each change as it comes.
  Merging& merging = flow.merging;
  merging.rule = Merging::Rule::upsert;
  merging.order_by.clear();
  if (!merging.has_events || !merging.key.empty()) merging.key = following.table_key(merging.key);
  return {};
}

}  // namespace freshet::config
