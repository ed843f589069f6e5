#include "coordinator/repair/alteration.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "coordinator/repair/savepoints.h"
#include "coordinator/services/rewrite_files.h"
#include "coordinator/services/serviced_table.h"
#include "coordinator/sync/change_sets.h"
#include "table/iceberg/partitioning.h"

namespace freshet::coordinator {
namespace {

// The fields among which the one at `path` is.
Schema& level_of(Schema& schema, const std::vector<int>& path) {
  Schema* level = &schema;
  for (const int index : path | std::views::take(path.size() - 1)) level = &(*level)[index].children;
  return *level;
}

// Arrow's casts refuse a value that would change, except between these types.
bool may_round(const Field& from, const Field& to) {
  const bool is_float = from.kind == Kind::float32 || from.kind == Kind::float64;
  const bool has_time = from.kind == Kind::timestamp || from.kind == Kind::timestamptz;
  const bool to_float = to.kind == Kind::float32 || to.kind == Kind::float64;
  return to.kind == Kind::float32 || (is_float && to.kind == Kind::decimal) ||
         (from.kind == Kind::decimal && to_float) || (has_time && to.kind == Kind::date) ||
         (to.kind == Kind::boolean && from.kind != Kind::string);
}

class Alterer {
 public:
  Alterer(const FlowWork& work, MainTable& table, InputSchemas schemas)
      : work_(work),
        table_(table),
        layout_(table.empty_batch("").layout),
        schemas_(std::move(schemas)),
        last_id_(table.metadata().last_column_id) {}

  Result<void> rename(const std::string& column, const std::string& name) {
    const Schema shown = layout_.stored_schema();
    const std::string parent = column.substr(0, column.rfind('.') + 1);
    if (find_path(shown, column).empty() && !find_path(shown, parent + name).empty()) return {};
    TRY_ASSIGN(const std::vector<int> path, find(column));
    if (const auto taken = find_path(shown, parent + name); !taken.empty() && taken != path)
      return invalid("there is a column '{}' already", parent + name);
    const Field& field = field_at(layout_.schema, path);
    layout_.stored_names[field.id] = name;
    if (name == field.name) layout_.stored_names.erase(field.id);
    done_.push_back(text("renamed '{}' to '{}'", column, name));
    return {};
  }

  Result<void> drop(const std::string& column) {
    if (find_path(layout_.stored_schema(), column).empty() && was_ever_there(column)) return {};
    TRY_ASSIGN(const std::vector<int> path, find(column));
    TRY(check_free(path));
    Schema& level = level_of(layout_.schema, path);
    if (level.size() == 1) return invalid("'{}' is its struct's only field; drop the struct", column);
    forget_source_field(path);
    level.erase(level.begin() + path.back());
    done_.push_back(text("dropped '{}'", column));
    work_.report.warnings.insert(
        text("'{}' comes back, empty in old rows, if the flow makes it again; a `drop` step keeps it out", column));
    return {};
  }

  Result<void> retype(const std::string& column, const Field& type) {
    TRY_ASSIGN(const std::vector<int> path, find(column));
    Field& field = level_of(layout_.schema, path)[path.back()];
    if (type_name(field) == type_name(type)) return {};
    TRY(check_free(path));
    if (is_nested(type.kind) || type.kind == Kind::json || may_round(field, type))
      return invalid("'{}' cannot go from {} to {} in place; cast it in the flow, and reset that", column,
                     type_name(field), type_name(type));
    if (auto renamed = layout_.stored_names.extract(field.id)) layout_.stored_names[last_id_ + 1] = renamed.mapped();
    field = {.name = field.name, .kind = type.kind, .precision = type.precision, .scale = type.scale, .id = ++last_id_};
    done_.push_back(text("made '{}' {}", column, type_name(type)));
    return {};
  }

  Result<void> commit() {
    if (done_.empty()) return {};
    TRY(iceberg::check_specs(table_.metadata(), layout_.schema));
    const bool changes_values = layout_.schema != table_.columns();
    TRY_ASSIGN(Batch batch, last_id_ > table_.metadata().last_column_id ? rewrite() : table_.empty_batch("alter"));
    batch.layout.schema = layout_.schema;
    batch.layout.stored_names = layout_.stored_names;
    batch.sort_by = work_.flow.sort_by;
    if (changes_values) {
      batch.schemas = schemas_;
      TRY(make_savepoint(table_, savepoint_name("alter", table_.lake().clock.now()), work_.report));
    }
    TRY(table_.commit(batch));
    const std::string done = join(done_, ", and ");
    work_.report.done.push_back(changes_values ? with_undo(done, table_.name(), work_.report.savepoint) : done);
    return {};
  }

