// Google specifies the order of default credentials in AIP-4110, and the kinds of files in AIP-4112, 4113 and 4117.
#include "net/google_credentials.h"

#include <nlohmann/json.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/calendar.h"
#include "base/text.h"
#include "net/aws_signing.h"
#include "net/google_token.h"

namespace freshet::net {
namespace {

using nlohmann::json;

std::string variable_or(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

Result<std::string> content_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return fail(Fault::transient, "cannot read {}", path);
  return std::string(std::istreambuf_iterator<char>(file), {});
}

Result<std::string> body_of_answer(const HttpRequest& request) {
  TRY_ASSIGN(HttpResponse answer, within(origin_of(request.url), http_send_repeatable(request)));
  if (answer.status != 200) return fail(Fault::transient, "{} answered {}", origin_of(request.url), answer.status);
  return std::move(answer.body);
}

Result<Token> token_for_form(const std::string& url, const std::map<std::string, std::string>& form) {
  HttpRequest request{.url = url, .method = "POST"};
  for (const auto& [name, value] : form)
    request.body += text("{}{}={}", request.body.empty() ? "" : "&", name, url_escape(value));
  return fetch_token(request);
}

std::string string_in(const json& object, const char* name) { return object.at(name).get<std::string>(); }

// A signed call of GetCallerIdentity, which Google makes to learn who we are at AWS.
Result<std::string> proof_from_aws(const std::string& audience) {
  const auto signer = make_aws_signer({}, "sts");
  TRY_ASSIGN(const AwsKeys keys, signer->keys());
  const SigV4 signing(keys, signer->region(), "sts", system_clock().now());
  std::map<std::string, std::string> headers{{"host", text("sts.{}.amazonaws.com", signer->region())},
                                             {"x-amz-date", signing.date()},
                                             {"x-goog-cloud-target-resource", audience}};
  if (!keys.session_token.empty()) headers["x-amz-security-token"] = keys.session_token;
  std::string canonical;
  std::vector<std::string> names;
  json listed;
  for (const auto& [name, value] : headers) {
    canonical += text("{}:{}\n", name, value);
    names.push_back(name);
    listed.push_back({{"key", name}, {"value", value}});
  }
  constexpr std::string_view kQuery = "Action=GetCallerIdentity&Version=2011-06-15";
  listed.push_back(
      {{"key", "Authorization"},
       {"value", text("AWS4-HMAC-SHA256 Credential={}, SignedHeaders={}, Signature={}", signing.credential(),
                      join(names, ";"), signing.signature("POST", kQuery, canonical, join(names, ";")))}});
  return url_escape(
      json{{"url", text("https://{}?{}", headers["host"], kQuery)}, {"method", "POST"}, {"headers", listed}}.dump());
}

Result<std::string> subject_token(const json& account) {
  const json& source = account.at("credential_source");
  if (source.contains("environment_id")) return proof_from_aws(string_in(account, "audience"));
  if (!source.contains("file") && !source.contains("url"))
    return fail(Fault::transient, "only a file, a URL or AWS can be the `credential_source`");
  HttpRequest request{.url = source.value("url", "")};
  for (const auto& [name, value] : source.value("headers", std::map<std::string, std::string>()))
    request.headers.push_back(text("{}: {}", name, value));
  TRY_ASSIGN(const std::string content,
             source.contains("file") ? content_of(string_in(source, "file")) : body_of_answer(request));
  const json format = source.value("format", json::object());
  if (format.value("type", "text") != "json") return std::string(trim(content));
  return string_in(json::parse(content), string_in(format, "subject_token_field_name").c_str());
}

Result<Token> impersonate(const json& account, const Token& own) {
  const json request{{"scope", json::array({kGoogleScope})}, {"delegates", account.value("delegates", json::array())}};
  TRY_ASSIGN(const std::string body,
             body_of_answer({.url = string_in(account, "service_account_impersonation_url"),
                             .headers = {"Authorization: Bearer " + own.value, "Content-Type: application/json"},
                             .method = "POST",
                             .body = request.dump()}));
  const json answer = json::parse(body);
  const std::chrono::microseconds expiry(parse_timestamp(string_in(answer, "expireTime")).value_or(Timestamp{}).micros);
  return Token{string_in(answer, "accessToken"), Time(std::chrono::floor<Duration>(expiry))};
}

Result<Token> token_of_account(const json& account) {
  const std::string type = account.value("type", "service_account");
  if (type == "service_account")
    return google_token_request(account.dump(), system_clock().now()).and_then(fetch_token);
  if (type == "authorized_user") {
    return token_for_form(account.value("token_uri", "https://oauth2.googleapis.com/token"),
                          {{"grant_type", "refresh_token"},
                           {"client_id", string_in(account, "client_id")},
                           {"client_secret", string_in(account, "client_secret")},
                           {"refresh_token", string_in(account, "refresh_token")}});
  }
  if (type == "impersonated_service_account")
    return token_of_account(account.at("source_credentials")).and_then(std::bind_front(impersonate, account));
  if (type != "external_account") return fail(Fault::transient, "the type '{}' is not supported", excerpt(type));
  TRY_ASSIGN(const std::string subject, subject_token(account));
  std::map<std::string, std::string> form{{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                                          {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                                          {"scope", kGoogleScope},
                                          {"audience", string_in(account, "audience")},
                                          {"subject_token_type", string_in(account, "subject_token_type")},
                                          {"subject_token", subject}};
  if (account.contains("workforce_pool_user_project"))
    form["options"] = json{{"userProject", account.at("workforce_pool_user_project")}}.dump();
  TRY_ASSIGN(Token token, token_for_form(string_in(account, "token_url"), form));
  return account.contains("service_account_impersonation_url") ? impersonate(account, token) : token;
}

Result<Token> token_of_file(const std::string& content) try {
  return token_of_account(json::parse(content));
} catch (const json::exception&) {
  // The library's message may quote a secret.
  return fail(Fault::transient, "they are not JSON, or lack a field; give the whole file that Google made");
}

Result<Token> default_token() {
  const std::string usual = variable_or("CLOUDSDK_CONFIG", variable_or("HOME", "") + "/.config/gcloud") +
                            "/application_default_credentials.json";
  std::error_code unreadable;
  const std::string path =
      variable_or("GOOGLE_APPLICATION_CREDENTIALS", std::filesystem::exists(usual, unreadable) ? usual : "");
  if (!path.empty()) return content_of(path).and_then(token_of_file);
  const std::string host =
      variable_or("GCE_METADATA_HOST", variable_or("GCE_METADATA_ROOT", "metadata.google.internal"));
  return within("there is no file of them",
                fetch_token({.url = text("http://{}/computeMetadata/v1/instance/service-accounts/default/token", host),
                             .headers = {"Metadata-Flavor: Google"},
                             .is_direct = true}));
}

}  // namespace

Result<Token> fetch_google_token(const std::string& credentials) {
  return within("Google's credentials", credentials.empty() ? default_token() : token_of_file(credentials));
}

}  // namespace freshet::net
