#include "commands/project/effects.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "commands/workspace/flow_check.h"
#include "connectors/flow/planner.h"
#include "connectors/source.h"
#include "coordinator/sync/merge_stage.h"
#include "model/definition/graph.h"
#include "table/evolution.h"
#include "table/iceberg/partitioning.h"
#include "table/iceberg/snapshot.h"
#include "table/placement.h"

namespace freshet::commands {
namespace {

class Planner {
 public:
  explicit Planner(const lake::Lake& lake) : lake_(lake) {}

  // Call this for a flow's inputs before the flow itself.
  FlowEffect effect_on(const Flow& flow) {
    const auto table = flow.lists_members() ? lake::FlowTable{} : lake::load_flow_table(lake_, flow.table);
    FlowEffect effect = table ? judge(flow, *table) : FlowEffect{"", Effect::refused, table.error().message, true};
    effect.flow = flow.name;
    if (effect.effect == Effect::reset) to_reset_.insert(flow.name);
    return effect;
  }

 private:
  FlowEffect judge(const Flow& flow, const lake::FlowTable& table) {
    if (flow.lists_members()) return {};
    if (!table.metadata.exists()) return {"", Effect::made, text("its first records make {}", flow.table.full())};
    const Position& position = table.checkpoint.position;
    if (!connectors::can_continue(flow.source, position)) {
      const std::string former = connectors::summarize(position).source;
      const bool can_switch = !flow.source.reads_flows() && !flow.family;
      return {"", Effect::refused,
              text("its table was filled from {}; {}, or `freshet reset {} --yes --force` replaces them", former,
                   can_switch ? text("`freshet switch {} --yes` keeps the rows", flow.name)
                              : "change `from` back to keep the rows",
                   flow.name),
              /*is_unreadable=*/false, can_switch};
    }
    if (const auto fits = check_state(flow, table); !fits) return {"", Effect::reset, fits.error().message};
    auto by_columns = judge_columns(flow, table);
    if (!by_columns) return {"", Effect::refused, by_columns.error().message};
    if (by_columns->effect != Effect::none) return *std::move(by_columns);
    const std::string steps = iceberg::property(table.metadata.properties, lake::kStepsKey);
    if (steps.empty() || steps == flow.steps || flow.family) return {};
    if (flow.view) return {"", Effect::rewrite, "the view is run again, and the difference is written"};
    return {
        "", Effect::new_rows,
        text("its steps have changed; earlier rows stay as they are, unless `freshet rewind {}` has them made again",
             flow.name)};
  }

  // Fails if the flow would stop until it is reset.
  [[nodiscard]] Result<void> check_state(const Flow& flow, const lake::FlowTable& table) const {
    if (flow.family || flow.source.is_log) return {};
    TRY(coordinator::check_key(flow, table));
    if (flow.view || table.checkpoint.totals.read == 0) return {};
    for (const Join& each : flow.joins) {
      if (each.kind == JoinKind::flow && to_reset_.contains(each.lookup))
        return invalid("it joins '{}', which needs a reset", each.lookup);
    }
    for (const FlowInput& input : flow.source.inputs) {
      if (to_reset_.contains(input.flow)) return invalid("it reads '{}', which needs a reset", input.flow);
    }
    if (!flow.source.reads_flows()) return {};
    auto looked = connectors::make_source(lake_, flow)->look(table.checkpoint.position, table.side_folder, {});
    return !looked && looked.error().code == connectors::kReadAnewCode ? looked : Result<void>();
  }

  // Fails if the flow's next commit would fail.
  Result<FlowEffect> judge_columns(const Flow& flow, const lake::FlowTable& table) {
    TRY_ASSIGN(KnownOfFlow known, known_of(lake_, flow, table));
    for (const FlowInput& input : flow.source.inputs) {
      for (const Field& column : widened_[input.flow]) {
        if (Field* own = find_field(known.schemas.source, column.name)) *own = column;
      }
    }
    TRY_ASSIGN(const Schema made,
               known.schemas.source.empty() && !flow.decoding.declared ? Schema{} : columns_made_by(flow, known));
    lake::FlowColumns columns = table.columns;
    TRY(lake::follow_renames(columns, made));
    TRY_ASSIGN(const table::Evolution evolved, table::evolve(columns.schema, table.metadata.last_column_id, made));
    if (evolved.widened.empty()) return FlowEffect{};
    std::vector<std::string> changes;
    Schema widened;
    for (const std::string& column : evolved.widened) {
      const std::vector<int> path = find_path(evolved.schema, column);
      if (path.empty()) {
        changes.push_back(text("'{}' to a wider type", column));
        continue;
      }
      changes.push_back(text("'{}' from {} to {}", column,
                             type_name(field_at(columns.schema, find_path(columns.schema, column))),
                             type_name(field_at(evolved.schema, path))));
      widened.push_back(evolved.schema[path.front()]);
    }
    const std::string what = text("it changes {}", join(changes, ", and "));
    const Bytes size = iceberg::total(table.metadata, "total-files-size");
    if (size > flow.widen_limit)
      return invalid("{}, which rewrites the table, and its {} are more than `widen_limit`", what, format_size(size));
    TRY(within(what, iceberg::check_specs(table.metadata, evolved.schema)));
    TRY(within(what, coordinator::check_key_types(table, evolved.schema)));
    widened_[flow.name] = std::move(widened);
    return FlowEffect{"", Effect::rewrite,
                      text("{}, so its next commit writes all {} again, after a savepoint", what, format_size(size))};
  }

  const lake::Lake& lake_;
  std::set<std::string> to_reset_;
  std::map<std::string, Schema> widened_;  // By flow, the columns that get a wider type.
};

}  // namespace

std::vector<FlowEffect> effects_on(const lake::Lake& lake, const Project& project,
                                   const std::set<std::string>& changed) {
  std::set<std::string> wanted = changed;
  for (const Flow* flow : made_from(project.flows, changed)) wanted.insert(flow->name);
  Planner planner(lake);
  std::vector<FlowEffect> effects;
  for (const Flow* flow : upstream_first(project.flows)) {
    if (changed.empty() || wanted.contains(flow->name)) effects.push_back(planner.effect_on(*flow));
  }
  return effects;
}

Result<std::vector<FlowEffect>> removed_flows(const lake::Lake& lake, const Project& project) {
  std::set<TableName> written;
  for (const Flow& flow : project.flows) written.insert({flow.table, flow.table.quarantine()});
  TRY_ASSIGN(const std::vector<TableName> names, lake.catalog.list());
  std::vector<FlowEffect> effects;
  for (const TableName& name : names) {
    // A table that cannot be loaded is taken for another engine's.
    const auto table = written.contains(name) ? std::nullopt : lake.catalog.load(name).value_or(std::nullopt);
    if (!table || !table->properties.contains(lake::kFlowNameKey) || !table::owns_folder(lake.path, name, *table))
      continue;
    const std::string& flow = table->properties.at(lake::kFlowNameKey);
    if (std::ranges::contains(project.flows, flow, &Flow::name)) continue;
    effects.push_back({flow, Effect::removed, text("its table stays, until `freshet table drop {}`", name.full())});
  }
  return effects;
}

Json to_json(const FlowEffect& effect) {
  constexpr std::array kNames{"none", "new", "removed", "new_rows", "rewrite", "reset", "refused"};
  std::vector<Json::Member> members{
      {"name", effect.flow}, {"effect", kNames.at(std::to_underlying(effect.effect))}, {"reason", effect.reason}};
  if (effect.can_switch) members.push_back({"can_switch", true});
  return Json::object(members);
}

}  // namespace freshet::commands
