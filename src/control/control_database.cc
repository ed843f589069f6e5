#include "control/control_database.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace freshet::control {
namespace {

// A lease runs out by the database's clock, so the machines' clocks need not agree.
constexpr const char* kHasRunOut = "(freshet_state.body::jsonb->>'until')::timestamptz <= clock_timestamp()";

std::int64_t millis(Time time) { return time.time_since_epoch().count(); }

std::string is_held_by(const std::string& id) { return "freshet_state.body::jsonb->>'id' = " + sql_string(id); }

JsonView first_body(const std::vector<Sqlite::Row>& rows) {
  return rows.empty() ? JsonView() : JsonView::parse(rows[0][0].value_or(""));
}

// The stored names, in the order of Hindrance.
constexpr std::array<std::string_view, 4> kHindrances{"", "needs_reset", "other_source", "open_transaction"};

Hindrance hindrance_named(const std::string& name) {
  const auto* found = std::ranges::find(kHindrances, name);
  return found == kHindrances.end() ? Hindrance::none : static_cast<Hindrance>(found - kHindrances.begin());
}

Json held_json(const HeldInput& held) {
  return Json::object(
      {{"name", held.name}, {"why", held.why}, {"since", held.since}, {"bytes", held.bytes}, {"fails", held.fails}});
}

std::optional<HeldInput> held_in(const JsonView& json) {
  if (json.is_null()) return std::nullopt;
  return HeldInput{json["name"].words(), json["why"].words(), json["since"].time().value_or(Time()),
                   json["bytes"].integer(), json["fails"].is_true()};
}

FlowHealth health_in(const JsonView& body) {
  return FlowHealth{.failures = static_cast<int>(body["failures"].integer()),
                    .failed = body["failed"].is_true(),
                    .last_error = body["last_error"].words(),
                    .note = body["note"].words(),
                    .paused = body["paused"].is_true(),
                    .held_since = body["held_since"].time(),
                    .diverged = std::set<std::string>(std::from_range, body["diverged"].texts()),
                    .hindrance = hindrance_named(body["hindrance"].words()),
                    .held = held_in(body["held"]),
                    .filters_all = body["filters_all"].is_true()};
}

}  // namespace

void ControlBatch::put(std::string_view kind, const std::string& name, const Json& body) {
  script_ += text(
      "INSERT INTO freshet_state VALUES ('{}', {}, {}) ON CONFLICT (kind, name) DO UPDATE SET body = excluded.body;",
      kind, sql_string(name), sql_string(body.text()));
}

void ControlBatch::append(std::string_view kind, const std::string& subject, Time at, const Json& body) {
  script_ += text("INSERT INTO freshet_log VALUES ('{}', {}, {}, {});", kind, sql_string(subject), millis(at),
                  sql_string(body.text()));
}

void ControlBatch::keep_newest(std::string_view kind, const std::string& subject, int count) {
  script_ += text("DELETE {0} AND at <= (SELECT at {0} ORDER BY at DESC LIMIT 1 OFFSET {1});",
                  text("FROM freshet_log WHERE kind = '{}' AND subject = {}", kind, sql_string(subject)), count);
}

void ControlBatch::forget_before(std::string_view kind, Time at) {
  script_ += text("DELETE FROM freshet_log WHERE kind = '{}' AND at < {};", kind, millis(at));
}

void ControlBatch::rename_state(std::string_view kind, const std::string& from, const std::string& to) {
  script_ += text(
      "DELETE FROM freshet_state WHERE kind = '{0}' AND name = {2};"
      "UPDATE freshet_state SET name = {2} WHERE kind = '{0}' AND name = {1};",
      kind, sql_string(from), sql_string(to));
}

void ControlBatch::rename_entries(std::string_view kind, const std::string& from, const std::string& to) {
  script_ += text("UPDATE freshet_log SET subject = {} WHERE kind = '{}' AND subject = {};", sql_string(to), kind,
                  sql_string(from));
}

Result<FlowHealth> ControlDatabase::health(const std::string& flow) const {
  TRY_ASSIGN(const auto rows,
             sql_.read("SELECT body FROM freshet_state WHERE kind = 'health' AND name = " + sql_string(flow)));
  return health_in(first_body(rows));
}

Result<std::map<std::string, FlowHealth>> ControlDatabase::health_of_all() const {
  TRY_ASSIGN(const auto bodies, states("health"));
  std::map<std::string, FlowHealth> all;
  for (const auto& [flow, body] : bodies) all[flow] = health_in(body);
  return all;
}

