// How flows fit together: follows the names of inputs and joins, and tells each flow what those around it need.
#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.h"
#include "config/options/options.h"
#include "model/definition/graph.h"

namespace freshet::config {
namespace {

using FlowsByName = std::map<std::string, Flow*>;

Result<void> check_named(const FlowsByName& flows, const std::string& name, const Place& place) {
  if (flows.contains(name) && flows.at(name)->family)
    return invalid_at(place, "'{0}' is a family; name one of its members, as {0}.NAME", name);
  if (flows.contains(name)) return {};
  const std::string hint = suggestion(name, flows | std::views::keys | std::ranges::to<std::vector>());
  return invalid_at(place, "there is no flow '{}'{}", name, hint.empty() ? "" : "; " + hint);
}

Result<void> check_names(const Flow& flow, const FlowsByName& flows) {
  for (const FlowInput& input : flow.source.inputs) {
    if (!input.route) TRY(check_named(flows, input.flow, input.place));
  }
  for (const Join& each : flow.joins) TRY(check_named(flows, each.lookup, each.place));
  return {};
}

// `ordered` lacks the flows that are on a cycle, or after one.
std::unexpected<Error> describe_cycle(const std::vector<Flow>& flows, const std::vector<const Flow*>& ordered) {
  const auto is_stuck = [&](const Flow& flow) { return !std::ranges::contains(ordered, &flow); };
  auto stuck = std::ranges::find_if(flows, is_stuck);
  std::vector<std::string> path;
  while (!std::ranges::contains(path, stuck->name)) {
    path.push_back(stuck->name);
    stuck = std::ranges::find_if(flows, [&, upstream = stuck->upstream()](const Flow& flow) {
      return is_stuck(flow) && std::ranges::contains(upstream, flow.name);
    });
  }
  path.erase(path.begin(), std::ranges::find(path, stuck->name));
  const Place place = stuck->source.reads_flows() ? stuck->source.inputs.front().place : stuck->joins.front().place;
  return invalid_at(place, "flows cannot read each other in a cycle: {} reads {}", join(path, " reads "), stuck->name);
}

Result<void> link_input(FlowInput& input, InputUse use, Flow& other) {
  if (other.table.space == kOwnNamespace && !other.has_key() && !input.route)
    return invalid_at(input.place, "'{}' has no table to read; give it a `table` beside its outside target",
                      input.flow);
  input.table = other.table;
  input.has_key = other.has_key();
  other.keeps_changes |= input.has_key && use != InputUse::whole;
  return {};
}

// The columns that a join's `using` stands for. Empty if only the flow's first rows will tell.
std::vector<std::string> declared_key_of(const Flow& flow) {
  if (flow.aggregation) return flow.aggregation->key;
  return flow.following ? flow.following->records.key : flow.merging.key;
}

Result<void> check_joinable(const Join& each, const Flow& other) {
  if (!other.has_key() || other.merging.key == std::vector{std::string(kRowColumn)})
    return invalid_at(each.place, "'{}' has no key to match rows by; give its `to` a `key`", each.lookup);
  if (other.keeps_history() == !each.as_of.empty()) return {};
  if (other.keeps_history()) {
    return invalid_at(each.place, "'{0}' has a row for each version; choose one with `flow: {0}` and `as_of: COLUMN`",
                      each.lookup);
  }
  return invalid_at(each.place, "`as_of` needs a flow with `mode: history`, and '{}' keeps only the latest rows",
                    each.lookup);
}

Result<void> link_join(Join& each, Flow& other) {
  TRY(check_joinable(each, other));
  const std::vector<std::string> key = declared_key_of(other);
  if (key.empty() && each.columns.empty())
    return invalid_at(each.place, "'{}' has no `key` in its `to`, so the join needs `using`", each.lookup);
  if (each.columns.empty() || std::ranges::is_permutation(each.columns, key, same_name)) each.columns = key;
  if (!key.empty() && each.columns.size() != key.size())
    return invalid_at(each.place, "`using` needs a column for each of the lookup's key, which is [{}]",
                      join(key, ", "));
  each.table = other.table;
  if (each.kind == JoinKind::lookup && other.is_lookup()) {
    each.kind = JoinKind::aggregate;
    each.aggregation = *other.aggregation;
  } else {
    other.keeps_changes = true;
  }
  return {};
}

// The flows upstream of `flow` must be linked already.
Result<void> link(Flow& flow, const FlowsByName& flows) {
  for (FlowInput& input : flow.source.inputs) {
    TRY(link_input(input, flow.source.use, *flows.at(input.flow)));
    flow.definition += text(" {}{}", input.table.full(), input.has_key ? " with a key" : "");
  }
  for (Join& each : flow.joins) {
    TRY(link_join(each, *flows.at(each.lookup)));
    flow.definition +=
        text(" {} {} {}", each.table.full(), std::to_underlying(each.kind), each.aggregation.replaces_states);
  }
  TRY(settle_following(flow));
  limit_own_table(flow);
  return {};
}

// A lookup, a change log and a history must see each slice's changes at that slice's time. The flows downstream of
// `flow` have been marked already.
void mark_slices_apart(const Flow& flow, const FlowsByName& flows) {
  const auto mark = [&](const std::string& name) {
    Flow& other = *flows.at(name);
    other.commits_each_slice |= other.keeps_changes || other.following.has_value();
  };
  if (flow.commits_each_slice || flow.source.use == InputUse::changes || flow.keeps_history()) {
    for (const FlowInput& input : flow.source.inputs) mark(input.flow);
  }
  for (const Join& each : flow.joins) {
    if (each.kind != JoinKind::flow) mark(each.lookup);
  }
}

}  // namespace

Result<void> link_flows(std::vector<Flow>& flows) {
  FlowsByName by_name;
  for (Flow& flow : flows) by_name[flow.name] = &flow;
  for (const Flow& flow : flows) TRY(within(text("flow '{}'", flow.name), check_names(flow, by_name)));
  const std::vector<const Flow*> ordered = upstream_first(flows);
  if (ordered.size() < flows.size()) return describe_cycle(flows, ordered);
  for (const Flow* flow : ordered) TRY(within(text("flow '{}'", flow->name), link(*by_name.at(flow->name), by_name)));
  for (const Flow* flow : ordered | std::views::reverse) mark_slices_apart(*flow, by_name);
  for (Flow& flow : flows) {
    if (flow.keeps_changes) flow.definition += " keeps changes";
    if (flow.commits_each_slice) flow.definition += " by slices";
  }
  return {};
}

}  // namespace freshet::config
