#include "catalog/rest_client.h"

#include <algorithm>
#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "net/google_token.h"

namespace freshet::catalog {

namespace {

using nlohmann::json;

constexpr long kUnauthorized = 401;
constexpr long kStatusNotFound = 404;
constexpr long kUnsupported = 406;
constexpr long kConflict = 409;
constexpr long kTokenExpired = 419;

Result<RestClient::Answer> answer_to(const net::HttpRequest& request) {
  TRY_ASSIGN(
      const net::HttpResponse response,
      within("the catalog", request.method == "GET" ? net::http_send_repeatable(request) : net::http_send(request)));
  json body = json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  return RestClient::Answer{response.status, body.is_object() ? std::move(body) : json::object()};
}

// The unit separator stands between a namespace's levels.
std::string namespace_path(std::string space) {
  std::ranges::replace(space, '.', '\x1f');
  return "namespaces/" + net::url_escape(space);
}

}  // namespace

std::unexpected<Error> RestClient::Answer::failure() const {
  const Fault fault = status == kConflict                      ? Fault::conflict
                      : status >= 500 || status == 408 || ok() ? Fault::outcome_unknown
                                                               : Fault::transient;
  if (status == kUnauthorized) return fail(fault, "the catalog answered 401; check the connection's credentials");
  const std::string message = text_at(body, "/error/message");
  return fail(fault, "the catalog answered {}: {}", status,
              message.empty() ? "that is not Iceberg's protocol; check `url`" : excerpt(message, 300));
}

std::string RestClient::tables_path(const std::string& space) { return namespace_path(space) + "/tables"; }

std::string RestClient::path_of(const TableName& name) {
  return text("{}/{}", tables_path(name.space), net::url_escape(name.name));
}

std::vector<std::string> RestClient::extra_headers() const {
  std::vector<std::string> lines;
  lines.reserve(connection_.headers.size());
  for (const auto& [name, value] : connection_.headers) lines.push_back(text("{}: {}", name, value));
  return lines;
}

bool RestClient::fetches_tokens() const {
  return !connection_.client_secret.empty() || !connection_.google_credentials.empty();
}

Result<net::HttpRequest> RestClient::token_request() const {
  if (!connection_.google_credentials.empty())
    return within("`google_credentials`",
                  net::google_token_request(connection_.google_credentials, system_clock().now()));
  const std::string url = connection_.token_url.empty() ? connection_.url + "/v1/oauth/tokens" : connection_.token_url;
  // The headers may be secrets, so they go to the catalog's own server and to no other.
  const bool is_the_catalogs = net::origin_of(url) == net::origin_of(connection_.url);
  return net::HttpRequest{.url = url,
                          .headers = is_the_catalogs ? extra_headers() : std::vector<std::string>(),
                          .ca_file = connection_.ca_file,
                          .method = "POST",
                          .body = text("grant_type=client_credentials&client_id={}&client_secret={}&scope={}",
                                       net::url_escape(connection_.client_id),
                                       net::url_escape(connection_.client_secret), net::url_escape(connection_.scope))};
}

Result<std::string> RestClient::token(bool renew) {
  if (!fetches_tokens()) return connection_.token;
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (!renew && now < renew_at_) return token_;
  TRY_ASSIGN(const net::HttpRequest request, token_request());
  auto answer = answer_to(request);
  if (!answer) return fail(Fault::transient, "cannot get a token: {}", answer.error().message);
  token_ = text_at(answer->body, "/access_token");
  if (token_.empty()) {
    return fail(
        Fault::transient, "cannot get a token: the answer was {}; check {}", answer->status,
        connection_.google_credentials.empty() ? "`client_id`, `client_secret` and `scope`" : "`google_credentials`");
  }
  const json& seconds = answer->body["expires_in"];
  renew_at_ = now + std::chrono::seconds(seconds.is_number() ? seconds.get<std::int32_t>() / 2 : 1800);
  return token_;
}

Result<RestClient::Answer> RestClient::exchange(const std::string& method, const std::string& url, const json& body) {
  for (bool renew = false;; renew = true) {
    net::HttpRequest request{.url = url,
                             .headers = {"Content-Type: application/json"},
                             .ca_file = connection_.ca_file,
                             .method = method,
                             .body = body.is_null() ? "" : body.dump(-1, ' ', false, json::error_handler_t::replace)};
    request.headers.append_range(extra_headers());
    TRY_ASSIGN(const std::string bearer, token(renew));
    if (!bearer.empty()) request.headers.push_back("Authorization: Bearer " + bearer);
    if (connection_.vended_credentials) request.headers.emplace_back("X-Iceberg-Access-Delegation: vended-credentials");
    if (signer_) signer_->prepare(request);
    TRY_ASSIGN(Answer answer, answer_to(request));
    if (renew || !fetches_tokens() || (answer.status != kUnauthorized && answer.status != kTokenExpired)) return answer;
  }
}

// The protocol's getConfig: `overrides` win over the client's own settings, and those over `defaults`.
Result<std::string> RestClient::base_url() {
  const std::scoped_lock lock(mutex_);
  if (base_url_) return *base_url_;
  if (!connection_.sigv4.empty() && !signer_) signer_ = net::make_aws_signer(connection_.aws, connection_.sigv4);
  const std::string query = connection_.warehouse.empty() ? "" : "?warehouse=" + net::url_escape(connection_.warehouse);
  TRY_ASSIGN(const Answer config, exchange("GET", text("{}/v1/config{}", connection_.url, query), {}));
  if (!config.ok() || config.body.empty()) return config.failure();
  std::string url = without_trailing_slashes(text_at(config.body, "/overrides/uri"));
  if (url.empty()) url = connection_.url;
  if (connection_.url.starts_with("https://") && !url.starts_with("https://")) {
    return invalid(
        "the catalog directs its clients to {}, where credentials would travel in the clear; correct the base "
        "URI in the catalog's own settings",
        net::origin_of(url));
  }
  std::string prefix = text_at(config.body, "/overrides/prefix");
  if (prefix.empty()) prefix = text_at(config.body, "/defaults/prefix");
  return base_url_.emplace(text("{}/v1/{}{}", url, prefix, prefix.empty() ? "" : "/"));
}

Result<RestClient::Answer> RestClient::send(const std::string& method, const std::string& path, const json& body) {
  TRY_ASSIGN(const std::string start, base_url());
  return exchange(method, start + path, body);
}

Result<std::vector<json>> RestClient::pages(const std::string& path, const char* key) {
  std::vector<json> items;
  for (std::string page;;) {
    TRY_ASSIGN(Answer answer, send("GET", page.empty() ? path : text("{}?pageToken={}", path, net::url_escape(page))));
    if (!answer.ok()) return answer.failure();
    for (json& item : answer.body[key]) items.push_back(std::move(item));
    page = text_at(answer.body, "/next-page-token");
    if (page.empty()) return items;
  }
}

// A flow's namespace has one level, so no deeper ones are listed.
Result<std::vector<TableName>> RestClient::list() {
  std::vector<TableName> names;
  TRY_ASSIGN(const auto spaces, pages("namespaces", "namespaces"));
  for (const json& levels : spaces) {
    const std::string space = text_at(levels, "/0");
    TRY_ASSIGN(const auto tables, pages(tables_path(space), "identifiers"));
    for (const json& table : tables) names.push_back({space, text_at(table, "/name")});
  }
  std::ranges::sort(names);
  return names;
}

Result<json> RestClient::load(const TableName& name) {
  TRY_ASSIGN(Answer answer, send("GET", path_of(name)));
  if (answer.status == kStatusNotFound) return json();
  if (!answer.ok() || text_at(answer.body, "/metadata-location").empty()) return answer.failure();
  return std::move(answer.body);
}

Result<std::string> RestClient::open_namespace(const std::string& space) {
  TRY_ASSIGN(Answer found, send("GET", namespace_path(space)));
  if (found.status == kStatusNotFound) {
    TRY_ASSIGN(found,
               send("POST", "namespaces", {{"namespace", json::array({space})}, {"properties", json::object()}}));
  }
  if (!found.ok() && found.status != kConflict) return found.failure();
  return without_trailing_slashes(text_at(found.body, "/properties/location"));
}

Result<json> RestClient::stage(const TableName& name, const std::string& location) {
  const json schema =
      R"({"type": "struct", "fields": [{"id": 1, "name": "_commit", "type": "long", "required": false}]})"_json;
  TRY(open_namespace(name.space));
  TRY_ASSIGN(Answer answer,
             send("POST", tables_path(name.space),
                  {{"name", name.name}, {"location", location}, {"schema", schema}, {"stage-create", true}}));
  if (!answer.ok()) return answer.failure();
  return std::move(answer.body);
}

Result<void> RestClient::forget(const TableName& name, bool purge) {
  TRY_ASSIGN(const Answer answer, send("DELETE", text("{}?purgeRequested={}", path_of(name), purge)));
  return answer.ok() || answer.status == kStatusNotFound ? Result<void>() : answer.failure();
}

Result<void> RestClient::register_table(const TableName& name, const std::string& metadata_location, bool overwrite) {
  json request{{"name", name.name}, {"metadata-location", metadata_location}};
  if (overwrite) request["overwrite"] = true;
  TRY(open_namespace(name.space));
  TRY_ASSIGN(const Answer answer, send("POST", namespace_path(name.space) + "/register", request));
  if (overwrite && answer.status == kUnsupported) return fail(Fault::conflict, "the catalog cannot overwrite a table");
  return answer.ok() ? Result<void>() : answer.failure();
}

}  // namespace freshet::catalog
