#include "commands/flows/erasing.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"
#include "config/project_file.h"
#include "coordinator/actions.h"
#include "coordinator/repair/erasure.h"
#include "coordinator/repair/purge.h"
#include "model/definition/graph.h"

namespace freshet::commands {
namespace {

using coordinator::Scrubbing;
using coordinator::Syncer;
using coordinator::SyncReport;

// Whether the flow's rows have those columns just as its input has them.
bool keeps_columns(const Flow& flow, const std::vector<std::string>& columns) {
  const auto is_touched = [&](std::string_view name) {
    return std::ranges::any_of(columns, [&](const std::string& column) {
      return same_name(split(column, '.').front(), split(name, '.').front());
    });
  };
  const auto keeps_them = [&](const Step& step) {
    if (const auto* derive = std::get_if<DeriveStep>(&step))
      return std::ranges::none_of(derive->columns, is_touched, &Named<Located>::name);
    return std::holds_alternative<FilterStep>(step) || std::holds_alternative<DeduplicateStep>(step);
  };
  return std::ranges::all_of(flow.transform, keeps_them) && flow.decoding.hints.empty() && !flow.decoding.declared;
}

// What such a flow has written or delivered stays, so it would have a rebuilt input's rows twice.
bool cannot_take_rows_again(const Flow* flow) {
  return flow->appends_to_target() || (flow->keeps_history() && flow->following.value().takes_back) ||
         (flow->source.use == InputUse::changes && std::ranges::any_of(flow->source.inputs, &FlowInput::has_key));
}

struct FlowToScrub {
  const Flow* flow;
  Scrubbing how;
};

// `first` and all the flows that are made from it, upstream first.
std::vector<FlowToScrub> flows_to_scrub(const Project& project, const Flow& first,
                                        const std::vector<std::string>& columns) {
  std::vector<const Flow*> flows = made_from(project.flows, {first.name}, /*with_lookups=*/true);
  flows.insert(flows.begin(), &first);
  std::set<std::string> reached;
  std::set<std::string> transformed;  // Their rows may have the values in another form.
  std::vector<FlowToScrub> to_scrub;
  for (const Flow* flow : flows) {
    const bool joins_one =
        std::ranges::any_of(flow->joins, [&](const Join& each) { return reached.contains(each.lookup); });
    const bool reads_one = std::ranges::any_of(
        flow->source.inputs, [&](const FlowInput& input) { return transformed.contains(input.flow); });
    const bool is_plain =
        !flow->aggregation && !flow->following &&
        (flow == &first || (!flow->has_key() && !joins_one && !reads_one && keeps_columns(*flow, columns)));
    const bool can_rebuild = !cannot_take_rows_again(flow) &&
                             std::ranges::none_of(made_from(project.flows, {flow->name}), cannot_take_rows_again);
    to_scrub.push_back({flow, is_plain ? Scrubbing::rows : can_rebuild ? Scrubbing::rebuild : Scrubbing::rows_if_any});
    reached.insert(flow->name);
    if (!is_plain) transformed.insert(flow->name);
  }
  return to_scrub;
}

class Erasure {
 public:
  explicit Erasure(const Writing& writing) : writing_(writing), coordinator_(writing.coordinator) {}

  coordinator::Outcome run(const Flow& first, const std::vector<Named<std::string>>& values) {
    act(first, [&](Syncer& own, const std::stop_token& /*stop*/, SyncReport& /*report*/) -> Result<void> {
      TRY_ASSIGN(hashes_path_, coordinator::remember_erased(own, values));
      return {};
    });
    const std::set<std::string> columns(std::from_range, values | std::views::transform(&Named<std::string>::name));
    for (const FlowToScrub& each : flows_to_scrub(writing_.project, first, {columns.begin(), columns.end()}))
      clear(*each.flow, each.how);
    if (!first.member_of.empty()) clear_log(first);
    outcome_.report.warnings.insert(
        text("not reached: the source, {}, and copies that the store keeps, such as earlier versions of objects",
             first.source.name));
    return outcome_;
  }

 private:
  void act(const Flow& flow, decltype(coordinator::Coordinator::Action::run) run) {
    if (!outcome_.error) add_outcome_of(flow.name, coordinator_.act(flow, {std::move(run)}), outcome_);
  }

  // A flow that is paused or fails is left behind, and what it has yet to read or deliver is named later.
  bool sync(const std::string& flow) { return !outcome_.error && !coordinator_.sync(flow).error; }

  void clear(const Flow& flow, Scrubbing how) {
    std::int64_t scrubbed = 0;
    if (flow.target) sync(flow.name);
    act(flow, [&](Syncer& own, const std::stop_token& stop, SyncReport& report) -> Result<void> {
      TRY_ASSIGN(scrubbed, coordinator::scrub(own, hashes_path_, how, stop, report));
      return {};
    });
    if (flow.target) sync(flow.name);
    for (const Flow& reader : writing_.project.flows) {
      if (flow.keeps_changes && std::ranges::contains(reader.upstream(), flow.name)) sync(reader.name);
    }
    act(flow, [&](Syncer& own, const std::stop_token& stop, SyncReport& report) {
      return coordinator::purge(own, scrubbed, stop, report);
    });
    if (!writing_.project.clusters.at(flow.cluster).ray.empty())
      outcome_.report.warnings.insert(text("{}: not reached: the caches on the machines of its cluster", flow.name));
  }

  // The log keeps a record until its member has read it.
  void clear_log(const Flow& member) {
    const Flow* family = config::find_flow(writing_.project, member.member_of).value_or(nullptr);
    if (family == nullptr || !family->has_log()) return;
    if (!sync(member.name))
      outcome_.report.warnings.insert(
          text("{}: not reached: the records that '{}' has yet to read; erase again once it has", family->name,
               member.name));
    if (!outcome_.error) outcome_.error = coordinator_.act(*family, coordinator::clean_action()).error;
    clear(*family, Scrubbing::quarantine_only);
  }

  const Writing& writing_;
  coordinator::Coordinator& coordinator_;
  std::string hashes_path_;  // Of the file that holds the erased values' hashes.
  coordinator::Outcome outcome_;
};

}  // namespace

std::vector<std::string> flows_rebuilt_for(const Project& project, const Flow& flow,
                                           const std::vector<std::string>& columns) {
  std::vector<std::string> names;
  for (const FlowToScrub& each : flows_to_scrub(project, flow, columns)) {
    if (each.how == Scrubbing::rebuild) names.push_back(each.flow->name);
  }
  return names;
}

coordinator::Outcome erase_values(const Writing& writing, const Flow& flow,
                                  const std::vector<Named<std::string>>& values) {
  return Erasure(writing).run(flow, values);
}

}  // namespace freshet::commands
