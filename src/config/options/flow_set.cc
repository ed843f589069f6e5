// All flows of a project: those that are declared, and the members of its families.
#include <algorithm>
#include <map>

#include "base/text.h"
#include "config/options/families.h"
#include "config/options/options.h"

namespace freshet::config {
namespace {

class FlowSet {
 public:
  FlowSet(const Reader<Flow>& reader, const KnownMembers& known) : reader_(reader), known_(known) {}

  Result<void> read(const Node& written, Project& project) {
    TRY(expect(written, Node::Form::map));
    for (const Node& node : written.items) TRY(add_declared(node));
    for (FamilyDefinition& family : families_) TRY(add_members(family));
    for (FamilyDefinition& family : families_) note_taken(family.own().family.value().rules);

    for (const Node& node : written.items) {
      const auto family = std::ranges::find(families_, node.key.text, [](auto& each) { return each.own().name; });
      project.flows.push_back(std::move(family != families_.end() ? family->own() : flows_.at(node.key.text)));
      for (const std::string& member : project.flows.back().family.value_or(Family{}).members)
        project.flows.push_back(std::move(flows_.at(member)));
    }
    // Samples are linked too, so that their mistakes show before a family has any member.
    const auto count = std::ssize(project.flows);
    for (const FamilyDefinition& family : families_) project.flows.append_range(family.samples());
    TRY(link_flows(project.flows));
    project.sample_members.assign(project.flows.begin() + count, project.flows.end());
    project.flows.resize(count);
    return {};
  }

 private:
  Result<void> add_declared(const Node& node) {
    if (!is_family(node)) {
      TRY_ASSIGN(Flow flow, reader_.read(node));
      return add(std::move(flow), node.key.place);
    }
    TRY_ASSIGN(FamilyDefinition family, FamilyDefinition::read(node, reader_));
    for (const Flow& sample : family.samples()) named_.insert_range(sample.upstream());
    return add(families_.emplace_back(std::move(family)).own(), node.key.place);
  }

  Result<void> add(Flow flow, const Place& place) {
    for (const TableName& table : {flow.table, flow.table.quarantine()}) {
      if (const auto [other, added] = writers_.emplace(table.full(), flow.name); !added) {
        return invalid_at(place, "the flows '{}' and '{}' both write {}; give each its own table", other->second,
                          flow.name, table.full());
      }
    }
    named_.insert_range(flow.upstream());
    const std::string name = flow.name;
    flows_.emplace(name, std::move(flow));
    return {};
  }

  // Lists only the names and tables that one of the family's members could want, because every routing task is sent
  // the list.
  void note_taken(MemberRules& rules) const {
    const auto is_outside = [&](const std::string& flow) { return flows_.at(flow).member_of != rules.family; };
    const std::string start = fold_case(rules.table.substr(0, rules.table.find('{')));
    const bool may_be_any = !rules.tables_by_pattern.empty() || !start.contains('.');
    for (const auto& [table, flow] : writers_) {
      if (!is_outside(flow)) continue;
      if (flow.starts_with(rules.family + ".")) rules.taken_names.insert(flow);
      if (may_be_any || table.starts_with(start)) rules.taken_tables.insert(table);
    }
  }

  Result<void> add_members(FamilyDefinition& definition) {
    Family& family = definition.own().family.value();
    const std::string& name = definition.own().name;
    std::vector<KnownMember> known = known_.contains(name) ? known_.at(name) : std::vector<KnownMember>{};
    std::erase_if(known, [&](const KnownMember& each) { return !definition.covers(each.value); });
    for (const KnownMember& each : known) family.values.push_back(each.value);
    note_taken(family.rules);
    MemberRegister names(family.rules, family.values);
    for (const KnownMember& each : known) {
      if (const auto added = add_member(definition, names, each); !added)
        family.refusals.push_back(describe(added.error()));
    }
    // A member that another flow reads is there from the start, and waits for its topic, folder or records.
    for (const std::string& wanted : std::set(named_)) {
      if (!wanted.starts_with(name + ".") || flows_.contains(wanted)) continue;
      const KnownMember expected{wanted.substr(name.size() + 1), /*is_late=*/known_.contains(name)};
      if (definition.covers(expected.value)) TRY(add_member(definition, names, expected));
    }
    return {};
  }

  Result<void> add_member(FamilyDefinition& definition, MemberRegister& names, const KnownMember& known) {
    TRY_ASSIGN(const int place, names.admit(known.value));
    TRY_ASSIGN(Flow flow, definition.member(known, names.name_at(place)));
    TRY(add(std::move(flow), {}));
    definition.own().family.value().members.push_back(names.name_at(place).flow);
    return {};
  }

  const Reader<Flow>& reader_;
  const KnownMembers& known_;
  std::vector<FamilyDefinition> families_;
  std::map<std::string, Flow> flows_;
  std::map<std::string, std::string> writers_;  // By table.
  std::set<std::string> named_;                 // The flows that others read or join.
};

}  // namespace

Key<Project> flows_key(const Context& context) {
  const Reader<Flow> reader = flow_reader(context);
  return Key<Project>{{"flows",
                       {.form = Shape::Form::map, .parts = {reader.shape}},
                       "Each moves one source into one table, or as a family into many."},
                      [reader, &context](const Node& node, Project& project) {
                        return at(node.place, FlowSet(reader, context.members).read(node, project));
                      }}
      .required();
}

}  // namespace freshet::config
