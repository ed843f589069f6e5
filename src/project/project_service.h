#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "coordinator/coordinator.h"
#include "monitor/history/history.h"
#include "monitor/history/operations.h"
#include "project/lookups.h"
#include "project/measurements.h"
#include "project/own_command.h"

namespace freshet::project {

// A project as the API sees it: its definition, its history, and its coordinator if this process has one.
// Safe to share between threads.
class ProjectService final : public Observer {
 public:
  // Refuses flows whose SQL does not bind.
  using Check = std::function<Result<void>(const Project&)>;
  using StartAgain = std::function<void(config::ProjectFile)>;

  ProjectService(const config::ProjectFile& file, const lake::Lake& lake, const control::ControlDatabase& control);
  ~ProjectService() override;

  // Makes this process the coordinator, before any other thread uses it. Its owner holds the project's lock.
  void coordinate(const std::stop_token& stop, Check check);
  // For a server, before it takes requests. The function is called when a rotated secret is one that only a new
  // coordinator can take, such as the lake's.
  void set_start_again(StartAgain start_again) { start_again_ = std::move(start_again); }
  // Ends the syncs and the workers, once nothing else uses this.
  void retire();

  [[nodiscard]] std::shared_ptr<const Definition> definition() const;
  coordinator::Coordinator& coordinator() { return *coordinator_; }
  [[nodiscard]] Time now() const { return definition()->lake.clock.now(); }
  monitor::Journal& journal() { return journal_; }
  monitor::History& history() { return history_; }
  Lookups& lookups() { return lookups_; }

  // Measures the flows as far as `freshness` needs. With `flow`, only that flow, those upstream of it and a family's
  // members are measured anew.
  monitor::Facts facts(Freshness freshness, const std::string& flow = "");
  // From the answers at hand, without asking any source or connection.
  monitor::Facts known_facts();
  void try_connections(Freshness freshness);
  // Returns whether every question to a source or a connection has been answered.
  bool await_measurements(Duration longest) const { return measurements_.await_all(longest); }
  void collect_cluster_events();

  // Returns the name of the flow that has this name or this id.
  Result<std::string> find_flow(const std::string& name_or_id);
  // Reads freshet.yaml again and puts it in force, or refuses all of it.
  Result<Differences> apply(bool dry_run);
  // Stores the operation in the history. A server logs it too.
  void record(const monitor::Operation& operation);
  // Takes the members that syncs have found, and the secret files that have changed. The YAML stays as it is in force.
  Result<void> refresh();
  // Syncs each flow once, including the members that these syncs find.
  std::map<std::string, coordinator::Outcome> run_once(
      const std::function<coordinator::OnProgress(const std::string&)>& progress_of);
  // A command that reads, in a process of its own, so that it cannot take the coordinator's memory. It sees the
  // definition in force, or else `draft`.
  Result<CommandResult> run_command(const std::string& command, std::vector<Json::Member> options,
                                    const std::optional<config::ProjectTexts>& draft = {});

  void task_finished(const std::string& flow, const TaskRecord& task) override { history_.add(flow, task); }
  Result<void> committed(const std::string& flow) override { return lookups_.committed(definition(), flow); }
  void members_found(const std::string& family, const std::vector<std::string>& values) override;
  void logged(const std::string& flow, Severity severity, const std::string& message) override {
    history_.add_line(flow, now(), severity, message);
  }
  void sync_finished(const SyncRecord& sync) override;

 private:
  [[nodiscard]] bool is_server() const { return static_cast<bool>(start_again_); }
  // The caller must hold applying_.
  void put_in_force(config::ProjectFile file);
  // Waits up to two minutes for the answers, unless a connection turns out to be silent.
  void await_without_server(const Measurements::Questions& asked);
  monitor::Facts facts_under(const std::shared_ptr<const Definition>& definition);

  const control::ControlDatabase& control_;
  Check check_;
  StartAgain start_again_;
  std::mutex applying_;       // Lets one apply() or refresh() run at a time.
  mutable std::mutex mutex_;  // Guards definition_ and found_.
  std::shared_ptr<const Definition> definition_;
  std::map<std::string, std::vector<std::string>> found_;  // By family, until refresh() has taken them.
  monitor::Journal journal_;
  monitor::History history_;
  Measurements measurements_;
  Lookups lookups_;
  std::unique_ptr<cluster::Clusters> clusters_;
  std::unique_ptr<coordinator::Coordinator> coordinator_;
};

}  // namespace freshet::project
