#include "server/lookups.h"

#include <algorithm>

#include "base/text.h"
#include "flow/input_source.h"
#include "server/routes.h"
#include "state/served_lookup.h"

namespace freshet {

struct OpenLookup {
  std::weak_ptr<const Definition> definition;
  ServedLookup rows;
  Json as_of;
};

namespace {

constexpr std::size_t kMostKeys = 10'000;

Json row_json(const std::optional<std::string>& row) { return row ? Json::raw(*row) : Json(); }

Result<Reply> one_row(const OpenLookup& lookup, const Request& request) {
  std::vector<std::string> key;
  for (auto [part, end] = request.parameters.equal_range("key"); part != end; ++part) key.push_back(part->second);
  TRY_ASSIGN(const auto row, lookup.rows.find(key));
  if (row) return Reply(text(R"({{"row":{},"as_of":{}}})", *row, lookup.as_of.text()), "application/json");
  return Reply(Json::object({{"row", {}}, {"as_of", lookup.as_of}, {"error", "the lookup has no row for that key"}}),
               404);
}

Result<Reply> many_rows(const OpenLookup& lookup, const Request& request) {
  const JsonView given = JsonView::parse(request.body)["keys"];
  const std::vector<JsonView> keys = given.items();
  if (!given.json().text().starts_with('[') || keys.size() > kMostKeys)
    return invalid(R"(send {{"keys": [[VALUE, ...], ...]}}, with at most {} keys)", with_commas(kMostKeys));
  std::vector<Json> rows;
  rows.reserve(keys.size());
  for (const JsonView& key : keys) {
    std::vector<std::string> parts;
    bool has_null = false;
    for (const JsonView& part : key.items().empty() ? std::vector{key} : key.items()) {
      const std::string json = part.json().text();
      parts.push_back(json.starts_with('"') ? part.words() : json);
      has_null |= part.is_null();
    }
    TRY_ASSIGN(const auto row, lookup.rows.find(parts));
    rows.push_back(has_null ? Json() : row_json(row));
  }
  return Json::object({{"rows", Json::array(rows)}, {"as_of", lookup.as_of}});
}

}  // namespace

Result<void> Lookups::committed(const std::shared_ptr<const Definition>& definition, const std::string& flow) {
  const auto& flows = definition->project.flows;
  const auto own = std::ranges::find(flows, flow, &Flow::name);
  if (!is_serving_ || own == flows.end() || !own->is_lookup()) return {};
  TRY(within("cannot load it for serving", open(definition, flow)));
  return {};
}

Result<std::shared_ptr<const OpenLookup>> Lookups::get(const std::shared_ptr<const Definition>& definition,
                                                       const std::string& flow) {
  if (const std::scoped_lock lock(mutex_); open_.contains(flow) && open_.at(flow)->definition.lock() == definition)
    return open_.at(flow);
  return open(definition, flow);
}

Result<std::shared_ptr<const OpenLookup>> Lookups::open(const std::shared_ptr<const Definition>& definition,
                                                        const std::string& flow) {
  const auto own = std::ranges::find(definition->project.flows, flow, &Flow::name);
  if (own == definition->project.flows.end() || !own->is_lookup()) return nullptr;
  const std::scoped_lock one_at_a_time(opening_);
  LookupView view{*own->aggregation};
  const auto as_of = view_lookup(definition->lake, own->table, view);
  auto rows = as_of.and_then([&](const auto& /*time*/) { return ServedLookup::open(definition->lake.store, view); });
  const std::scoped_lock lock(mutex_);
  std::erase_if(open_, [&](const auto& entry) { return entry.first == flow || entry.second->definition.expired(); });
  if (!rows) return std::unexpected(rows.error());
  auto opened = std::make_shared<OpenLookup>(OpenLookup{definition, *std::move(rows), Json(*as_of)});
  open_[flow] = opened;
  return opened;
}

void add_lookup_routes(Router& router, ProjectService& service) {
  service.lookups().start_serving();
  const auto add = [&](const char* method, decltype(&one_row) answer) {
    router.add(method, "/api/v1/lookups/:name", Role::lookup,
               [&service, answer](const Request& request) -> Result<Reply> {
                 TRY_ASSIGN(const auto lookup, service.lookups().get(service.definition(), request["name"]));
                 return lookup ? answer(*lookup, request)
                               : refusal(404, text("there is no lookup '{}'", excerpt(request["name"])));
               });
  };
  add("GET", one_row);
  add("POST", many_rows);
}

}  // namespace freshet
