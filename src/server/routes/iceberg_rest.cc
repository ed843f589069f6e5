#include "server/routes/iceberg_rest.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"

namespace freshet::server {
namespace {

using nlohmann::json;

Reply rest_reply(const json& body, int status = 200) {
  return {body.dump(-1, ' ', false, json::error_handler_t::replace), "application/json", status};
}

Reply rest_error(int status, const char* type, const std::string& message) {
  return rest_reply({{"error", {{"message", message}, {"type", type}, {"code", status}}}}, status);
}

Reply no_namespace(const std::string& space) {
  return rest_error(404, "NoSuchNamespaceException", text("there is no namespace {}", excerpt(space)));
}

Reply rest_config() {
  json endpoints = json::array();
  for (const std::string_view path : {"", "/{namespace}", "/{namespace}/tables", "/{namespace}/tables/{table}"}) {
    endpoints.push_back(text("GET /v1/{{prefix}}/namespaces{}", path));
    if (path.ends_with('}')) endpoints.push_back(text("HEAD /v1/{{prefix}}/namespaces{}", path));
  }
  return rest_reply({{"defaults", json::object()}, {"overrides", json::object()}, {"endpoints", std::move(endpoints)}});
}

Result<Reply> list_namespaces(table::Catalog& catalog, const std::string& parent) {
  TRY_ASSIGN(const auto names, catalog.list());
  if (!parent.empty() && !std::ranges::contains(names, parent, &TableName::space)) return no_namespace(parent);
  std::set<std::vector<std::string>> spaces;
  for (const TableName& name : names) {
    if (parent.empty()) spaces.insert(std::vector{name.space});
  }
  return rest_reply({{"namespaces", spaces}});
}

Result<Reply> describe_namespace(table::Catalog& catalog, const std::string& space, bool lists_tables) {
  TRY_ASSIGN(const auto names, catalog.list());
  json tables = json::array();
  for (const TableName& name : names) {
    if (name.space == space) tables.push_back({{"namespace", json::array({space})}, {"name", name.name}});
  }
  if (tables.empty()) return no_namespace(space);
  return rest_reply(lists_tables ? json{{"identifiers", tables}}
                                 : json{{"namespace", json::array({space})}, {"properties", json::object()}});
}

Result<Reply> load_table(table::Catalog& catalog, const TableName& name) {
  TRY_ASSIGN(const auto table, catalog.load(name));
  if (!table) return rest_error(404, "NoSuchTableException", text("there is no table {}", excerpt(name.full())));
  return rest_reply({{"metadata-location", table->metadata_location},
                     {"metadata", json::parse(table->document)},
                     {"config", json::object()}});
}

Result<Reply> answer_read(table::Catalog& catalog, std::string_view path, const std::string& parent) {
  if (path == "/v1/config") return rest_config();
  if (path == "/v1/namespaces") return list_namespaces(catalog, parent);
  constexpr std::string_view kNamespace = "/v1/namespaces/";
  const auto parts =
      path.starts_with(kNamespace) ? split(path.substr(kNamespace.size()), '/') : std::vector<std::string>{};
  if (parts.size() == 1) return describe_namespace(catalog, parts[0], /*lists_tables=*/false);
  if (parts.size() == 2 && parts[1] == "tables") return describe_namespace(catalog, parts[0], /*lists_tables=*/true);
  if (parts.size() == 3 && parts[1] == "tables") return load_table(catalog, {parts[0], parts[2]});
  return rest_error(404, "NotFoundException", "there is no such route");
}

}  // namespace

Reply answer_iceberg(table::Catalog& catalog, const Request& request) {
  if (request.method != "GET" && request.method != "HEAD")
    return rest_error(403, "ForbiddenException", "this catalog is for reading; write through the catalog of record");
  const auto answer = answer_read(catalog, request.path.substr(kIcebergRoot.size()), request["parent"]);
  if (!answer) return rest_error(503, "ServiceUnavailableException", answer.error().message);
  if (request.method == "HEAD" && answer->status == 200) return {"", "application/json", 204};
  return *answer;
}

}  // namespace freshet::server
