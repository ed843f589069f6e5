#include "checker.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "config/project_file.h"
#include "coordinator/commit/quarantine_table.h"
#include "coordinator/repair/audit.h"
#include "mirror_reader.h"

namespace freshet::simulation {
namespace {

// The user empties the target for a reset, so only the deliveries after that count.
Content target_content(const World& world, const FlowModel& model) {
  Rows rows;
  for (const Delivery& delivery : world.deliveries) {
    if (delivery.commit <= model.current().last_commit_before_reset) continue;
    std::erase_if(rows, [&](const Row& row) {
      return std::ranges::contains(delivery.deleted_keys, row.key) ||
             (model.recipe().is_keyed() && std::ranges::contains(delivery.rows, row.key, &Row::key));
    });
    rows.append_range(delivery.rows);
  }
  return content_of(rows);
}

}  // namespace

bool Checker::Seen::defines_quarantine() const {
  return has_checkpoint && !coordinator::awaits_rollback(quarantine, table);
}

Checker::Checker(World& world, const Scenario& scenario, const Project& project)
    : world_(world), own_(world, Caller::Role::outsider) {
  flows_.reserve(scenario.recipes.size());
  const FlowModel* lookup = nullptr;
  for (const Recipe& recipe : scenario.recipes) {
    // A flow that follows changes comes right after its input.
    FlowModel* input = recipe.reads_topic                     ? nullptr
                       : recipe.kind == Recipe::Kind::follows ? &models_.back()
                                                              : &models_.front();
    FlowModel& model =
        models_.emplace_back(world, recipe, input, recipe.kind == Recipe::Kind::joins ? lookup : nullptr);
    if (recipe.is_lookup) lookup = &model;
    flows_.push_back({*must(config::find_flow(project, recipe.name)), model});
  }
}

void Checker::pointer_moved(const std::string& table) try {
  world_.count("snapshots checked");
  for (Seen& seen : flows_) {
    const TableName& name = seen.flow.table;
    if (table == name.full()) {
      take_table(seen);
      check_target(seen);
    } else if (table == name.quarantine().full()) {
      seen.quarantine = must(coordinator::QuarantineTable::load(own_.lake, name)).metadata();
    } else {
      continue;
    }
    check_files(seen);
    check_quarantine(seen);
  }
} catch (const std::runtime_error& error) {
  world_.report(text("{} cannot be read: {}", table, error.what()));
}

void Checker::object_changed(const std::string& path, bool by_outsider) try {
  if (by_outsider) taken_by_outsider_.insert(path);
  const bool is_gone = !world_.objects.contains(path);
  for (Seen& seen : flows_) {
    const iceberg::TableMetadata& table = seen.table.metadata;
    if (seen.named.contains(path)) expect_file(seen.flow.table.full(), path);
    if (world_.stale_write && !is_gone && path.contains("/data/")) seen.stale_files.insert(stem_of(path));
    if (!table.exists()) continue;
    if (is_gone && path.starts_with(seen.table.side_folder + "/")) {
      seen.gone_side_files.insert(path);
      if (table.document.contains(storage::file_name(path))) expect_file("a checkpoint", path);
    }
    if (!path.starts_with(table.location + "/")) continue;
    if (path.contains("/_delta_log/") || (is_gone && (seen.in_delta.contains(path) || path.contains("/_dv/"))))
      check_delta(seen);
    if (path.starts_with(table.location + "/data/")) check_hudi(seen);
  }
} catch (const std::runtime_error& error) {
  world_.report(text("a mirror cannot be read after a change to {}: {}", path, error.what()));
}

void Checker::target_changed() {
  for (const Seen& seen : flows_) check_target(seen);
}

void Checker::take_table(Seen& seen) {
  const TableName& name = seen.flow.table;
  auto loaded = lake::load_flow_table(own_.lake, name);
  seen.has_checkpoint = loaded || loaded.error().fault != Fault::invalid;
  lake::FlowTable now = must(seen.has_checkpoint ? std::move(loaded) : lake::load_unchecked(own_.lake, name));
  if (seen.table.metadata.exists() && !now.metadata.document.contains(seen.table.metadata.metadata_location))
    world_.report(text("a commit to {} was undone", name.full()));
  seen.table = std::move(now);

  const Rows rows = reader_.rows_of(seen.table.metadata.current_snapshot());
  seen.committed.insert_range(seen.snapshots[*seen.table.metadata.current_snapshot_id] = content_of(rows));
  if (seen.has_checkpoint) {
    seen.model.advance(seen.table, rows);
  } else {
    seen.model.advance_without_checkpoint(seen.table.metadata, rows);
  }
}

std::multiset<std::string> Checker::quarantine_files(const Seen& seen) {
  std::multiset<std::string> paths;
  const auto add_files_of = [&](const iceberg::Snapshot* snapshot) {
    for (const DataFile* file : reader_.files_of(snapshot)) paths.insert(file->path);
  };
  if (!seen.defines_quarantine() || !coordinator::lacks_last_commit(seen.quarantine, seen.table)) {
    add_files_of(seen.quarantine.current_snapshot());
    return paths;
  }
  const QuarantineChange& change = seen.table.checkpoint.quarantine;
  if (change.becomes) {
    const iceberg::Snapshot wanted{.manifest_list = *change.becomes};
    if (!change.becomes->empty()) add_files_of(&wanted);
  } else if (change.removed.empty()) {  // A quarantine this small is retried whole, in one commit.
    add_files_of(seen.quarantine.current_snapshot());
  }
  for (const QuarantineFile& file : change.added) paths.insert(file.path);
  return paths;
}

void Checker::check_files(Seen& seen) {
  seen.named.clear();
  for (const iceberg::TableMetadata* table : {&seen.table.metadata, &seen.quarantine}) {
    if (table->exists()) seen.named.insert(table->metadata_location);
    seen.named.merge(reader_.named_by(*table));
  }
  seen.named.insert_range(quarantine_files(seen));
  for (const std::string& path : seen.named) expect_file(seen.flow.table.full(), path);
  const std::string checkpoint = iceberg::property(seen.table.metadata.properties, lake::kCheckpointKey);
  for (const std::string& path : seen.gone_side_files) {
    if (checkpoint.contains(storage::file_name(path))) expect_file("the checkpoint", path);
  }
}

void Checker::check_quarantine(const Seen& seen) {
  if (!seen.defines_quarantine()) return;
  Rows rows;
  for (const std::string& path : quarantine_files(seen)) rows.append_range(reader_.rows_in(path));
  world_.expect_same(seen.flow.table.quarantine().full(), content_of(rows), seen.model.quarantined());
}

// The target must have the rows of every commit that the checkpoint no longer lists. It may have those of the others.
void Checker::check_target(const Seen& seen) {
  if (!seen.model.recipe().has_target) return;
  const Version& table = seen.model.current();
  const bool is_keyed = seen.model.recipe().is_keyed();
  const std::vector<Undelivered>& undelivered = seen.table.checkpoint.undelivered;
  const Content found = target_content(world_, seen.model);

  std::set<Content::value_type> wanted;
  for (const Row& row : is_keyed ? table.rows : table.appended) {
    const auto has_it_as_change = [&](const Undelivered& each) {
      return !each.changes.empty() && each.commit > row.commit;
    };
    const bool may_be_missing = std::ranges::any_of(undelivered, has_it_as_change) ||
                                std::ranges::contains(undelivered, row.commit, &Undelivered::commit);
    if (!may_be_missing || std::ranges::contains(found, std::pair(row.key, row.id))) wanted.emplace(row.key, row.id);
  }
  // Until the commit that replaced or deleted a row is delivered, the target has the earlier row.
  if (is_keyed && !undelivered.empty())
    std::ranges::set_intersection(found, seen.committed, std::inserter(wanted, wanted.end()));
  world_.expect_same("the target", found, {wanted.begin(), wanted.end()});
}

// The Delta mirror may be behind, but is always some snapshot, whole.
bool Checker::check_delta(Seen& seen) {
  const auto shown = read_delta(world_, *own_.store, seen.table.metadata.location);
  if (!shown) return false;
  world_.count("Delta versions checked");
  Rows rows;
  seen.in_delta.clear();
  for (const auto& [path, deleted] : shown->files) {
    seen.in_delta.insert(path);
    if (!taken_by_outsider_.contains(path)) expect_file("the Delta mirror", path);
    for (std::int64_t position = 0; const Row& row : reader_.rows_in(path)) {
      if (!deleted.contains(position++)) rows.push_back(row);
    }
  }
  world_.expect_same("the Delta mirror", content_of(rows), seen.snapshots[shown->snapshot_id]);
  return shown->snapshot_id == seen.table.metadata.current_snapshot_id;
}

// While the Hudi mirror catches up, rows may be missing. Nothing in Hudi can refuse a stale writer's file or instant,
// so those may show until the mirror next catches up.
bool Checker::check_hudi(Seen& seen) {
  const auto shown = read_hudi(world_, seen.table.metadata.location);
  if (!shown) return false;
  world_.count("Hudi timelines checked");
  const std::string timeline = seen.table.metadata.location + "/data/.hoodie";
  const std::string first = stem_of(objects_under(world_, timeline).front().first);
  Rows rows;
  Rows all;
  for (const std::string& path : *shown) {
    const std::string instant = split(stem_of(path), '_').back();
    all.append_range(reader_.rows_in(path));
    if (!seen.stale_files.contains(stem_of(path)) && !seen.stale_files.contains(std::max(first, instant)))
      rows.append_range(reader_.rows_in(path));
  }
  const Content content = content_of(rows);
  Content allowed;
  std::ranges::set_intersection(content, seen.committed, std::back_inserter(allowed));
  if (seen.model.recipe().is_keyed())
    allowed.erase(std::ranges::unique(allowed, {}, &Content::value_type::first).begin(), allowed.end());
  world_.expect_same("the Hudi mirror", content, allowed);
  return content_of(all) == content_of(seen.model.current().rows);
}

bool Checker::may_need_a_reset(const std::string& flow) const {
  const Seen& seen = *std::ranges::find(flows_, flow, [](const Seen& each) { return each.flow.name; });
  // Another engine may have expired the quarantine's snapshot to which a rollback must take it back.
  return seen.model.may_need_a_reset() ||
         (!seen.defines_quarantine() && world_.verdict.events.contains("outside expiries"));
}

std::string Checker::backlog() {
  for (Seen& seen : flows_) {
    const Flow& flow = seen.flow;
    const auto behind = [&](std::string_view part) { return text("the {} of {} is behind", part, flow.name); };
    if (const std::string left = seen.model.backlog(); !left.empty()) return text("{} {}", flow.name, left);
    if (!seen.table.metadata.exists()) continue;
    if (coordinator::lacks_last_commit(seen.quarantine, seen.table) || !seen.defines_quarantine())
      return behind("quarantine");
    if (!seen.table.checkpoint.undelivered.empty()) return behind("target");
    if (flow.mirrors.contains(TableFormat::delta) && !check_delta(seen)) return behind("Delta mirror");
    if (flow.mirrors.contains(TableFormat::hudi) && !check_hudi(seen)) return behind("Hudi mirror");
  }
  return "";
}

void Checker::audit() {
  for (const Seen& seen : flows_) {
    for (const std::string& problem : must(coordinator::audit_table(own_.lake, seen.flow.table)).problems)
      world_.report(text("the audit of {} says: {}", seen.flow.name, problem));
  }
}

void Checker::expect_file(const std::string& holder, const std::string& path) {
  if (!world_.objects.contains(path)) world_.report(text("{} names a file that is missing: {}", holder, path));
}

}  // namespace freshet::simulation
