#include "model/schema/schema_growth.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "base/text.h"

namespace freshet {
namespace {

bool is_time(Kind kind) { return kind == Kind::date || kind == Kind::timestamp || kind == Kind::timestamptz; }

// Replaces a guessed type with the narrowest one that holds the text of both fields.
void overturn(Field& known, const Field& seen) {
  const auto takes_fractions = [](const Field& field) {
    return field.kind == Kind::float64 || field.typing == Typing::widening;
  };
  const bool related = (is_time(known.kind) && is_time(seen.kind)) || (takes_fractions(known) && takes_fractions(seen));
  known.kind = related ? std::max(known.kind, seen.kind) : Kind::string;
  known.typing = Typing::inferred;
}

bool grow_field(Field& known, const Field& seen) {
  if (known.typing == Typing::hinted) return known.kind == seen.kind;
  if (known.tentative && seen.tentative && known.kind != seen.kind) {
    overturn(known, seen);
    return true;
  }
  if (known.typing == Typing::promotable && is_promotion(known, seen)) {
    std::tie(known.kind, known.precision, known.scale) = std::tie(seen.kind, seen.precision, seen.scale);
    return true;
  }
  if (known.typing == Typing::widening && (seen.kind == Kind::float64 || seen.kind == Kind::int64)) {
    known.kind = seen.kind;
    known.typing = seen.typing;
    return true;
  }
  if (known.kind == Kind::float64 && seen.typing == Typing::widening) return true;
  return known.kind == seen.kind && grow(known.children, seen.children);
}

// A type outlives the setting that chose it, but the setting's strictness does not.
void forget_declarations(Field& field) {
  if (is_chosen(field.typing)) field.typing = Typing::inferred;
  field.required = false;
  for (Field& child : field.children) forget_declarations(child);
}

void apply_hints_within(Field& parent, const std::string& path, const ColumnHints& hints) {
  for (Field& child : parent.children) {
    const bool named = parent.kind == Kind::structure;
    const std::string inner = named ? child_path(path, child.name) : path;
    if (const Field* hint = named ? find_hint(hints, inner) : nullptr) {
      const std::string name = child.name;
      child = *hint;
      child.name = name;
    } else {
      apply_hints_within(child, inner, hints);
    }
  }
}

// Iceberg indexes fields by their dotted path, in which a list's or map's children have names too.
// `holder` is the parent's path as `columns:` would spell it. `holders` maps each path seen so far to its holder.
std::optional<std::string> find_flaw_within(const Field& within, const std::string& parent, const std::string& holder,
                                            int depth, std::unordered_map<std::string, std::string>& holders) {
  for (const Field& field : within.children) {
    const std::string path = child_path(parent, field.name);
    if (depth > kMaxNesting) {
      return text("'{}' is nested more than {} levels deep; keep it as text with `columns: {{{}: json}}`",
                  excerpt(path), kMaxNesting, excerpt(split(path, '.').front()));
    }
    if (field.name.contains('\0')) return text("the name '{}' holds a NUL character", excerpt(path));
    if (const auto [other, is_new] = holders.try_emplace(fold_case(path), holder); !is_new) {
      const std::string& inner =
          std::max(holder, other->second, [](const auto& a, const auto& b) { return a.size() < b.size(); });
      return text("two fields would both be called '{}', which other engines cannot tell apart{}", excerpt(path),
                  holder == other->second ? "" : text("; `columns: {{{}: json}}` would admit it", excerpt(inner)));
    }
    if (field.children.empty()) continue;
    const std::string named = within.kind == Kind::structure ? child_path(holder, field.name) : holder;
    if (auto flaw = find_flaw_within(field, path, named, depth + 1, holders)) return flaw;
  }
  return std::nullopt;
}

}  // namespace

bool grow(Schema& known, const Schema& seen) {
  bool agreed = true;
  // Searching by name for each of many fields would take their number squared.
  constexpr std::size_t kMostSearched = 16;
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t index = 0; seen.size() > kMostSearched && index < known.size(); ++index)
    places.emplace(fold_case(known[index].name), index);
  const auto find = [&](const std::string& name) -> Field* {
    if (seen.size() <= kMostSearched) return find_field(known, name);
    const auto [place, is_new] = places.try_emplace(fold_case(name), known.size());
    return is_new ? nullptr : &known[place->second];
  };
  for (const Field& field : seen) {
    if (Field* same = find(field.name)) {
      agreed &= grow_field(*same, field);
    } else {
      known.push_back(field);
    }
  }
  return agreed;
}

const Field* find_hint(const ColumnHints& hints, std::string_view path) {
  for (const auto& [hinted_path, field] : hints) {
    if (same_name(hinted_path, path)) return &field;
  }
  return nullptr;
}

Schema starting_schema(const Decoding& decoding, Schema known) {
  Field root{.kind = Kind::structure, .children = std::move(known)};
  forget_declarations(root);
  apply_hints_within(root, "", decoding.hints);
  if (!decoding.declared) return std::move(root.children);
  Schema schema = *decoding.declared;
  if (decoding.extra_fields == ExtraFields::add) grow(schema, root.children);
  return schema;
}

bool add_unseen_hints(Schema& schema, const ColumnHints& hints) {
  const std::size_t before = schema.size();
  for (const auto& [path, field] : hints) {
    if (!path.contains('.') && find_field(schema, path) == nullptr) schema.emplace_back(field).name = path;
  }
  return schema.size() > before;
}

void forbid_widening(Field& field) {
  if (field.typing == Typing::widening || field.typing == Typing::promotable) field.typing = Typing::inferred;
  for (Field& child : field.children) forbid_widening(child);
}

int count_columns(const Schema& schema) {
  int count = 0;
  for (const Field& field : schema) count += is_nested(field.kind) ? count_columns(field.children) : 1;
  return count;
}

std::string describe_too_many_columns(const Schema& schema, int max_columns) {
  std::string widest;
  std::size_t most = schema.size();
  for_each_field(schema, [&](const std::string& path, const Field& field) {
    const Field& holder = field.kind == Kind::list ? field.children.front() : field;
    if (holder.children.size() <= most) return;
    most = holder.children.size();
    widest = excerpt(path);
  });
  const std::string limit = text("there would be more than {} columns (`max_columns`)", max_columns);
  if (widest.empty()) {
    return limit + "; raise it, or send the varying keys inside one field x and set `columns: {x: json}`";
  }
  return text("{}, most of them in '{}'; keep that as text with `columns: {{{}: json}}`", limit, widest, widest);
}

std::optional<std::string> find_flaw(const Schema& schema) {
  std::unordered_map<std::string, std::string> holders;
  return find_flaw_within({.kind = Kind::structure, .children = schema}, "", "", 1, holders);
}

bool is_promotion(const Field& narrow, const Field& wide) {
  if (wide.kind == Kind::decimal) {
    return narrow.kind == Kind::decimal && narrow.scale <= wide.scale &&
           narrow.precision - narrow.scale <= wide.precision - wide.scale;
  }
  if (wide.kind == Kind::float64) return narrow.kind == Kind::int32 || narrow.kind == Kind::float32;
  return wide.kind == Kind::int64 && narrow.kind == Kind::int32;
}

}  // namespace freshet
