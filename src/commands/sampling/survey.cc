#include "commands/sampling/survey.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/text.h"

namespace freshet::commands {
namespace {

// A limit is needed because an object that is used as a map can have any number of names.
constexpr std::size_t kMostSurveyedFields = 2000;
constexpr std::size_t kUsualExamples = 3;

std::string kind_of(std::string_view json) {
  switch (json.front()) {
    case '"': return "text";
    case '{': return "object";
    case '[': return "list";
    case 't':
    case 'f': return "boolean";
    default: return "number";
  }
}

// From 2001 to 2065, in seconds, milliseconds, microseconds or nanoseconds.
bool is_like_a_time(double number) {
  return std::ranges::any_of(std::array{1e9, 1e12, 1e15, 1e18},
                             [&](double least) { return number >= least && number < 3 * least; });
}

bool is_named_like(const std::string& path, std::initializer_list<std::string_view> endings) {
  const std::string name = fold_case(path);
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

}  // namespace

void Survey::add(const JsonView& record) {
  add_object(record, "", /*is_in_list=*/false);
  ++records_;
}

void Survey::add_object(const JsonView& object, const std::string& parent, bool is_in_list) {
  for (const auto& [name, value] : object.members()) {
    if (!value.is_null()) add_value(child_path(parent, name), value, is_in_list);
  }
}

void Survey::add_value(const std::string& path, const JsonView& value, bool is_in_list) {
  if (seen_.size() >= kMostSurveyedFields && !places_.contains(fold_case(path))) return;
  const auto [place, is_new] = places_.try_emplace(fold_case(path), seen_.size());
  if (is_new) seen_.push_back({.field = {path}, .is_in_list = is_in_list});
  Seen& seen = seen_[place->second];
  const std::string json = value.json().text();
  const std::string kind = kind_of(json);
  if (std::exchange(seen.last_record, records_) != records_) ++seen.field.records;
  ++seen.values;
  if (is_like_a_time(value.number())) ++seen.like_times;
  const bool is_new_kind = seen.field.kinds[kind]++ == 0;
  const bool is_new_value = seen.hashes.insert(std::hash<std::string>()(json)).second;
  if (is_new_kind || (is_new_value && seen.field.examples.size() < kUsualExamples)) seen.field.examples.push_back(json);

  if (kind == "object") add_object(value, path, is_in_list);
  if (kind != "list") return;
  for (const JsonView& item : value.items()) add_object(item, path, /*is_in_list=*/true);
}

std::vector<FieldSurvey> Survey::fields(const Schema& schema) const {
  std::map<std::string, const Field*> columns;
  for_each_field(schema, [&](const std::string& path, const Field& field) { columns[fold_case(path)] = &field; });
  std::vector<FieldSurvey> all;
  for (const Seen& seen : seen_) {
    FieldSurvey& field = all.emplace_back(seen.field);
    const auto column = columns.find(fold_case(field.path));
    if (column == columns.end()) continue;
    const Kind kind = column->second->kind;
    field.type = kind == Kind::structure ? "struct" : type_name(*column->second);
    if (seen.is_in_list || field.clashes()) continue;
    field.is_likely_time = kind == Kind::date || kind == Kind::timestamp || kind == Kind::timestamptz ||
                           (seen.like_times == seen.values &&
                            is_named_like(field.path, {"time", "timestamp", "ts", "_at", "_ms", "date"}));
    // Changes repeat their key, so a name such as `id` counts even then.
    const bool is_unique = std::ssize(seen.hashes) == records_ && records_ > 1;
    field.is_likely_key =
        field.records == records_ && !field.is_likely_time &&
        (kind == Kind::int32 || kind == Kind::int64 || kind == Kind::string) &&
        (same_name(field.path, "id") ||
         (is_unique && (records_ >= 100 || is_named_like(field.path, {"id", "key", "code", "number"}))));
  }
  return all;
}

}  // namespace freshet::commands
