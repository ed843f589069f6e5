// Columns and their types: one form for a source's records and for a table.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace freshet {

enum class Kind : std::uint8_t {
  boolean,
  int32,
  int64,
  float32,
  float64,
  decimal,
  date,
  timestamp,
  timestamptz,
  string,
  json,  // Any value, as its JSON text. A table stores it as a string.
  binary,
  structure,
  list,  // One child, "element".
  map,   // Two children, "key" and "value".
};

// Where a source field's type came from, which decides what else the field accepts.
enum class Typing : std::uint8_t {
  inferred,
  widening,    // An inferred long whose values so far are all exact as doubles, so a fraction may widen it.
  promotable,  // A number of the width that its writer stated, which a later writer may widen.
  hinted,
  declared,
};

// Whether the user chose the type, and it was not found in the records.
inline bool is_chosen(Typing typing) { return typing == Typing::hinted || typing == Typing::declared; }

struct Field {
  std::string name;
  Kind kind = Kind::string;
  int precision = 0;
  int scale = 0;
  std::vector<Field> children;
  bool required = false;
  Typing typing = Typing::inferred;
  int id = 0;                    // Iceberg's field id; 0 outside a table.
  std::int64_t tick_micros = 0;  // When set, a date or timestamp may come as a count of these since 1970.
  bool tentative = false;        // Guessed from text in the commit at hand, whose other records may still overturn it.

  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

// Types by dotted path. A path passes through lists without naming them: "order.items.price".
using ColumnHints = std::map<std::string, Field>;

// The columns that Freshet adds to every table.
constexpr std::string_view kCommitColumn = "_commit";
constexpr std::string_view kTimeColumn = "_time";

// Levels of structs, lists and maps. Arrow's own interfaces stop at 64.
constexpr int kMaxNesting = 32;

inline bool is_nested(Kind kind) { return kind >= Kind::structure; }

// By name, without regard to case.
const Field* find_field(const Schema& schema, std::string_view name);
Field* find_field(Schema& schema, std::string_view name);

// The indexes that lead through structs to "geo.country"; empty if there is no such field.
// A name that itself holds a dot is tried first.
std::vector<int> find_path(const Schema& schema, std::string_view path);
std::vector<int> find_path(const Schema& schema, int field_id);
const Field& field_at(const Schema& schema, const std::vector<int>& path);

// What `path` in `from` is called in `to`, which has the same field ids. It stays as it is if either lacks the field.
std::string translate_path(const std::string& path, const Schema& from, const Schema& to);

std::string child_path(std::string_view parent, std::string_view name);

// Visits every named field, parents first, with its path as ColumnHints spells it.
void for_each_field(const Schema& schema, const std::function<void(const std::string&, const Field&)>& visit);
std::vector<std::string> field_paths(const Schema& schema);

void set_typing(Field& field, Typing typing);

// "long", "decimal(12,2)", "list<string>", "struct<id: long not null>". SQL's usual names are understood too.
Result<Field> parse_type(std::string_view written);
std::string type_name(const Field& field);

}  // namespace freshet
