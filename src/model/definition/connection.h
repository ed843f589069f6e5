// Outside services. These hold secrets: they go to workers, and nowhere else.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/overloaded.h"

namespace freshet {

// Each cloud's standard credential chain.
struct NoConnection {
  static constexpr std::string_view kTag = "none";
  auto operator<=>(const NoConnection&) const = default;
};

// A type of connection that a connector declares, such as Kafka's. Only that connector can read the settings.
struct ConnectorConnection {
  std::string type;
  std::string settings;  // The connector's own struct, as a message.
  auto operator<=>(const ConnectorConnection&) const = default;
};

// What is empty comes from the standard chain, here and below.
struct AwsConnection {
  static constexpr std::string_view kTag = "aws";
  std::string region;
  std::string endpoint;
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  std::string profile;
  std::string role_arn;  // It is assumed with the credentials above.
  std::string external_id;
  bool anonymous = false;
  bool requester_pays = false;
  std::string kms_key;  // For objects that are written to S3.
  auto operator<=>(const AwsConnection&) const = default;
};

struct GcsConnection {
  static constexpr std::string_view kTag = "gcs";
  std::string endpoint;
  std::string credentials;  // A service account's key, as JSON.
  bool anonymous = false;
  auto operator<=>(const GcsConnection&) const = default;
};

struct AzureConnection {
  static constexpr std::string_view kTag = "azure";
  std::string account;
  std::string account_key;
  std::string endpoint;
  std::string sas_token;
  auto operator<=>(const AzureConnection&) const = default;
};

struct RegistryConnection {
  static constexpr std::string_view kTag = "schema_registry";
  std::string url;
  std::string username;
  std::string password;
  std::string token;
  std::string ca_file;
  std::string client_id;
  std::string client_secret;
  std::string scope;
  std::string token_url;
  std::map<std::string, std::string> headers;
  std::string context;
  bool is_glue = false;  // AWS Glue's registry, which has only `aws`.
  AwsConnection aws;

  [[nodiscard]] bool is_set() const { return is_glue || !url.empty(); }
  auto operator<=>(const RegistryConnection&) const = default;
};

struct RestConnection {
  static constexpr std::string_view kTag = "iceberg_rest";
  std::string url;
  std::string warehouse;
  std::string token;
  std::string client_id;
  std::string client_secret;
  std::string scope;
  std::string token_url;
  std::string sigv4;  // The service's name in signatures; empty if requests are not signed.
  AwsConnection aws;
  std::string ca_file;
  bool vended_credentials = false;
  std::map<std::string, std::string> headers;
  std::string google_credentials;  // A service account's key, as JSON.

  auto operator<=>(const RestConnection&) const = default;
};

struct GlueConnection {
  static constexpr std::string_view kTag = "glue";
  AwsConnection aws;
  std::string catalog_id;

  auto operator<=>(const GlueConnection&) const = default;
};

struct HiveConnection {
  static constexpr std::string_view kTag = "hive";
  std::string host;
  int port = 0;

  auto operator<=>(const HiveConnection&) const = default;
};

struct PostgresConnection {
  static constexpr std::string_view kTag = "postgres";
  std::string url;
  std::string catalog_name;

  auto operator<=>(const PostgresConnection&) const = default;
};

using Connection = std::variant<NoConnection, ConnectorConnection, AwsConnection, GcsConnection, AzureConnection,
                                RegistryConnection, RestConnection, GlueConnection, HiveConnection, PostgresConnection>;

// The connection's `type` in freshet.yaml.
inline std::string_view type_of(const Connection& connection) {
  return std::visit(Overloaded{[](const ConnectorConnection& own) -> std::string_view { return own.type; },
                               []<class BuiltIn>(const BuiltIn&) { return BuiltIn::kTag; }},
                    connection);
}

inline bool is_cloud(const Connection& connection) {
  return std::holds_alternative<AwsConnection>(connection) || std::holds_alternative<GcsConnection>(connection) ||
         std::holds_alternative<AzureConnection>(connection);
}

inline bool is_catalog(const Connection& connection) {
  return std::holds_alternative<RestConnection>(connection) || std::holds_alternative<GlueConnection>(connection) ||
         std::holds_alternative<HiveConnection>(connection) || std::holds_alternative<PostgresConnection>(connection);
}

// Where tables are kept, and how they are reached.
struct LakeDefinition {
  std::string path;
  Connection connection;
  Connection catalog;  // The catalog of record. NoConnection stands for the embedded one.
  // A REST catalog chooses where each new table goes. `path` is then the default folder, for what is in no table.
  bool catalog_places_tables = false;
  std::vector<std::string> tables;  // The full names of the flows' tables and their quarantines.
  std::string side_files;           // Empty for the usual place.
};

// The connection if it is of that kind. Otherwise an empty one, which stands for the standard credential chain.
template <class T>
T as_kind(const Connection& connection) {
  const T* held = std::get_if<T>(&connection);
  return held != nullptr ? *held : T{};
}

}  // namespace freshet
