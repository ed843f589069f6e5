#include "server/routes/flow_json.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "monitor/families.h"
#include "monitor/forms.h"

namespace freshet::server {
namespace {

Json end_json(std::string_view type, const std::string& name) { return Json::object({{"type", type}, {"name", name}}); }

Json target_json(const Flow& flow) {
  if (flow.family) return end_json("table", flow.family->rules.table);
  if (!flow.target) return flow.is_lookup() ? end_json("lookup", flow.name) : end_json("table", flow.table.full());
  return end_json(flow.target->connector, flow.target->name);
}

std::vector<Json::Member> properties_of(const monitor::FlowFacts& state) {
  const Flow& flow = *state.flow;
  std::set<TableFormat> formats = flow.mirrors;
  formats.insert(TableFormat::iceberg);
  return {{"kind", flow.is_lookup()            ? "lookup"
                   : flow.source.reads_flows() ? "output"
                                               : "source"},
          {"from", end_json(flow.source.connector, flow.source.name)},
          {"to", target_json(flow)},
          {"inputs", Json::array_of(monitor::inputs_of(flow))},
          {"joins", Json::array_of(flow.joins, [](const Join& each) { return each.lookup; })},
          {"readers", Json::array_of(state.readers)},
          {"connections", Json::array_of(state.connections)},
          {"cluster", flow.cluster},
          {"every_seconds", flow.every},
          {"delay_threshold", flow.delay_threshold},
          {"shards", flow.shards},
          {"key", Json::array_of(flow.aggregation ? flow.aggregation->key : flow.merging.key)},
          {"formats", Json::array_of(formats, format_name)},
          {"publish_to", Json::array_of(flow.publish_to)}};
}

Json members_json(const monitor::Facts& facts, const Family& family) {
  std::vector<Json::Member> members{{"names", Json::array_of(family.members)}};
  const auto counts = monitor::count_members(facts, family);
  for (const auto& [status, count] : std::views::zip(monitor::kStatusNames, counts))
    members.push_back({std::string(status), count});
  return Json::object(members);
}

}  // namespace

Json flow_json(const monitor::Facts& facts, const monitor::FlowFacts& own, const monitor::Diagnosis& why) {
  const std::optional<Family>& family = own.flow->family;
  const monitor::FlowFacts flow = family ? monitor::with_members(facts, own) : own;
  const monitor::Measure& measure = flow.measure;
  const Counts& totals = measure.totals;
  const SyncRecord* last_sync = flow.past->last_sync();
  const bool is_held_up = why.finding.cause != monitor::Cause::none;
  std::vector<Json::Member> members{
      {"id", Json::or_null(measure.id)},
      {"name", flow.flow->name},
      {"table", flow.flow->table.full()},
      {"status", monitor::name_of(flow.status)},
      {"delay_seconds", measure.delay},
      {"pending", monitor::to_json(measure.pending)},
      {"lags", Json::object_of(measure.pending.lags)},
      {"retained_wal_bytes", measure.pending.retained_wal},
      {"written", totals.written},
      {"quarantined", totals.quarantined},
      {"late", totals.late},
      {"failed_checks", Json::object_of(totals.failed_checks)},
      {"matched", Json::object_of(totals.matched)},
      {"unmatched", Json::object_of(totals.unmatched)},
      {"last_error", Json::or_null(flow.health.last_error)},
      {"note", Json::or_null(measure.note.empty() || flow.health.filters_all ? flow.health.note : measure.note)},
      {"records_per_second", flow.status == monitor::Status::paused ? std::nullopt : flow.past->records_per_second},
      {"cause", monitor::name_of(why.finding.cause)},
      {"origin", is_held_up ? Json(why.origin()) : Json()},
      {"progress", why.origin() == flow.flow->name ? why.finding.progress : std::nullopt},
      {"catch_up_seconds", why.finding.catch_up},
      {"syncing_since", flow.open_sync ? Json(flow.open_sync->triggered_at) : Json()},
      {"last_sync_at", last_sync != nullptr ? Json(last_sync->finished_at) : Json()},
      {"next_sync_at", flow.next_trigger}};
  members.append_range(properties_of(flow));
  members.push_back({"family", Json::or_null(flow.flow->member_of)});
  members.push_back({"members", family ? members_json(facts, *family) : Json()});
  return Json::object(members);
}

}  // namespace freshet::server
