#include "coordinator/repair/savepoints.h"

#include <algorithm>

#include "base/text.h"
#include "table/iceberg/time_travel.h"
#include "table/layout.h"

namespace freshet::coordinator {
namespace {

// It must not read as a snapshot's id, a time or a duration, and must fit in SQL's "table@name".
Result<void> check_name(const std::string& name, const iceberg::TableMetadata& table) {
  const std::string lower = fold_case(name);
  if (lower.find_first_of("abcdefghijklmnopqrstuvwxyz") != 0 || name.size() > 200 ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos) {
    return invalid("a savepoint's name starts with a letter, and has only letters, digits, '_', '-' and '.'");
  }
  if (table.references.contains(name))
    return invalid("the table already has a savepoint or branch '{}'; choose another name", name);
  return {};
}

Result<void> set_tag(ManagedTable& table, const std::string& tag, std::optional<std::int64_t> snapshot_id) {
  iceberg::TableChange change = iceberg::no_change(table.metadata(), table.lake().clock.now());
  change.tags[tag] = snapshot_id;
  return table.change_metadata(change);
}

Result<void> set_tags(MainTable& main, const std::string& name, bool with_quarantine, SyncReport& report) {
  if (with_quarantine) TRY(set_tag(main.quarantine(), name, main.quarantine().metadata().current_snapshot_id));
  TRY(set_tag(main, name, main.metadata().current_snapshot_id));
  report.done.push_back(text("made the savepoint {}", name));
  report.savepoint = name;
  return {};
}

}  // namespace

Result<bool> try_to_update_quarantine(MainTable& main) {
  const auto followed = main.quarantine().follow(main.state());
  if (!followed && !needs_a_change(followed.error())) return std::unexpected(followed.error());
  return followed.has_value();
}

Result<void> make_savepoint(MainTable& main, std::string name, SyncReport& report) {
  const lake::Lake& lake = main.lake();
  if (name.empty()) name = savepoint_name("savepoint", lake.clock.now());
  TRY(check_name(name, main.metadata()));
  TRY_ASSIGN(const bool has_followed, try_to_update_quarantine(main));
  // Only the tagged snapshot is kept, so it must have the checkpoint itself. One that is not to be trusted gets none.
  const iceberg::Snapshot* current = main.metadata().current_snapshot();
  if (has_followed && (current == nullptr || !current->summary.contains(lake::kCheckpointKey)) &&
      !main.state().was_rolled_back() && lake::load_flow_table(lake, main.name())) {
    TRY(main.commit(main.empty_batch("savepoint")));
  }
  return set_tags(main, name, has_followed, report);
}

Result<void> tag_savepoint(MainTable& main, const std::string& name, SyncReport& report) {
  return set_tags(main, name, /*with_quarantine=*/true, report);
}

Result<void> drop_savepoint(const lake::Lake& lake, const TableName& table, const std::string& name,
                            SyncReport& report) {
  TRY_ASSIGN(MainTable main, MainTable::load_unchecked(lake, table));
  if (!std::ranges::contains(iceberg::savepoints_of(main.metadata()), name)) {
    return not_found("there is no savepoint '{}'; `freshet table history {}` shows them", excerpt(name), table.full());
  }
  TRY(set_tag(main, name, std::nullopt));
  if (main.quarantine().metadata().references.contains(name)) TRY(set_tag(main.quarantine(), name, std::nullopt));
  report.done.push_back(text("dropped the savepoint {}", name));
  return {};
}

std::string savepoint_name(std::string_view prefix, Time now) {
  return text("{}-{}", prefix, table::instant_of(now).insert(8, "T"));
}

std::string with_undo(std::string_view done, const TableName& table, const std::string& savepoint) {
  return text("{}; to undo that, run `freshet table restore {} {}`", done, table.full(), savepoint);
}

}  // namespace freshet::coordinator
