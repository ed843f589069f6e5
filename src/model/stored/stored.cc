// Member names here are a stored format: renaming one loses what earlier releases wrote.
#include "model/stored/stored.h"

#include <algorithm>

#include "model/stored/column_name.h"
#include "model/stored/features.h"
#include "model/stored/json_forms.h"
#include "model/stored/mark.h"
#include "model/stored/seal.h"

namespace freshet {

using nlohmann::json;

JSON_FORM(ColumnName, id, parent, name)
JSON_FORM(Span, part, begin, end, restarts)
JSON_FORM(Undelivered, commit, since, removed, changes)
JSON_FORM(QuarantineFile, path, records, size)
JSON_FORM(QuarantineChange, added, removed, becomes)

// {"kafka": {...}}, by the connector's name. The inner object has a `version` only from version 2 on.
constexpr std::string_view kNoConnector = "none";

inline void to_json(json& out, const Position& position) {
  json members = position.empty() ? json::object() : json::parse(position.members);
  if (position.version > 1) members["version"] = position.version;
  out[position.empty() ? kNoConnector : position.connector] = std::move(members);
}

inline void from_json(const json& in, Position& position) {
  if (!in.is_object() || in.size() != 1) throw std::invalid_argument("its position does not name one source");
  position = {};
  if (in.begin().key() == kNoConnector) return;
  json members = in.front();
  position.connector = in.begin().key();
  position.version = members.value("version", 1);
  members.erase("version");
  position.members = members.dump();
}

JSON_FORM(KeptChanges, complete_after, sets, unexamined_after)
JSON_FORM(JoinCopy, join, table, id, position)
JSON_FORM(LedgerState, definition, runs, copies)
JSON_FORM(Rewound, since, generation, commit, stream_time, has_change_set, may_deliver_again)
JSON_FORM(ErasedColumn, name, hashes, hints)
JSON_FORM(ErasedValues, key, columns)
JSON_FORM(BackfillCommit, commit, counts)
JSON_FORM(BackfillState, position, commits)
JSON_FORM(Mark, commit, generation, time, position, spans, totals, read, foreign_rows, is_swap, is_first, is_retry)
JSON_FORM(Checkpoint, commit, commit_id, generation, stream_time, last_commit_with_rows, position, schemas, totals,
          quarantine, last_commit_with_removals, merge, aggregate, undelivered, foreign_rows, has_side_folder, changes,
          ledger, rewinds, backfill, source_since, erased, erased_rows, last_rollback)

namespace {

// The first release knows no `requires`, but refuses any version after 1.
constexpr int kPlainVersion = 1;
constexpr int kVersionWithFeatures = 2;

bool holds_nothing(const json& value) {
  if (value.is_object()) return std::ranges::all_of(value, holds_nothing);
  if (value.is_string()) return value.get_ref<const std::string&>().empty();
  return value.empty() || value == false || value == 0;
}

// Returns the member's dotted path.
std::optional<std::string> find_unknown_member(const json& stored, const json& understood) {
  if (stored.is_array() && understood.is_array()) {
    for (std::size_t index = 0; index < std::min(stored.size(), understood.size()); ++index) {
      if (auto path = find_unknown_member(stored[index], understood[index])) return path;
    }
  }
  if (!stored.is_object()) return std::nullopt;
  for (const auto& [name, value] : stored.items()) {
    if (!understood.contains(name)) {
      if (!holds_nothing(value)) return name;
    } else if (const auto path = find_unknown_member(value, understood.at(name))) {
      return name + "." + *path;
    }
  }
  return std::nullopt;
}

template <class T>
Result<void> check_features(const json& document) {
  if (document.at("version").get<int>() > kVersionWithFeatures)
    return invalid("it was written by a newer Freshet; upgrade this one");
  for (const std::string& name : document.value("requires", std::vector<std::string>())) {
    if (std::ranges::contains(kStoredFeatures<T>, name, &StoredFeature<T>::name)) continue;
    return invalid("it was written by a newer Freshet, and requires the feature '{}'; upgrade this one", name);
  }
  return {};
}

}  // namespace

Result<void> check_all_understood(const json& stored, const json& understood) {
  const auto path = find_unknown_member(stored, understood);
  if (!path) return {};
  return invalid("it was written by a newer Freshet, and has the unknown member '{}'; upgrade this one", *path);
}

template <class T>
std::string to_stored(const T& value) {
  json document{{"version", kPlainVersion}, {"value", value}};
  for (const StoredFeature<T>& feature : kStoredFeatures<T>) {
    if (!feature.is_used_by(value)) continue;
    document["version"] = kVersionWithFeatures;
    document["requires"].push_back(feature.name);
  }
  return seal_json(document.dump(-1, ' ', false, json::error_handler_t::replace));
}

template <class T>
Result<T> from_stored(std::string_view stored) try {
  TRY(check_seal(stored));
  const json document = json::parse(stored);
  TRY(check_features<T>(document));
  T value = document.at("value").get<T>();
  TRY(check_all_understood(document.at("value"), json(value)));
  return value;
} catch (const std::exception& error) {
  return invalid("it cannot be read: {}", error.what());
}

#define STORED_TYPE(T)                      \
  template std::string to_stored(const T&); \
  template Result<T> from_stored<T>(std::string_view);

STORED_TYPE(Checkpoint)
STORED_TYPE(Counts)
STORED_TYPE(ErasedValues)
STORED_TYPE(InputSchemas)
STORED_TYPE(std::vector<BackfillCommit>)
STORED_TYPE(std::vector<ColumnName>)
STORED_TYPE(std::vector<Mark>)
STORED_TYPE(std::vector<Span>)
STORED_TYPE(std::vector<std::string>)

}  // namespace freshet
