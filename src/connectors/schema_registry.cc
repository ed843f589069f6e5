#include "connectors/schema_registry.h"

#include <nlohmann/json.hpp>

#include <map>
#include <mutex>
#include <set>

#include "base/text.h"
#include "connectors/aws_clients.h"
#include "connectors/registry.h"
#include "net/tokens.h"

namespace freshet::connectors {
namespace {

using codec::RegisteredSchema;
using codec::SchemaId;
using nlohmann::json;

constexpr std::size_t kMostReferences = 1000;
constexpr int kSchemaNotFound = 40403;

// One token serves all the tasks of a process.
net::Renewed<net::Token>& registry_token(const RegistryConnection& registry) {
  static std::mutex mutex;
  static auto& tokens = *new std::map<RegistryConnection, net::Renewed<net::Token>>;
  const net::HttpRequest request{.url = registry.token_url,
                                 .username = registry.client_id,
                                 .password = registry.client_secret,
                                 .ca_file = registry.ca_file,
                                 .method = "POST",
                                 .body = "grant_type=client_credentials" +
                                         (registry.scope.empty() ? "" : "&scope=" + net::url_escape(registry.scope))};
  const std::scoped_lock lock(mutex);
  return tokens.try_emplace(registry, std::bind_front(net::fetch_token, request)).first->second;
}

Result<net::HttpResponse> ask_registry(const RegistryConnection& registry, const std::string& path) {
  net::HttpRequest request{registry.url + path,
                           {"Accept: application/vnd.schemaregistry.v1+json, application/json"},
                           registry.username,
                           registry.password,
                           registry.ca_file};
  for (const auto& [name, value] : registry.headers) request.headers.push_back(text("{}: {}", name, value));
  TRY_ASSIGN(const net::Token token,
             registry.client_id.empty() ? net::Token{registry.token} : registry_token(registry).current());
  if (!token.value.empty()) request.headers.push_back("Authorization: Bearer " + token.value);
  return net::http_send_repeatable(request);
}

// Null if the registry says that it has no such schema. A 404 without its code is more likely a wrong `url`, unless the
// path is one that older registries lack.
Result<json> get(const RegistryConnection& registry, const std::string& path, bool is_new_path = false) {
  const std::string where = text("the schema registry at {}", registry.url);
  TRY_ASSIGN(net::HttpResponse response, within(where, ask_registry(registry, path)));
  if (response.status == 401 && !registry.client_id.empty()) {
    registry_token(registry).forget();
    TRY_ASSIGN(response, within(where, ask_registry(registry, path)));
  }
  json body = json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  if (response.status == 200 && body.is_structured()) return body;
  if (response.status == 404 &&
      (is_new_path || (body.contains("error_code") && body.at("error_code") == kSchemaNotFound)))
    return json();
  const bool denied = response.status == 401 || response.status == 403;
  return fail(Fault::transient, "{} answered {} for {}; check its {}", where, response.status, path,
              denied ? "credentials, and that they may read the topic's subjects" : "`url`");
}

// A subject in a context is written :.CONTEXT:SUBJECT. This gives the part before SUBJECT.
std::string context_of(const std::string& subject) {
  return subject.starts_with(":.") ? subject.substr(0, subject.find(':', 1) + 1) : "";
}

// As in Confluent's AbstractSchemaProvider, a reference is in its parent's context unless it names another, and it
// still counts after a soft delete.
Result<void> add_references(const RegistryConnection& registry, const json& schema, const std::string& context,
                            std::set<std::string>& seen, RegisteredSchema& into) {
  for (const json& reference : schema.value("references", json::array())) {
    const auto name = reference.at("name").get<std::string>();
    if (!seen.insert(name).second) continue;
    if (seen.size() > kMostReferences) return invalid("a schema refers to more than {} others", kMostReferences);
    auto subject = reference.at("subject").get<std::string>();
    if (context_of(subject).empty()) subject.insert(0, context);
    TRY_ASSIGN(const json target, get(registry, text("/subjects/{}/versions/{}?deleted=true", net::url_escape(subject),
                                                     reference.at("version").get<int>())));
    TRY(add_references(registry, target, context_of(subject), seen, into));
    into.references.emplace_back(name, target.at("schema").get<std::string>());
  }
  return {};
}

RegisteredSchema::Type schema_type(const json& name) {
  if (name == "PROTOBUF") return RegisteredSchema::Type::protobuf;
  return name == "JSON" ? RegisteredSchema::Type::json : RegisteredSchema::Type::avro;
}

// Each context numbers its schemas by itself. Given a subject, the registry looks for the context that has it, and then
// falls back to the default one (getSchemaKeyUsingContexts).
Result<std::optional<RegisteredSchema>> find_at_confluent(const RegistryConnection& registry,
                                                          const std::string& subject, const SchemaId& id) {
  if (id.kind == SchemaId::Kind::glue_version || !std::in_range<std::int32_t>(id.number)) return std::nullopt;
  const std::string stated =
      registry.context.empty() ? "" : text(":{}{}:", registry.context.starts_with('.') ? "" : ".", registry.context);
  const std::string query =
      (stated + subject).empty() ? "" : "?subject=" + net::url_escape(stated.empty() ? subject : stated);
  TRY_ASSIGN(const json found, id.kind == SchemaId::Kind::guid
                                   ? get(registry, "/schemas/guids/" + id.name(), /*is_new_path=*/true)
                                   : get(registry, text("/schemas/ids/{}{}", id.number, query)));
  if (found.is_null()) return std::nullopt;
  RegisteredSchema schema{schema_type(found.value("schemaType", json())), found.at("schema").get<std::string>()};
  const json own = found.value("subject", json());
  std::set<std::string> seen;
  TRY(add_references(registry, found, stated.empty() && own.is_string() ? context_of(own.get<std::string>()) : stated,
                     seen, schema));
  return schema;
}

Result<std::optional<RegisteredSchema>> find_at_glue(const RegistryConnection& registry, const SchemaId& id) {
  if (id.kind != SchemaId::Kind::glue_version) return std::nullopt;
  const auto found =
      within("Glue's schema registry",
             shared_aws_client(registry.aws, net::kGlue)->call("GetSchemaVersion", {{"SchemaVersionId", id.name()}}));
  if (!found && net::is_aws_error(found.error(), "EntityNotFound")) return std::nullopt;
  TRY(found);
  return RegisteredSchema{schema_type(found->at("DataFormat")), found->at("SchemaDefinition").get<std::string>()};
}

Result<std::optional<RegisteredSchema>> find_schema(const RegistryConnection& registry, const std::string& subject,
                                                    const SchemaId& id) try {
  return registry.is_glue ? find_at_glue(registry, id) : find_at_confluent(registry, subject, id);
} catch (const json::exception& error) {
  return fail(Fault::transient, "the schema registry at {} gave no schema for the id {}: {}",
              registry.is_glue ? "Glue" : registry.url, id.name(), error.what());
}

}  // namespace

codec::FindSchema schemas_in(const RegistryConnection& registry, const std::string& subject) {
  if (!registry.is_set()) return {};
  return std::bind_front(find_schema, registry, subject);
}

codec::FindSchema schemas_in(const ReadSettings& source) {
  if (!source.format.registry.is_set()) return {};
  const std::string name = source_connector(source.connector).subject_name(source);
  return schemas_in(source.format.registry, name.empty() ? "" : name + "-value");
}

Result<void> check_registry(const RegistryConnection& registry) {
  if (registry.is_glue) {
    TRY(find_schema(registry, "", {.kind = SchemaId::Kind::glue_version}));
  } else {
    TRY(get(registry, "/subjects"));
  }
  return {};
}

}  // namespace freshet::connectors
