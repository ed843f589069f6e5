#pragma once

#include "commands/arguments.h"
#include "commands/command.h"
#include "coordinator/coordinator.h"
#include "model/definition/project.h"

namespace freshet::commands {

// What a command that Writes works with, in the process that holds the project's lock.
struct Writing {
  const Arguments& arguments;
  const Project& project;
  coordinator::Coordinator& coordinator;
  coordinator::OnProgress on_progress;
  const lake::Lake& lake;

  // These run `action` between two syncs: on the table of the flow in kFlow, or on the table in kTable.
  [[nodiscard]] Result<coordinator::Outcome> act_on_flow(const coordinator::Coordinator::Action& action) const;
  [[nodiscard]] Result<coordinator::Outcome> act_on_table(const coordinator::Coordinator::Action& action) const;
  // The flow that writes the table in kTable. For a table that no flow writes, it is one with the default options.
  [[nodiscard]] Result<Flow> flow_of_table() const;

  [[nodiscard]] bool is_paused(const std::string& flow) const;
  // Syncs the flow that a command has just acted on, as a part of that command's outcome.
  void sync_after(const std::string& flow, coordinator::Outcome& outcome,
                  const coordinator::OnProgress& progress = {}) const;
};

// Adds what was done to another flow, under its name. Its counts are put into words.
void add_outcome_of(const std::string& flow, const coordinator::Outcome& own, coordinator::Outcome& all);

// The first flow that fails gives the outcome its error. Later ones are warnings.
void add_failure_of(const std::string& flow, const Error& error, coordinator::Outcome& all);

// Stops at the first failure, which may be one that the outcome has already. A flow without a table is passed over.
void reset_in_order(coordinator::Coordinator& coordinator, const std::vector<const Flow*>& flows, bool force,
                    coordinator::Outcome& outcome);

// A relative path starts at the working directory, where the shell completed it, or else at the project's folder.
void make_absolute(Arguments& arguments, const TextParameter& path);

// For the commands that bring in what is new in a source.
constexpr Wording kSyncWording{.no_records = "nothing new"};

}  // namespace freshet::commands
