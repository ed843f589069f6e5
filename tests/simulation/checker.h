// Holds the lake to Freshet's promises after every change, and tells the world of the first that is broken.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "iceberg_reader.h"
#include "lake/flow_table.h"
#include "model.h"
#include "model/definition/project.h"

namespace freshet::simulation {

class Checker {
 public:
  // `project` is that of the scenario's freshet.yaml.
  Checker(World& world, const Scenario& scenario, const Project& project);

  void pointer_moved(const std::string& table);
  void object_changed(const std::string& path, bool by_outsider);
  void target_changed();

  [[nodiscard]] bool may_need_a_reset(const std::string& flow) const;
  // What is not yet in every table, quarantine, mirror and target. Empty once all is.
  std::string backlog();
  void audit();

 private:
  // What has been seen of one flow.
  struct Seen {
    const Flow& flow;
    FlowModel& model;
    lake::FlowTable table;
    bool has_checkpoint = true;  // False also if the checkpoint does not fit the table's rows.
    iceberg::TableMetadata quarantine;
    std::set<std::string> named;                // The files that the two tables need.
    std::map<std::int64_t, Content> snapshots;  // Every snapshot that the table has had.
    std::set<Content::value_type> committed;    // The rows of all those snapshots.
    std::set<std::string> gone_side_files;
    std::set<std::string> in_delta;
    std::set<std::string> stale_files;  // The stems of the data files and Hudi instants that a stale writer has added.

    // After a rollback, the quarantine keeps the records of the undone commits until the next sync.
    [[nodiscard]] bool defines_quarantine() const;
  };

  void take_table(Seen& seen);
  // The quarantine's files, as they are once it has followed the main table's last commit.
  std::multiset<std::string> quarantine_files(const Seen& seen);
  void check_files(Seen& seen);
  void check_quarantine(const Seen& seen);
  void check_target(const Seen& seen);
  // Both return whether the mirror shows the current snapshot.
  bool check_delta(Seen& seen);
  bool check_hudi(Seen& seen);

  void expect_file(const std::string& holder, const std::string& path);

  World& world_;
  SimulatedLake own_;
  IcebergReader reader_{*own_.store};
  std::deque<FlowModel> models_;
  std::vector<Seen> flows_;
  std::set<std::string> taken_by_outsider_;
};

}  // namespace freshet::simulation