 private:
  [[nodiscard]] Result<std::vector<int>> find(const std::string& column) const {
    if (same_name(column, kCommitColumn) || same_name(column, kTimeColumn))
      return invalid("'{}' is Freshet's own column", column);
    const Schema shown = layout_.stored_schema();
    std::vector<int> path = find_path(shown, column);
    if (!path.empty()) return path;
    const std::string hint = suggestion(column, field_paths(shown));
    return invalid("there is no column '{}'{}", column, hint.empty() ? "" : "; " + hint);
  }

  [[nodiscard]] bool was_ever_there(const std::string& column) const {
    return std::ranges::any_of(iceberg::schemas_of(table_.metadata()),
                               [&](const auto& entry) { return !find_path(entry.second, column).empty(); });
  }

  // Fails if the flow needs the column's values as they are.
  [[nodiscard]] Result<void> check_free(const std::vector<int>& path) const {
    const Flow& flow = work_.flow;
    const std::string& name = field_at(layout_.schema, path).name;
    if (flow.aggregation || flow.following || flow.source.abilities.is_database)
      return invalid(
          "the flow keeps its rows equal to its source or its query; change '{}' in the flow, and reset that", name);
    const MergeState& merge = table_.checkpoint().merge;
    for (const std::string& needed :
         std::array{merge.key, merge.order_by, flow.merging.key, flow.sort_by} | std::views::join) {
      if (std::ranges::equal(find_path(layout_.schema, needed) | std::views::take(path.size()), path))
        return invalid("'{}' is part of the flow's key, `order_by` or `sort_by`", name);
    }
    return {};
  }

  // The flow would otherwise go on making the column, even from records that lack it.
  void forget_source_field(const std::vector<int>& path) {
    std::string dotted;
    for (std::size_t depth = 1; depth <= path.size(); ++depth)
      dotted = child_path(dotted, field_at(layout_.schema, {std::from_range, path | std::views::take(depth)}).name);
    const std::vector<int> own = find_path(schemas_.source, dotted);
    if (own.empty() || work_.flow.decoding.declared) return;
    Schema& level = level_of(schemas_.source, own);
    level.erase(level.begin() + own.back());
  }

  Result<Batch> rewrite() {
    const std::optional<KeptChanges> changes =
        table_.checkpoint().changes ? std::optional(with_change_set(work_, table_, std::nullopt)) : std::nullopt;
    if (changes && !changes->sets.empty())
      return invalid("the flows that read the table must have read all its changes first");
    const ServicedTable serviced{work_, table_, table_};
    RewriteRequest request = serviced.rewrite_request("alter");
    request.former_columns = std::exchange(request.table.schema, layout_.schema);
    request.table.stored_names = layout_.stored_names;
    TRY_ASSIGN(const auto live, table_.live_files());
    TRY_ASSIGN(Batch batch,
               within("a value does not fit its new type", serviced.rewrite(request, group_singly(live->files))));
    live->add_idle_deletes(batch.replaced);
    batch.changes = changes;
    return batch;
  }

  const FlowWork& work_;
  MainTable& table_;
  TableLayout layout_;
  InputSchemas schemas_;
  int last_id_;
  std::vector<std::string> done_;
};

}  // namespace

Result<void> alter_table(const lake::Lake& lake, const FlowWork& work, const Alteration& alteration) {
  if (work.flow.family) return invalid("a family's log has columns of Freshet's own");
  TRY_ASSIGN(MainTable table, MainTable::load(lake, work.flow));
  TRY_ASSIGN(InputSchemas schemas, lake::load_input_schemas(lake, table.state()));
  Alterer alterer(work, table, std::move(schemas));
  for (const std::string& column : alteration.drops) TRY(alterer.drop(column));
  for (const auto& [column, type] : alteration.types) TRY(alterer.retype(column, type));
  for (const auto& [column, name] : alteration.renames) TRY(alterer.rename(column, name));
  return alterer.commit();
}

}  // namespace freshet::coordinator
