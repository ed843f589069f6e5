#include "model/schema/kind_tally.h"

#include <algorithm>
#include <array>
#include <set>

namespace freshet {
namespace {

// Values of other kinds do not decide a column's type while they are fewer than one in this many.
constexpr std::int64_t kOneOddIn = 100;

std::array<std::int64_t, 4> counts_of(const KindTally& tally) {
  return {tally.booleans, tally.numbers, tally.local_times + tally.zoned_times, tally.texts};
}

// The scalar that a field holds, through any lists. A list's elements have the list's path.
template <class F>
F& innermost(F& field) {
  F* inner = &field;
  while (inner->kind == Kind::list) inner = &inner->children.front();
  return *inner;
}

bool settle_column(Field& field, const KindTally& tally) {
  const auto counts = counts_of(tally);
  const std::int64_t total = std::ranges::fold_left(counts, 0, std::plus());
  const auto* most = std::ranges::max_element(counts);
  const std::array kinds{Kind::boolean, Kind::int64, tally.zoned_times > 0 ? Kind::timestamptz : Kind::timestamp,
                         Kind::string};
  const Kind chosen = (total - *most) * kOneOddIn < total ? kinds.at(most - counts.begin()) : Kind::string;
  // A type of the same class, such as a double where a long is chosen, stays.
  KindTally present;
  KindTally wanted;
  ++present.of(field.kind);
  ++wanted.of(chosen);
  if (counts_of(present) == counts_of(wanted)) return false;
  field = {.name = field.name, .kind = chosen, .typing = chosen == Kind::int64 ? Typing::widening : Typing::inferred};
  return true;
}

bool settle_within(Schema& fields, const std::string& parent, const KindTallies& tallies) {
  bool changed = false;
  for (Field& field : fields) {
    const std::string path = child_path(parent, field.name);
    Field& inner = innermost(field);
    if (inner.kind == Kind::structure) {
      changed |= settle_within(inner.children, path, tallies);
    } else if (const auto tally = tallies.find(path); tally != tallies.end() && is_mixed(tally->second)) {
      changed |= settle_column(inner, tally->second);
    }
  }
  return changed;
}

}  // namespace

std::int64_t& KindTally::of(Kind kind) {
  if (kind == Kind::boolean) return booleans;
  if (kind <= Kind::decimal) return numbers;
  if (kind == Kind::timestamptz) return zoned_times;
  return kind < Kind::timestamptz ? local_times : texts;
}

KindTally& KindTally::operator+=(const KindTally& more) {
  booleans += more.booleans;
  numbers += more.numbers;
  local_times += more.local_times;
  zoned_times += more.zoned_times;
  texts += more.texts;
  return *this;
}

KindTallies tallies_for_new_columns(const Schema& schema, const Schema& earlier) {
  const std::set<std::string> known(std::from_range, field_paths(earlier));
  KindTallies tallies;
  for_each_field(schema, [&](const std::string& path, const Field& field) {
    const Field& inner = innermost(field);
    if (inner.kind <= Kind::string && !is_chosen(inner.typing) && !known.contains(path)) tallies[path] = {};
  });
  return tallies;
}

bool is_mixed(const KindTally& tally) { return std::ranges::count(counts_of(tally), 0) < 3; }

bool settle_mixed_columns(Schema& schema, const KindTallies& tallies) { return settle_within(schema, "", tallies); }

}  // namespace freshet
