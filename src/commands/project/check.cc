// `freshet check`.
#include <algorithm>

#include "base/log.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "commands/project/effects.h"
#include "commands/project/rights.h"
#include "commands/workspace/flow_check.h"
#include "commands/workspace/workspace.h"
#include "connectors/connection.h"
#include "connectors/source.h"
#include "lake/flow_table.h"
#include "model/definition/location.h"
#include "project/connections.h"
#include "server/findings.h"
#include "table/directory.h"

namespace freshet::commands {
namespace {

struct Findings {
  std::vector<Error> errors;
  std::vector<Error> warnings;
  Exit exit = Exit::done;

  // Records a failure, and returns whether `result` is a success.
  template <class T>
  bool note(const Result<T>& result, Exit if_failed) {
    if (!result) {
      errors.push_back(result.error());
      exit = std::max(exit, if_failed);
    }
    return result.has_value();
  }

  // Checks the flow's steps as they are before its first record.
  void note_steps(const Flow& flow) {
    const auto found = check_flow(flow, ingest_job_of(flow), {});
    if (note(found, Exit::usage)) warnings.append_range(*found);
  }
};

// Returns the number of the source's partitions, or 0 if it has none.
Result<int> reach_source(const Workspace& workspace, const Flow& flow, std::vector<Error>& warnings) {
  TRY_ASSIGN(const lake::FlowTable table, lake::load_flow_table(workspace.lake, flow.table));
  const auto source = connectors::make_source(workspace.lake, flow);
  const auto looked = source->look(table.checkpoint.position, table.side_folder, {});
  // The next sync mends these by itself.
  if (!looked && (looked.error().code == connectors::kRebuildCode || looked.error().code == connectors::kTakenBackCode))
    return 0;
  TRY(looked);
  TRY(try_source_rights(workspace.lake, flow, warnings));
  if (flow.family && flow.source.abilities.is_database) {
    for (const Error& notice : source->notices())
      warnings.push_back({.message = text("flow '{}': {}", flow.name, notice.message)});
  }
  return source->pending(0).value_or(Pending{}).partitions;
}

struct Known : KnownOfFlow {
  int partitions = 0;
};

Result<Known> load_known(const lake::Lake& lake, const Flow& flow) {
  TRY_ASSIGN(const lake::FlowTable table, lake::load_flow_table(lake, flow.table));
  TRY_ASSIGN(KnownOfFlow known, known_of(lake, flow, table));
  return Known{std::move(known), connectors::summarize(table.checkpoint.position).partitions};
}

// A table that cannot be read is left out here, because another finding has said why.
void warn_of_effects(const Workspace& workspace, Findings& findings) {
  for (const FlowEffect& each : effects_on(workspace.lake, workspace.project, {})) {
    if (each.effect >= Effect::rewrite && !each.is_unreadable)
      findings.warnings.push_back({.message = text("flow '{}': {}", each.flow, each.reason)});
  }
}

Result<bool> reach_lake(const Workspace& workspace) {
  return project::try_connection({.is_lake_default = true}, workspace.project, workspace.lake);
}

// A PostgreSQL that is only a source or a target may hold someone else's catalog, which its user cannot read.
bool serves_as_catalog(const Project& project, const std::string& name) {
  const Connection& connection = project.connections.at(name);
  const auto publishes_there = [&](const Flow& flow) { return std::ranges::contains(flow.publish_to, name); };
  return !std::holds_alternative<PostgresConnection>(connection) || connection == project.lake.catalog ||
         std::ranges::any_of(project.flows, publishes_there) ||
         std::ranges::any_of(project.sample_members, publishes_there);
}

// Without its secrets, a project reaches nothing, not even its lake.
Findings examine_alone(const config::ProjectFile& file) {
  Findings findings;
  for (const auto& [name, connection] : file.project.connections) {
    if (!file.unknown_connections.contains(name))
      findings.note(within(text("connection '{}'", name), connectors::check_connection(connection, /*reach=*/false)),
                    Exit::usage);
  }
  for (const Flow& flow : file.project.flows) findings.note_steps(flow);
  for (const Flow& flow : file.project.sample_members) findings.note_steps(flow);
  return findings;
}

Findings examine(const Workspace& workspace, bool connect) {
  Findings findings;
  for (const Flow& flow : workspace.project.sample_members) findings.note_steps(flow);
  std::vector<Connection> failed;
  for (const auto& [name, connection] : workspace.project.connections) {
    const auto checked = within(text("connection '{}'", name), connectors::check_connection(connection, connect));
    if (!findings.note(checked, !checked && checked.error().fault == Fault::invalid ? Exit::usage : Exit::failed))
      failed.push_back(connection);
  }
  bool catalog_answers = true;
  for (const auto& [name, directory] : workspace.lake.directories) {
    if (!connect || !serves_as_catalog(workspace.project, name) ||
        findings.note(within(text("connection '{}'", name), directory->find({"freshet", "check"})), Exit::failed))
      continue;
    catalog_answers &= workspace.project.connections.at(name) != workspace.project.lake.catalog;
  }
  const bool is_far = is_remote(workspace.lake.path) || is_catalog(workspace.project.lake.catalog);
  const bool reads_lake =
      !is_far || (connect && findings.note(within("the lake", reach_lake(workspace)), Exit::failed) && catalog_answers);
  if (connect && reads_lake)
    findings.note(within("the lake", try_lake_rights(workspace.project, workspace.lake)), Exit::failed);
  for (const Flow& flow : workspace.project.flows) {
    const auto found = reads_lake ? load_known(workspace.lake, flow) : Known{{ingest_job_of(flow)}};
    Known known = found.value_or(Known{{ingest_job_of(flow)}});
    const std::string name = text("flow '{}'", flow.name);
    findings.note(within(name, found), Exit::failed);
    const auto warnings = check_flow(flow, known.job, known.schemas);
    // A mistake in a family's definition has been reported for its sample member, and is not repeated for each one.
    const auto is_said = [&](const Error& said) {
      return !flow.member_of.empty() && said.place.line == warnings.error().place.line;
    };
    if (warnings || std::ranges::none_of(findings.errors, is_said)) findings.note(warnings, Exit::usage);
    for (const Error& warning : warnings.value_or(std::vector<Error>{})) {
      if (flow.member_of.empty() || warning.place.line > 0) findings.warnings.push_back(warning);
    }
    if (connect && reads_lake && found && !std::ranges::contains(failed, flow.source.connection)) {
      const auto partitions = within(name, reach_source(workspace, flow, findings.warnings));
      if (findings.note(partitions, Exit::failed)) known.partitions = *partitions;
    }
    if (connect && flow.target && !std::ranges::contains(failed, flow.target->connection))
      findings.note(within(name, try_target_rights(flow)), Exit::failed);
    findings.warnings.append_range(check_shards(workspace.project, flow, known.partitions));
  }
  if (reads_lake && findings.errors.empty()) warn_of_effects(workspace, findings);
  return findings;
}

constexpr FlagParameter kConnect{{.name = "connect",
                                  .spelling = "--connect",
                                  .help = "Also try every connection and source, and the rights they need"}};

constexpr FlagParameter kNoSecrets{{.name = "no_secrets",
                                    .spelling = "--no-secrets",
                                    .help = "Pass over variables and secret files that are not there"}};

Ending print_findings(const config::ProjectFile& file, const Findings& findings, bool as_json) {
  if (as_json) {
    print_line(server::findings_json(findings.errors, findings.warnings).text());
    return findings.exit;
  }
  for (const Error& warning : findings.warnings) log_warning(file.render(warning));
  for (const Error& error : findings.errors) log_error(file.render(error));
  const auto count = std::ranges::count(file.project.flows, "", &Flow::member_of);
  if (findings.errors.empty()) print_line(text("ok: {} flow{}", count, count == 1 ? "" : "s"));
  return findings.exit;
}

Ending run_check(const Invocation& invocation) {
  using IfMissing = config::Variables::IfMissing;
  const Arguments& arguments = invocation.arguments;
  const ProjectAccess& access = invocation.access;
  if (arguments[kNoSecrets] && arguments[kConnect])
    return report({Fault::invalid, "--connect needs the secrets; leave out --no-secrets"}, Exit::usage);
  const IfMissing if_missing = arguments[kNoSecrets] ? IfMissing::pass_over : IfMissing::fail;
  if (arguments[kJson]) {
    const auto file = texts_of(access).and_then([&](const config::ProjectTexts& texts) {
      return config::load_project(access.folder, texts, {.if_missing = if_missing});
    });
    if (!file) return print_findings({}, {.errors = {file.error()}, .exit = Exit::usage}, /*as_json=*/true);
  }
  if (arguments[kNoSecrets]) {
    const auto file = load_for_command(access, Needs::flows, if_missing);
    return file ? print_findings(*file, examine_alone(*file), arguments[kJson]) : report(file.error(), Exit::usage);
  }
  return in_workspace(access, Needs::flows, [&](Workspace& workspace) -> Result<Ending> {
    return print_findings(workspace.file, examine(workspace, arguments[kConnect]), arguments[kJson]);
  });
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Validate the configuration and its SQL",
          .example = "check --connect",
          .parameters = {kConnect, kNoSecrets},
          .routes = {{"GET", "/api/v1/check"}},
          .role = Role::admin,  // Its errors quote freshet.yaml.
          .how = Reads{run_check}};
}

}  // namespace freshet::commands