Result<void> ControlDatabase::set_health(const std::string& flow, const FlowHealth& health) const {
  ControlBatch batch;
  batch.put("health", flow,
            Json::object({{"failures", health.failures},
                          {"failed", health.failed},
                          {"last_error", health.last_error},
                          {"note", health.note},
                          {"paused", health.paused},
                          {"held_since", health.held_since},
                          {"diverged", Json::array_of(health.diverged)},
                          {"hindrance", kHindrances.at(std::to_underlying(health.hindrance))},
                          {"held", health.held.transform(held_json)},
                          {"filters_all", health.filters_all}}));
  return write(batch);
}

Result<KnownMembers> ControlDatabase::members() const {
  TRY_ASSIGN(const auto bodies, states("members"));
  KnownMembers all;
  for (const auto& [family, body] : bodies) {
    std::vector<KnownMember>& members = all[family];
    for (const JsonView& each : body["members"].items())
      members.push_back({each["value"].words(), each["late"].is_true()});
  }
  return all;
}

Result<void> ControlDatabase::set_members(const std::string& family, const std::vector<KnownMember>& members) const {
  const auto member_json = [](const KnownMember& each) {
    return Json::object({{"value", each.value}, {"late", each.is_late}});
  };
  ControlBatch batch;
  batch.put("members", family, Json::object({{"members", Json::array_of(members, member_json)}}));
  return write(batch);
}

Result<std::map<std::string, JsonView>> ControlDatabase::states(std::string_view kind) const {
  TRY_ASSIGN(const auto rows, sql_.read(text("SELECT name, body FROM freshet_state WHERE kind = '{}'", kind)));
  std::map<std::string, JsonView> found;
  for (const Sqlite::Row& row : rows) found[row[0].value_or("")] = JsonView::parse(row[1].value_or(""));
  return found;
}

Result<std::vector<LogEntry>> ControlDatabase::entries(const LogQuery& query) const {
  std::vector<std::string> kinds(query.kinds.size());
  std::ranges::transform(query.kinds, kinds.begin(), sql_string);
  TRY_ASSIGN(auto rows,
             sql_.read(text("SELECT subject, at, body FROM freshet_log WHERE kind IN ({}){} AND at >= {} AND at < {} "
                            "ORDER BY at DESC LIMIT {}",
                            join(kinds, ", "), query.subject ? " AND subject = " + sql_string(*query.subject) : "",
                            millis(query.since), millis(query.before), query.limit)));
  std::vector<LogEntry> found;
  found.reserve(rows.size());
  for (Sqlite::Row& row : rows) {
    const Duration at(parse_number<std::int64_t>(row[1].value_or("")).value_or(0));
    found.push_back({row[0].value_or(""), Time(at), std::move(row[2]).value_or("")});
  }
  return found;
}

Result<void> ControlDatabase::write(const ControlBatch& batch) const {
  if (batch.script().empty()) return {};
  std::unique_lock lock(mutex_);
  const std::string claimant = claimant_;
  lock.unlock();
  if (claimant.empty()) return sql_.write(batch.script());
  return sql_.write(
      text("IF EXISTS (SELECT FROM freshet_state WHERE CASE WHEN kind = 'lease' THEN {} END) THEN {} END IF;",
           is_held_by(claimant), batch.script()));
}

Result<JsonView> ControlDatabase::claim_lease(const std::string& id, const Json& holder, Duration lasts) {
  {
    const std::scoped_lock lock(mutex_);
    claimant_ = id;
  }
  TRY(sql_.write(
      text("INSERT INTO freshet_state VALUES ('lease', '', ({}::jsonb || jsonb_build_object('id', {}, 'until', "
           "clock_timestamp() + interval '{} milliseconds'))::text) ON CONFLICT (kind, name) DO UPDATE SET body = "
           "excluded.body WHERE {} OR {};",
           sql_string(holder.text()), sql_string(id), lasts.count(), is_held_by(id), kHasRunOut)));
  return sql_.read("SELECT body FROM freshet_state WHERE kind = 'lease'").transform(first_body);
}

Result<JsonView> ControlDatabase::lease_holder() const {
  if (!sql_.is_shared()) return JsonView();
  return sql_.read(text("SELECT body FROM freshet_state WHERE CASE WHEN kind = 'lease' THEN NOT {} END", kHasRunOut))
      .transform(first_body);
}

}  // namespace freshet::control
