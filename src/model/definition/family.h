// A family is one definition that stands for many flows, its members: one for each topic, folder, routed value
// or database table.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/definition/steps.h"
#include "model/schema/table_name.h"

namespace freshet {

// The namespace of the tables of lookups, outside targets and families' logs.
constexpr std::string_view kOwnNamespace = "_freshet";

// A database's member is named SCHEMA.TABLE, and each of the two parts has a placeholder.
constexpr std::string_view kSchemaPlaceholder = "{schema}";
constexpr std::string_view kTablePlaceholder = "{table}";

struct KnownMember {
  std::string value;     // Its topic, folder, routed value or SCHEMA.TABLE.
  bool is_late = false;  // It appeared after the family's first look, so it is read from its beginning.

  bool operator==(const KnownMember&) const = default;
};

// By family, each in the order in which they were found.
using KnownMembers = std::map<std::string, std::vector<KnownMember>>;

// How a value gets its flow and its table.
struct MemberRules {
  std::string family;
  std::string placeholder;                            // Such as "{topic}".
  std::string table;                                  // With the placeholder.
  std::vector<Named<std::string>> tables_by_pattern;  // For members that `members` gives another table.
  int max_members = 0;
  // What flows outside the family already use. Quarantines count as tables.
  std::set<std::string> taken_names;
  std::set<std::string> taken_tables;
};

struct MemberName {
  std::string flow;
  TableName table;
};

// Whether a key of `members` means the member of that value.
bool names_member(std::string_view pattern, std::string_view value);
// Replaces the placeholder with the value, in a spelling that a table's name can have.
std::string with_placeholder(std::string written, std::string_view placeholder, std::string_view value);

// Decides which values have a member. Of two that would share a name or a table, the first has it.
class MemberRegister {
 public:
  // `known` values come first, and stay even beyond `max_members`.
  MemberRegister(MemberRules rules, std::span<const std::string> known);

  // The value's place in values(), or why it cannot have a member.
  Result<int> admit(const std::string& value);
  [[nodiscard]] const MemberName& name_at(int place) const { return names_.at(place).value(); }
  // The known ones, and then those that were admitted.
  [[nodiscard]] const std::vector<std::string>& values() const { return values_; }

 private:
  [[nodiscard]] Result<MemberName> free_name_for(const std::string& value) const;
  void add(const std::string& value, Result<MemberName> name);

  MemberRules rules_;
  std::vector<std::string> values_;
  std::vector<Result<MemberName>> names_;
  std::map<std::string, int> places_;
};

// What the family's own flow has. That flow lists the source's topics or folders, or else fills the family's log.
struct Family {
  MemberRules rules;
  std::optional<Located> route;
  std::vector<std::string> values;    // The topics, folders, routed values or tables found so far.
  std::vector<std::string> members;   // The names of their flows.
  std::vector<std::string> refusals;  // Why some of those values have no member.
  bool has_log = false;
  // The members' steps. A member has those of the last pattern that names it.
  std::vector<Named<std::vector<Step>>> steps_by_pattern;
};

}  // namespace freshet
