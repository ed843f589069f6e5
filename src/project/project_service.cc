#include "project/project_service.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "connectors/source.h"
#include "model/definition/graph.h"
#include "project/members.h"

namespace freshet::project {
namespace {

using namespace std::chrono_literals;

void add_with_upstream(const monitor::Facts& facts, const std::string& flow, std::set<std::string>& names) {
  if (!facts.flows.contains(flow) || !names.insert(flow).second) return;
  for (const std::string& input : facts.flows.at(flow).flow->upstream()) add_with_upstream(facts, input, names);
}

// The families of the members that are still copying, and all that is downstream of those.
std::set<std::string> flows_around_copies(const Project& project, const coordinator::Coordinator& coordinator) {
  std::set<std::string> names;
  for (const Flow& flow : project.flows) {
    if (!flow.member_of.empty() && coordinator.is_copying(flow.name)) names.insert(flow.member_of);
  }
  if (names.empty()) return names;
  for (const Flow* flow : upstream_first(project.flows)) {
    if (std::ranges::any_of(flow->upstream(), [&](const std::string& input) { return names.contains(input); }))
      names.insert(flow->name);
  }
  return names;
}

// How long a caller waits for answers. A server still takes in those that come later. The longest wait is a little over
// kLongestAnswer, so that a service which has not answered by then is shown as silent.
Duration patience_for(Freshness freshness) {
  return freshness == Freshness::now ? monitor::kLongestAnswer + 250ms : freshness == Freshness::recent ? 1s : 0s;
}

monitor::ConnectionHealth::Part part_of(const NamedConnection& named, const Project& project) {
  using enum monitor::ConnectionHealth::Part;
  if (named.is_lake_default) return lake_store;
  return is_catalog(named.connection) && named.connection == project.lake.catalog ? catalog : other;
}

}  // namespace

ProjectService::ProjectService(const config::ProjectFile& file, const lake::Lake& lake,
                               const control::ControlDatabase& control)
    : control_(control),
      definition_(std::make_shared<Definition>(file, lake)),
      journal_(control),
      history_(journal_),
      measurements_(control) {
  history_.meet(file.project.flows, now());
}

ProjectService::~ProjectService() { retire(); }

void ProjectService::coordinate(const std::stop_token& stop, Check check) {
  check_ = std::move(check);
  const Project& project = definition_->project;
  history_.samples().recover();
  history_.follow_renames(project.flows);
  history_.meet(project.flows, now());
  clusters_ = cluster::make_clusters(project.clusters, project.lake);
  coordinator_ =
      std::make_unique<coordinator::Coordinator>(project, definition_->lake, *clusters_, control_, *this, stop);
}

void ProjectService::retire() {
  coordinator_.reset();
  collect_cluster_events();
  clusters_.reset();
  history_.samples().close_all();
  journal_.flush();
}

std::shared_ptr<const Definition> ProjectService::definition() const {
  const std::scoped_lock lock(mutex_);
  return definition_;
}

void ProjectService::sync_finished(const SyncRecord& sync) {
  const auto current = definition();
  if (const Flow* flow = current->find(sync.flow)) history_.add(*flow, sync);
}

void ProjectService::collect_cluster_events() {
  if (!clusters_) return;
  for (const ClusterEvent& event : clusters_->take_events()) history_.add(event);
}

monitor::Facts ProjectService::facts_under(const std::shared_ptr<const Definition>& definition) {
  const Project& project = definition->project;
  monitor::Facts facts{definition->lake.clock.now(), coordinator_ != nullptr, {definition, &project}};
  using HealthByFlow = std::map<std::string, control::FlowHealth>;
  HealthByFlow stored = coordinator_ ? HealthByFlow{} : control_.health_of_all().value_or(HealthByFlow{});
  for (const Flow& flow : project.flows) {
    coordinator::FlowActivity activity = coordinator_
                                             ? coordinator_->activity(flow.name).value_or(coordinator::FlowActivity{})
                                             : coordinator::FlowActivity{stored[flow.name]};
    monitor::FlowFacts& each = facts.flows[flow.name] = {.flow = &flow,
                                                         .health = std::move(activity.health),
                                                         .open_sync = std::move(activity.open_sync),
                                                         .next_trigger = activity.next_trigger,
                                                         .command = std::move(activity.command),
                                                         .past = history_.past(flow.name),
                                                         .measure = measurements_.measure_of(flow, facts.now),
                                                         .connections = definition->used.at(flow.name)};
    each.status = monitor::status_of(each, facts.now);
    monitor::bring_up_to_date(each, facts.now);
  }
  for (const auto& [name, flow] : facts.flows) {
    for (const std::string& input : flow.flow->upstream()) {
      if (input == flow.flow->member_of) continue;
      std::vector<std::string>& readers = facts.flows.at(input).readers;
      if (readers.empty() || readers.back() != name) readers.push_back(name);
    }
  }
  monitor::pass_delays_on(facts);
  for (const NamedConnection& named : definition->connections) {
    facts.connections[named.name] = measurements_.health_of(named, facts.now);
    facts.connections[named.name].part = part_of(named, project);
  }
  collect_cluster_events();
  auto loads = clusters_ ? clusters_->loads() : std::map<std::string, ClusterLoad>{};
  for (const auto& [name, cluster] : project.clusters) {
    facts.clusters[name] = history_.crashes(name);
    facts.clusters[name].load = std::move(loads[name]);
  }
  return facts;
}

monitor::Facts ProjectService::known_facts() { return facts_under(definition()); }

monitor::Facts ProjectService::facts(Freshness freshness, const std::string& flow) {
  const auto current = definition();
  monitor::Facts facts = facts_under(current);
  std::set<std::string> only;
  add_with_upstream(facts, flow, only);
  const Flow* asked_for = current->find(flow);
  if (asked_for != nullptr && asked_for->family &&
      (!facts.is_served || asked_for->family->members.size() <= kMostFlowsAskedTogether))
    only.insert_range(asked_for->family->members);
  // The answer to a question that is already open would be too old. Let it end, so that the question is asked anew.
  if (freshness == Freshness::now) measurements_.await_all(200ms);
  const Measurements::Questions asked = measurements_.ask_flows(current, facts, freshness, only);
  if (freshness == Freshness::background) measurements_.ask_connections(current, facts, freshness);
  if (freshness == Freshness::background || asked.empty()) return facts;
  const bool is_answered = measurements_.await(asked, patience_for(freshness));
  if (!is_answered && !coordinator_ && freshness == Freshness::now) await_without_server(asked);
  return facts_under(current);
}

void ProjectService::await_without_server(const Measurements::Questions& asked) {
  try_connections(Freshness::now);
  const auto is_silent = [](const auto& entry) { return entry.second.is_silent; };
  if (std::ranges::none_of(known_facts().connections, is_silent)) measurements_.await(asked, 2min);
}

void ProjectService::try_connections(Freshness freshness) {
  const auto current = definition();
  // Without a server no later answer is seen, and a broker takes 8 seconds to say why it refuses.
  const Duration patience = !coordinator_ && freshness == Freshness::now ? 10s : patience_for(freshness);
  measurements_.await(measurements_.ask_connections(current, facts_under(current), freshness), patience);
}

Result<std::string> ProjectService::find_flow(const std::string& name_or_id) {
  const auto current = definition();
  if (current->find(name_or_id) != nullptr) return name_or_id;
  for (const auto& [name, flow] : facts(Freshness::recent).flows) {
    if (!name_or_id.empty() && flow.measure.id == name_or_id) return name;
  }
  return std::unexpected(config::find_flow(current->project, name_or_id).error());
}

Result<Differences> ProjectService::apply(bool dry_run) {
  const std::scoped_lock one_at_a_time(applying_);
  const auto before = definition();
  const std::string& folder = before->project.folder;
  TRY_ASSIGN(const config::ProjectTexts texts, config::read_texts(folder, before->project.file));
  auto file = load_with_members(folder, texts);
  if (!file) return invalid("{}", texts.render(file.error()));
  if (!file->exists()) return invalid("there is no {} in {}", texts.main, folder);
  if (const auto checked = check_(file->project); !checked) return invalid("{}", file->render(checked.error()));
  TRY_ASSIGN(Differences changes, changes_between(before->project, file->project));
  for (const std::string& name : changes.removed) {
    if (const std::string warning = connectors::warn_of_stopping(before->lake, *before->find(name)); !warning.empty())
      changes.warnings.push_back(text("{}: {}", name, warning));
  }
  if (dry_run) return changes;
  for (const std::string& warning : changes.warnings) log_warning(warning);

  put_in_force(*std::move(file));
  log_info(text("applied {}: {} added, {} changed, {} removed", texts.main, counted(std::ssize(changes.added), "flow"),
                changes.changed.size(), changes.removed.size()));
  return changes;
}

void ProjectService::record(const monitor::Operation& operation) {
  if (is_server()) log_info(describe(operation));
  measurements_.distrust(operation.subject);
  monitor::record(journal_, now(), operation);
}

void ProjectService::put_in_force(config::ProjectFile file) {
  const auto after = std::make_shared<const Definition>(std::move(file), definition()->lake);
  history_.follow_renames(after->project.flows);
  history_.meet(after->project.flows, now());
  clusters_->apply(after->project.clusters);
  {
    const std::scoped_lock lock(mutex_);
    definition_ = after;
  }
  coordinator_->apply(after->project, after->lake);
}

void ProjectService::members_found(const std::string& family, const std::vector<std::string>& values) {
  const std::scoped_lock lock(mutex_);
  found_[family] = values;
}

Result<void> ProjectService::refresh() {
  const std::scoped_lock one_at_a_time(applying_);
  std::unique_lock lock(mutex_);
  const auto before = definition_;
  const auto found = found_;
  lock.unlock();
  KnownMembers members = before->file.members;
  for (const auto& [family, values] : found) {
    std::vector<KnownMember> own = members_after(members, family, values);
    // They are stored before they run, so that a member which came late is still known as late after a crash.
    if (!members.contains(family) || members.at(family) != own) TRY(control_.set_members(family, own));
    members[family] = std::move(own);
  }
  const bool has_rotated = config::has_rotated(before->file.secret_files);
  if (has_rotated || members != before->file.members) {
    TRY_ASSIGN(config::ProjectFile file, config::load_project(before->project.folder, before->file.texts, {members}));
    if (has_rotated) log_info("a secret file has changed");
    const auto changes = changes_between(before->project, file.project);
    if (!changes && is_server()) {
      start_again_(std::move(file));
      return {};
    }
    TRY(changes);
    put_in_force(std::move(file));
    if (is_server() && !changes->added.empty()) log_info("new members: " + excerpt(join(changes->added, ", "), 1000));
    for (const std::string& name : changes->removed)
      log_warning(name + " has ended, as its source is gone; its table stays");
  }
  lock.lock();
  std::erase_if(
      found_, [&](const auto& entry) { return found.contains(entry.first) && found.at(entry.first) == entry.second; });
  return {};
}

// Families list their topics and folders first, so that those members share one stream time with the other flows.
std::map<std::string, coordinator::Outcome> ProjectService::run_once(
    const std::function<coordinator::OnProgress(const std::string&)>& progress_of) {
  std::map<std::string, coordinator::Outcome> outcomes;
  for (bool only_lists = true;; only_lists = false) {
    const auto current = definition();
    std::set<std::string> due;
    for (const Flow& flow : current->project.flows) {
      if (!outcomes.contains(flow.name) && (!only_lists || flow.lists_members())) due.insert(flow.name);
    }
    if (due.empty() && !only_lists) break;
    outcomes.merge(coordinator_->run_once(due, progress_of));
    const auto refreshed = refresh();
    for (const std::string& name : due) {
      if (!refreshed && current->find(name)->family) outcomes.at(name).error = refreshed.error();
    }
  }
  // A copy becomes exact, and its readers go on, only once the family has read the database's log past its end.
  const auto current = definition();
  for (auto& [name, later] :
       coordinator_->run_once(flows_around_copies(current->project, *coordinator_), progress_of)) {
    coordinator::Outcome& outcome = outcomes.at(name);
    outcome.error = later.error;
    outcome.report.counts += later.report.counts;
    outcome.report.commits += later.report.commits;
    outcome.report.warnings.merge(later.report.warnings);
    if (later.report.done != outcome.report.done) outcome.report.done.append_range(later.report.done);
  }
  return outcomes;
}

Result<CommandResult> ProjectService::run_command(const std::string& command, std::vector<Json::Member> options,
                                                  const std::optional<config::ProjectTexts>& draft) {
  journal_.flush();
  const auto current = definition();
  const config::ProjectTexts& texts = draft ? *draft : current->file.texts;
  if (!std::ranges::contains(options, "json", &Json::Member::name)) options.push_back({"json", true});
  return run_own_command(Json::object({{"command", command},
                                       {"folder", current->project.folder},
                                       {"file", texts.main},
                                       {"texts", Json::object_of(texts.by_name)},
                                       {"options", Json::object(options)}})
                             .text());
}

}  // namespace freshet::project
