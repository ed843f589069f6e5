// The JSON forms that stored values and messages share. This header is slow to compile, so only files of forms include
// it.
#pragma once

#include <nlohmann/json.hpp>

#include "model/schema/table_name.h"
#include "model/stored/checkpoint.h"

// A member that is absent keeps its default. Before adding a member, see model/stored/features.h.
#define JSON_FORM NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT

namespace nlohmann {

template <>
struct adl_serializer<freshet::Duration> {
  static void to_json(json& out, freshet::Duration value) { out = value.count(); }
  static void from_json(const json& in, freshet::Duration& value) { value = freshet::Duration(in.get<std::int64_t>()); }
};

template <>
struct adl_serializer<freshet::Time> {
  static void to_json(json& out, freshet::Time value) { out = value.time_since_epoch(); }
  static void from_json(const json& in, freshet::Time& value) { value = freshet::Time(in.get<freshet::Duration>()); }
};

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

// {"filter": {...}}, by each alternative's kTag.
template <class... Ts>
struct adl_serializer<std::variant<Ts...>> {
  static void to_json(json& out, const std::variant<Ts...>& value) {
    std::visit([&]<class T>(const T& held) { out[T::kTag] = held; }, value);
  }
  static void from_json(const json& in, std::variant<Ts...>& value) {
    const bool is_known = ((in.contains(Ts::kTag) && (value = in.at(Ts::kTag).template get<Ts>(), true)) || ...);
    if (!is_known) throw std::invalid_argument("it is of a kind that this release does not know");
  }
};

}  // namespace nlohmann

namespace freshet {

// Fails if `stored` holds something in a member that `understood` lacks. `understood` is the value that was read from
// `stored`, written again. A member that is null, false, zero or empty holds nothing.
Result<void> check_all_understood(const nlohmann::json& stored, const nlohmann::json& understood);

NLOHMANN_JSON_SERIALIZE_ENUM(Kind, {{Kind::string, "string"},
                                    {Kind::boolean, "boolean"},
                                    {Kind::int32, "int"},
                                    {Kind::int64, "long"},
                                    {Kind::float32, "float"},
                                    {Kind::float64, "double"},
                                    {Kind::decimal, "decimal"},
                                    {Kind::date, "date"},
                                    {Kind::timestamp, "timestamp"},
                                    {Kind::timestamptz, "timestamptz"},
                                    {Kind::json, "json"},
                                    {Kind::binary, "binary"},
                                    {Kind::structure, "struct"},
                                    {Kind::list, "list"},
                                    {Kind::map, "map"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Typing, {{Typing::inferred, "inferred"},
                                      {Typing::widening, "widening"},
                                      {Typing::promotable, "promotable"},
                                      {Typing::hinted, "hinted"},
                                      {Typing::declared, "declared"}})
JSON_FORM(Field, name, kind, precision, scale, children, required, typing, id, tick_micros, tentative)
JSON_FORM(InputSchemas, source, parsed, key, routes, dropped_records, tables)
JSON_FORM(DeletedKeys, name, entries, newest)
JSON_FORM(MergeState, key, order_by, deleted, truncated_at)
JSON_FORM(Counts, read, written, quarantined, filtered, skipped, rows, bytes, failed_checks, removed, stale, late,
          matched, unmatched)
JSON_FORM(TableName, space, name)
JSON_FORM(StateSegment, states, panes, rows, entries, size, oldest_pane, newest_pane)
JSON_FORM(AggregateState, definition, segments, frontier, horizon, first_slice, counts_distinct)
JSON_FORM(ChangeSet, name, rows, size, first_commit, last_commit, oldest, newest)
JSON_FORM(LedgerRun, name, size)
JSON_FORM(Rollback, from, to)

}  // namespace freshet
