#include "connectors/flow/upstream.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/flow/types.h"
#include "model/definition/flow.h"
#include "table/evolution.h"

namespace freshet::connectors {
namespace {

bool has_unread_changes(const Checkpoint& input, const InputPosition& own) {
  if (!own.has_read_data_files || input.changes_complete_after() > own.changes_read) return true;
  return input.changes && !input.changes->sets.empty() && input.changes->sets.back().last_commit > own.changes_read;
}

// Null if the reader has not begun that input.
const InputPosition* place_in(const TableName& input, const std::optional<FlowPosition>& read) {
  if (!read) return nullptr;
  const auto own = std::ranges::find(read->inputs, input, &InputPosition::table);
  return own == read->inputs.end() ? nullptr : &*own;
}

bool is_behind(const Checkpoint& input, const TableName& table, const std::optional<FlowPosition>& read) {
  if (!read) return input.totals.rows > 0;
  const InputPosition* own = place_in(table, read);
  if (own == nullptr || (own->rows > 0 && own->generation != input.generation)) return true;
  if (own->outside_change) return own->generation != input.generation || input.last_change() > own->commit;
  if (own->changes_after) return own->rows == 0 ? input.totals.rows > 0 : has_unread_changes(input, *own);
  return input.totals.rows > own->rows &&
         (input.last_commit_with_rows > own->commit || input.stream_time > read->through);
}

// Leaves the key empty until the table has had rows. One that went back to before its first row keeps its key.
Result<void> view_table_with_key(const lake::Lake& lake, ViewedJoin& each) {
  TRY_ASSIGN(const lake::FlowTable table, lake::load_flow_table(lake, each.table));
  if (table.checkpoint.totals.rows == 0 && table.checkpoint.merge.key.empty()) return {};
  each.view.columns = visible_columns(table);
  each.key = table.checkpoint.merge.key;
  if (!each.as_of.empty()) std::erase(each.key, kValidFromColumn);
  const bool is_reordered = std::ranges::is_permutation(each.columns, each.key, same_name) &&
                            !std::ranges::equal(each.columns, each.key, same_name);
  if (each.columns.size() == each.key.size() && !is_reordered) return {};
  return invalid_at(each.place, "`using` needs a column for each of its key, in the key's order, which is [{}]",
                    join(each.key, ", "));
}

}  // namespace

Result<lake::FlowTable> load_input(const lake::Lake& lake, const FlowInput& input) {
  const std::string name = text("the input '{}'", input.flow);
  TRY_ASSIGN(lake::FlowTable table, within(name, lake::load_flow_table(lake, input.table)));
  TRY(within(name, lake::check_own_columns(table, input.flow)));
  return table;
}

Schema visible_columns(const lake::FlowTable& input) {
  const bool has_row_column =
      input.checkpoint.merge.key == std::vector{std::string(kRowColumn)} && !input.checkpoint.ledger.definition.empty();
  Schema columns = input.columns.schema;
  std::erase_if(columns, [&](const Field& field) {
    return field.name == kCommitColumn || field.name == kTimeColumn || (has_row_column && field.name == kRowColumn);
  });
  return columns;
}

std::string change_column_of(const SourceDefinition& source) {
  return std::string(source.use == InputUse::changes ? kChangeColumn : "");
}

Result<void> add_change_column(Schema& united, const std::string& name) {
  if (name.empty() || united.empty()) return {};
  if (find_field(united, name) != nullptr)
    return invalid("an input has a column '{}' of its own; `rename` it in the flow that writes it, and reset that flow",
                   name);
  united.push_back({name, Kind::string});
  return {};
}

Result<void> unite_columns(Schema& united, const lake::FlowTable& input) {
  auto evolved = table::evolve(united, 0, visible_columns(input));
  if (!evolved) {
    return invalid("{} does not fit with the other inputs, as they have a column of one name but of two types ({})",
                   input.name.full(), split(evolved.error().message, ';').front());
  }
  united = std::move(evolved->schema);
  return {};
}

Result<std::optional<Time>> view_lookup(const lake::Lake& lake, const TableName& name, LookupView& view) {
  TRY_ASSIGN(const lake::FlowTable table, lake::load_flow_table(lake, name));
  view.side_folder = table.side_folder;
  view.state = table.checkpoint.aggregate;
  view.columns = visible_columns(table);
  // Its table may be left from a flow that was no lookup, until it is reset.
  if (std::ranges::contains(view.state.segments, "", &StateSegment::rows))
    return invalid("{} was not filled as a lookup; use `freshet reset`", name.full());
  return table.metadata.exists() ? std::optional(table.checkpoint.stream_time) : std::nullopt;
}

Result<void> view_joined(const lake::Lake& lake, ViewedJoin& join) {
  const std::string name = text("the lookup '{}'", join.lookup);
  if (join.kind != JoinKind::aggregate) return within(name, view_table_with_key(lake, join));
  TRY(within(name, view_lookup(lake, join.table, join.view)));
  return {};
}

Result<IngestJob> current_ingest_job(const lake::Lake& lake, const Flow& flow, const std::string& side_folder,
                                     const LedgerState& ledger) {
  IngestJob job = ingest_job_of(flow);
  job.ledger.side_folder = side_folder;
  if (flow.following || flow.merging.from_database || !ledger.copies.empty()) job.ledger.runs = ledger.runs;
  for (std::size_t index = 0; index < job.joins.size(); ++index) {
    ViewedJoin& each = job.joins[index];
    TRY(view_joined(lake, each));
    for (const JoinCopy& copy : ledger.copies) {
      if (copy.join == copy_name_of(flow.joins[index]) && copy.table == each.table) each.copy_id = copy.id;
    }
  }
  return job;
}

std::int64_t changes_read(const TableName& input, std::int64_t generation, const Position& position) {
  const auto read = readable(position);
  const InputPosition* own = place_in(input, read);
  return own != nullptr && own->generation == generation ? own->changes_read : 0;
}

bool has_unread(const Checkpoint& input, const TableName& table, const Position& position) {
  return is_behind(input, table, readable(position));
}

std::optional<std::int64_t> commit_reached(const Checkpoint& input, const TableName& table, const Position& position) {
  const auto read = readable(position);
  if (!is_behind(input, table, read)) return std::nullopt;
  const InputPosition* own = place_in(table, read);
  if (own == nullptr) return 0;
  if (own->changes_after || own->outside_change) return std::nullopt;
  return own->generation == input.generation ? own->commit : 0;
}

Result<Schema> input_columns(const lake::Lake& lake, const SourceDefinition& source) {
  Schema united;
  for (const FlowInput& input : source.inputs) {
    TRY_ASSIGN(const lake::FlowTable table, lake::load_flow_table(lake, input.table));
    TRY(unite_columns(united, table));
  }
  TRY(add_change_column(united, change_column_of(source)));
  return united;
}

}  // namespace freshet::connectors
