#include "repairs.h"

#include <algorithm>

#include "commands/flows/erasing.h"
#include "config/project_file.h"
#include "coordinator/actions.h"
#include "coordinator/repair/audit.h"
#include "iceberg_reader.h"
#include "mirror_reader.h"
#include "outsider.h"
#include "process.h"
#include "topic.h"

namespace freshet::simulation {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kErasedKey = 1;

Project repair_project(std::string_view topic, std::string_view more = "") {
  const std::string yaml = text(R"(
connections: {{broker: {{type: kafka, servers: 'simulated:1'}}}}
flows:
  events: {{from: {{kafka: {}}}, to: {{table: shop.events, formats: [iceberg, delta]}}{}}}
  copy: {{from: {{flow: events}}, to: {{table: shop.copy}}}}
  totals: {{from: {{flow: events}}, aggregate: 'select k, sum(id) as id from input group by k', to: {{table: shop.totals}}}}
)",
                                topic, more);
  return must(config::load_project("/", config::ProjectTexts::of(yaml))).project;
}

Rows rows_of_records(const std::vector<std::vector<Record>>& partitions) {
  Rows rows;
  for (const Record& record : partitions | std::views::join) {
    if (record.kind != Record::Kind::unreadable) rows.push_back({record.key, record.id});
  }
  return rows;
}

class RepairStory {
 public:
  RepairStory(World& world, Repair repair) : world_(world), repair_(repair), own_(world, Caller::Role::outsider) {
    world.counts_writes = false;
    world.on_pointer = [this](const std::string& /*table*/) { check_what_readers_see(); };
    world.on_object = [this](const std::string& path, bool /*by_outsider*/) {
      if (named_.contains(path) && !world_.objects.contains(path))
        world_.report("a table names a file that is missing: " + path);
    };
  }

  void play() {
    begin();
    constexpr int kMostTries = 6;
    bool is_done = false;
    for (int tries = 1; !is_done && tries <= kMostTries && world_.verdict.problem.empty(); ++tries) {
      is_done = try_command(/*with_faults=*/tries < kMostTries - 1);
      // A server that has started again syncs before the operator is back.
      if (!is_done && world_.chance.one_in(2)) sync_all();
    }
    if (!is_done) return world_.report("the command does not succeed");
    check_command();
    if (repair_ != Repair::switch_source) produce(world_);
    sync_all();
    check_end();
  }

 private:
  [[nodiscard]] const Flow& flow(const std::string& name) const { return *must(config::find_flow(project_, name)); }
  iceberg::TableMetadata table(const std::string& name) {
    return must(own_.catalog->load(flow(name).table)).value_or(iceberg::TableMetadata{});
  }
  Rows rows(const std::string& name) { return reader_.rows_of(table(name).current_snapshot()); }

  Process& process() {
    if (!process_ || !process_->is_alive()) process_ = std::make_unique<Process>(world_, project_);
    return *process_;
  }

  void sync_all() {
    world_.now += 1min;
    for (const Flow& each : project_.flows) process().sync(each);
  }

  void edit(Project project) {
    process_.reset();
    project_ = std::move(project);
  }

  void begin() {
    constexpr std::int64_t kFirstOtherId = 1000;
    for (std::int64_t id = kFirstOtherId; id < kFirstOtherId + 12; ++id) {
      world_.other_topic[id % 2].push_back(
          {.id = id, .key = id % 4, .value = text(R"({{"id": {}, "k": {}}})", id, id % 4)});
    }
    if (repair_ == Repair::adopt)
      create_from_outside(world_, flow("events").table, rows_of_records(world_.other_topic));
    for (int round = 0; round < 3 || !std::ranges::contains(rows_of_records(world_.partitions), kErasedKey, &Row::key);
         ++round) {
      produce(world_);
      world_.now += 1h;
      if (repair_ != Repair::adopt) sync_all();
    }
    // A restore takes rows away until the next sync.
    if (repair_ != Repair::restore) kept_ = content_of(without_erased(rows("events")));
    if (repair_ == Repair::switch_source) edit(repair_project("other"));
    if (repair_ == Repair::alter) edit(repair_project("events", ", columns: {n: string}"));
  }

  bool try_command(bool with_faults) {
    Process& running = process();
    world_.counts_writes = with_faults;
    if (with_faults && !world_.settings.crash_at)
      world_.odds = {
          .failed = 100, .duplicated = 40, .unanswered = 40, .late = 40, .crash = 60, .full_disk = 200, .lost_task = 8};
    const bool is_done = running.command(std::bind_front(&RepairStory::give_command, this));
    world_.counts_writes = false;
    world_.end_faults();
    return is_done;
  }

