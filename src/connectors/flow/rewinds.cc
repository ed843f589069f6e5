#include "connectors/flow/rewinds.h"

#include <algorithm>

#include "base/text.h"

namespace freshet::connectors {
namespace {

std::vector<InputPosition> inputs_in(const Position& position) {
  return readable(position).value_or(FlowPosition{}).inputs;
}

bool takes_back(const Rewound& rewound, const InputPosition& read) {
  return read.changes_after ? !rewound.has_change_set : read.commit > rewound.commit;
}

}  // namespace

Standing standing_of(const InputPosition& read, const lake::FlowTable& input) {
  if (read.rows == 0) return Standing::stands;
  if (read.id != input.flow_id() || read.has_other_rollback_than(input.last_rollback)) return Standing::lost;
  if (read.generation == input.generation) return Standing::stands;
  const auto since = input.checkpoint.rewinds_since(read.generation);
  if (input.was_rolled_back() || !since) return Standing::lost;
  const bool is_taken = std::ranges::any_of(*since, [&](const Rewound& each) { return takes_back(each, read); });
  return is_taken ? Standing::taken_back : Standing::stands;
}

Result<Inputs> Inputs::load(const lake::Lake& lake, const SourceDefinition& source) {
  Inputs inputs;
  for (const FlowInput& input : source.inputs) {
    TRY_ASSIGN(inputs.tables_.emplace_back(),
               within(text("the input '{}'", input.flow), lake::load_flow_table(lake, input.table)));
  }
  return inputs;
}

const lake::FlowTable* Inputs::find(const TableName& name) const {
  const auto found = std::ranges::find(tables_, name, &lake::FlowTable::name);
  return found != tables_.end() ? &*found : nullptr;
}

bool Inputs::allow(const Position& position) const {
  return std::ranges::all_of(inputs_in(position), [&](const InputPosition& read) {
    const lake::FlowTable* input = find(read.table);
    return input != nullptr && standing_of(read, *input) == Standing::stands;
  });
}

std::vector<Rewound> Inputs::rewinds_under(const Position& position) const {
  std::vector<Rewound> found;
  for (const InputPosition& read : inputs_in(position)) {
    const lake::FlowTable* input = find(read.table);
    if (input == nullptr || standing_of(read, *input) != Standing::taken_back) continue;
    for (const Rewound& each : input->checkpoint.rewinds) {
      if (each.generation > read.generation && takes_back(each, read)) found.push_back(each);
    }
  }
  return found;
}

Result<void> Inputs::check_read_again(const Position& before, const Position& after) const {
  const std::vector<InputPosition> again = inputs_in(after);
  for (const InputPosition& read : inputs_in(before)) {
    const lake::FlowTable* input = find(read.table);
    if (input == nullptr || read.changes_after || read.outside_change || standing_of(read, *input) != Standing::stands)
      continue;
    const auto now = std::ranges::find(again, read.table, &InputPosition::table);
    if (const std::int64_t lost = read.rows - (now != again.end() ? now->rows : 0);
        lost > input->checkpoint.erased_rows)
      return invalid("{} has {} fewer than the flow had read", read.table.full(), counted(lost, "row"));
  }
  return {};
}

}  // namespace freshet::connectors
