// Targets that are not tables: lookups and outside systems.
#include <algorithm>

#include "base/text.h"
#include "codec/bytes/checksum.h"
#include "config/options/options.h"

namespace freshet::config {
namespace {

constexpr std::chrono::days kDeliveredRowsStay{7};

// The first release accepts this key of a file target beside any target, where it does nothing.
constexpr std::string_view kAcceptedAnywhere = "escape_formulas";

bool has_option(const Shape& shape, const std::string& name) {
  return std::ranges::contains(shape.options, name, &Option::name);
}

// The keys of all outside targets, each once: those that choose a target, then `connection`, then the rest.
std::vector<Option> options_of_all(const std::vector<TargetKind>& kinds) {
  Shape all;
  for (const TargetKind& kind : kinds) {
    all.options.push_back(*std::ranges::find(kind.reader.shape.options, kind.name, &Option::name));
    all.options.back().required = false;
  }
  all.options.push_back({"connection", words("name").shape,
                         "Of the outside target. It can be left out when there is only one of its type."});
  for (const TargetKind& kind : kinds) {
    for (Option option : kind.reader.shape.options) {
      option.required = false;
      if (!has_option(all, option.name)) all.options.push_back(std::move(option));
    }
  }
  return all.options;
}

// Refuses the keys of other outside targets than `own`, which is null for a table or a lookup.
Result<void> refuse_foreign_keys(const Node& to, const std::vector<TargetKind>& kinds, const TargetKind* own) {
  for (const Node& given : to.items) {
    const std::string& name = given.key.text;
    const auto has_it = [&](const TargetKind& kind) { return has_option(kind.reader.shape, name); };
    const bool is_foreign = std::ranges::any_of(kinds, has_it) && (own == nullptr || !has_it(*own));
    if ((is_foreign && name != kAcceptedAnywhere) || (name == "key" && to.find("lookup") != nullptr))
      return invalid_at(given.key.place, "`{}` does not go with this kind of target", name);
  }
  return {};
}

Result<OutsideTarget> read_outside_target(const TargetKind& kind, Node to) {
  to.place = to.find(kind.name)->place;
  std::erase_if(to.items, [&](const Node& item) { return !has_option(kind.reader.shape, item.key.text); });
  TRY_ASSIGN(OutsideTarget target, kind.reader.read(to));
  target.connector = kind.name;
  return target;
}

}  // namespace

// A name that had to be changed or cut ends in a checksum, so that different texts still get different tables.
TableName own_table(const std::string& written) {
  std::string name = fold_case(written).substr(0, 100);
  for (char& c : name) c = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' ? c : '_';
  return {std::string(kOwnNamespace), name == written ? name : text("{}_{:08x}", name, codec::checksum(written))};
}

std::vector<TargetKind> target_kinds(const Context& context) {
  std::vector<TargetKind> kinds;
  for (const TargetOptions* declared : connector_options().targets)
    kinds.push_back({std::string(declared->name()), declared->options(context)});
  return kinds;
}

std::vector<Key<Target>> outside_keys(const Context& context) {
  using T = Target;
  auto lookup = object<T>(
      "Lookup",
      {key<T>(
           "key", column_names(), [](T& own, std::vector<std::string> names) { own.merging.key = std::move(names); },
           "The aggregate's groups, in the order in which keys are given.")
           .required()});
  std::vector<Key<T>> keys{
      key<T>(
          "lookup", std::move(lookup), [](T& into, const T& own) { into.merging.key = own.merging.key; },
          "Keeps the aggregate for joins, `freshet lookup` and the API."),
  };
  // Only the chosen connector reads these, in settle_outside.
  for (Option& option : options_of_all(target_kinds(context))) keys.push_back(read_elsewhere<T>(std::move(option)));
  keys.push_back(key<T>(
      "mode", one_of({"upsert", "append", "history"}), [](T&, std::size_t) {},
      "An aggregate keeps one row for each group (`upsert`, the default), or adds one for each group and slice "
      "(`append`). With a `key`, `history` keeps a row for each version."));
  return keys;
}

Result<void> settle_outside(const std::vector<TargetKind>& kinds, const Node& to, const std::string& flow,
                            Target& target) {
  const Node* kind = to.find("lookup");
  const TargetKind* outside = nullptr;
  std::vector<std::string> names{"lookup"};
  for (const TargetKind& each : kinds) {
    names.push_back(each.name);
    const Node* given = to.find(each.name);
    if (given == nullptr) continue;
    if (kind != nullptr)
      return invalid_at(given->key.place,
                        "a flow has one target; for a second, add a flow that reads this one's table");
    kind = given;
    outside = &each;
  }
  TRY(refuse_foreign_keys(to, kinds, outside));
  if (outside != nullptr) {
    TRY_ASSIGN(target.outside, read_outside_target(*outside, to));
  }
  if (const Node* table = to.find("table")) {
    return target.table.space != kOwnNamespace || kind == nullptr
               ? Result<void>()
               : invalid_at(table->place, "the namespace {} is Freshet's own", kOwnNamespace);
  }
  if (kind == nullptr)
    return invalid_at(to.key.place, "the key 'table' is missing; other targets are `{}` and `{}`",
                      join(std::span(names).first(names.size() - 1), "`, `"), names.back());
  // The table of an outside target is named after the target, so that renaming the flow does not deliver everything
  // again.
  target.table = own_table(outside != nullptr ? text("{}_{}", kind->key.text, kind->text) : flow);
  return {};
}

void limit_own_table(Flow& flow) {
  if (flow.target && flow.table.space == kOwnNamespace && flow.merging.rule == Merging::Rule::append && !flow.retention)
    flow.retention = {std::string(kTimeColumn), kDeliveredRowsStay};
}

}  // namespace freshet::config