  coordinator::Outcome give_command(coordinator::Coordinator& flows, const lake::Lake& lake) {
    const Flow& events = flow("events");
    switch (repair_) {
      case Repair::reset: return reset_all(flows);
      case Repair::rewind: return flows.act(events, coordinator::rewind_action("90m", {}));
      case Repair::restore: return flows.act(events, coordinator::restore_action("30m"));
      case Repair::backfill: return backfill(flows);
      case Repair::switch_source: return flows.act(events, coordinator::switch_action());
      case Repair::adopt: return flows.act(events, coordinator::adopt_action());
      case Repair::alter:
        return flows.act(events, coordinator::alter_action({.renames = {{"gone", "is_gone"}}, .types = {{"n", {}}}}));
      case Repair::drop: return flows.act(flow("copy"), coordinator::drop_action());
      case Repair::erase:
        return commands::erase_values({commands::Arguments{}, project_, flows, {}, lake}, events,
                                      {{"k", std::to_string(kErasedKey)}});
    }
    std::unreachable();
  }

  coordinator::Outcome reset_all(coordinator::Coordinator& flows) {
    coordinator::Outcome outcome;
    for (const Flow& each : project_.flows) {
      if (!outcome.error) outcome = flows.act(each, coordinator::reset_action(/*force=*/false, {}));
    }
    return outcome;
  }

  coordinator::Outcome backfill(coordinator::Coordinator& flows) {
    Flow older = flow("events");
    older.source = repair_project("other").flows.front().source;
    coordinator::Outcome outcome;
    for (bool has_more = true; has_more && !outcome.error;)
      outcome = flows.act(flow("events"), coordinator::backfill_action(older, {}, has_more));
    return outcome;
  }

  [[nodiscard]] Rows without_erased(Rows all) const {
    if (repair_ == Repair::erase) std::erase_if(all, [](const Row& row) { return row.key == kErasedKey; });
    return all;
  }

  void check_what_readers_see() {
    named_.clear();
    for (const Flow& each : project_.flows) named_.merge(reader_.named_by(table(each.name)));
    for (const std::string& path : named_) {
      if (!world_.objects.contains(path)) return world_.report("a table names a file that is missing: " + path);
    }
    for (const char* name : {"events", "copy"}) {
      const Content found = content_of(rows(name));
      if (std::ranges::adjacent_find(found) != found.end()) world_.report(text("{} has a row twice", name));
    }
    if (!std::ranges::includes(content_of(rows("events")), kept_)) world_.report("events has lost a row");
  }

  // What must hold as soon as the command has returned.
  void check_command() {
    const Schema columns = table("events").schema;
    if (repair_ == Repair::alter &&
        (find_field(columns, "is_gone") == nullptr || find_field(columns, "n")->kind != Kind::string))
      world_.report("events is not altered");
    if (repair_ == Repair::drop && table("copy").exists()) world_.report("copy is still in the catalog");
    for (const auto& [path, object] : world_.objects) {
      const bool is_of_copy = path.starts_with("/lake/shop/copy/");
      if (repair_ == Repair::drop && is_of_copy && !path.ends_with("/_dropping"))
        world_.report("the drop has left " + path);
      const bool has_rows = (is_of_copy || path.starts_with("/lake/shop/events/")) && path.contains("/data/") &&
                            path.ends_with(".parquet");
      if (repair_ == Repair::erase && has_rows && std::ranges::contains(reader_.rows_in(path), kErasedKey, &Row::key))
        world_.report("an erased value is still in " + path);
    }
  }

  void check_end() {
    Rows wanted = without_erased(rows_of_records(world_.partitions));
    if (repair_ == Repair::backfill || repair_ == Repair::switch_source || repair_ == Repair::adopt)
      wanted.append_range(rows_of_records(world_.other_topic));
    std::map<std::int64_t, std::int64_t> sums;
    for (const Row& row : wanted) sums[row.key] += row.id;
    world_.expect_same("events", content_of(rows("events")), content_of(wanted));
    world_.expect_same("copy", content_of(rows("copy")), content_of(wanted));
    world_.expect_same("totals", content_of(rows("totals")), {sums.begin(), sums.end()});

    const auto mirror = read_delta(world_, *own_.store, table("events").location);
    if (!mirror || mirror->snapshot_id != table("events").current_snapshot_id)
      world_.report("the Delta mirror is behind");
    for (const Flow& each : project_.flows) {
      for (const std::string& problem : must(coordinator::audit_table(own_.lake, each.table)).problems)
        world_.report(text("the audit of {} says: {}", each.name, problem));
    }
  }

  World& world_;
  Repair repair_;
  SimulatedLake own_;
  IcebergReader reader_{*own_.store};
  Project project_ = repair_project("events");
  std::unique_ptr<Process> process_;
  Content kept_;                 // The rows of `events` that must be there at every moment.
  std::set<std::string> named_;  // The files that the tables need.
};

}  // namespace

void play_repair(World& world, Repair repair) { RepairStory(world, repair).play(); }

}  // namespace freshet::simulation
