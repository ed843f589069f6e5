#include "server/write_command.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "config/project_file.h"
#include "flow/registration.h"
#include "flow/reset.h"
#include "flow/savepoints.h"

namespace freshet {
namespace {

using Json = nlohmann::ordered_json;

}  // namespace

namespace {

Coordinator::Action action_of(const WriteCommand& command, const Syncer::OnProgress& on_progress) {
  using Verb = WriteCommand::Verb;
  return [&](Syncer& syncer, const std::stop_token& stop, SyncReport& report) {
    const Lake& lake = syncer.lake();
    const Flow& flow = syncer.flow();
    switch (command.verb) {
      case Verb::compact: return syncer.maintain(Maintainer::compact, stop, report);
      case Verb::clean: return syncer.maintain(Maintainer::clean, stop, report);
      case Verb::savepoint: return make_savepoint(lake, flow.table, command.name, report);
      case Verb::drop_savepoint: return drop_savepoint(lake, flow.table, command.name, report);
      case Verb::restore:
        if (flow.target)
          return Result<void>(invalid("its rows have gone to an outside target, which cannot be taken back"));
        return restore_table(lake, flow.table, command.name, report);
      case Verb::register_table: return register_table(lake, flow.table, command.source, report);
      default: return reset_flow(syncer, command.force, stop, on_progress, report);
    }
  };
}

}  // namespace

Outcome execute(const WriteCommand& command, const Project& project, Coordinator& coordinator,
                const Syncer::OnProgress& on_progress) {
  if (command.verb == WriteCommand::Verb::ingest) {
    const auto flow = config::ad_hoc_flow(project, command.source, command.table);
    return flow ? coordinator.ingest(*flow, on_progress) : Outcome{.error = flow.error()};
  }
  if (command.verb >= WriteCommand::Verb::compact) {
    const auto flow = flow_of_table(project, command.table);
    return flow ? coordinator.act(*flow, action_of(command, on_progress)) : Outcome{.error = flow.error()};
  }
  const auto flow = find_flow(project, command.flow);
  if (!flow) return {.error = flow.error()};
  if (command.verb == WriteCommand::Verb::reset) return coordinator.act(**flow, action_of(command, on_progress));
  if (command.verb == WriteCommand::Verb::sync) return coordinator.sync(command.flow, on_progress);
  return coordinator.retry_quarantine(command.flow);
}

Result<Flow> flow_of_table(const Project& project, const std::string& table) {
  TRY_ASSIGN(const TableName name, TableName::parse(table));
  for (const Flow& flow : project.flows) {
    if (flow.table == name) return flow;
    if (flow.table.quarantine() == name) return invalid("a quarantine goes with its table; name {}", flow.table.full());
  }
  return config::ad_hoc_flow(project, project.folder, table);
}

Result<const Flow*> find_flow(const Project& project, const std::string& name) {
  std::vector<std::string> names;
  for (const Flow& flow : project.flows) {
    if (flow.name == name) return &flow;
    names.push_back(flow.name);
  }
  const std::string hint = suggestion(name, names);
  return invalid("there is no flow '{}'; {}", excerpt(name),
                 !hint.empty()   ? hint
                 : names.empty() ? "the project has none"
                                 : "the flows are " + join(names, ", "));
}

std::string to_json(const Outcome& outcome) {
  const Counts& counts = outcome.report.counts;
  return Json{{"ok", !outcome.error},
              {"error", outcome.error ? Json(describe(*outcome.error)) : Json()},
              {"commits", outcome.report.commits},
              {"read", counts.read},
              {"written", counts.written},
              {"quarantined", counts.quarantined},
              {"filtered", counts.filtered},
              {"skipped", counts.skipped},
              {"rows", counts.rows},
              {"removed", counts.removed},
              {"stale", counts.stale},
              {"done", outcome.report.done},
              {"savepoint", outcome.report.savepoint.empty() ? Json() : Json(outcome.report.savepoint)},
              {"failed_checks", counts.failed_checks},
              {"warnings", outcome.report.warnings}}
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

Result<Outcome> outcome_from_json(std::string_view json) try {
  const Json body = Json::parse(json);
  Outcome outcome;
  if (!body.at("error").is_null()) outcome.error = Error{Fault::invalid, body.at("error").get<std::string>()};
  const auto number = [&](const char* key) { return body.at(key).get<std::int64_t>(); };
  outcome.report.counts = {number("read"),     number("written"), number("quarantined"),
                           number("filtered"), number("skipped"), number("rows")};
  body.at("commits").get_to(outcome.report.commits);
  outcome.report.counts.removed = number("removed");
  outcome.report.counts.stale = number("stale");
  body.at("done").get_to(outcome.report.done);
  if (body.at("savepoint").is_string()) body.at("savepoint").get_to(outcome.report.savepoint);
  body.at("warnings").get_to(outcome.report.warnings);
  body.at("failed_checks").get_to(outcome.report.counts.failed_checks);
  return outcome;
} catch (const Json::exception&) {
  return invalid("the answer is not Freshet's: {}", excerpt(json));
}

}  // namespace freshet
