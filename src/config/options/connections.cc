#include <algorithm>
#include <array>
#include "base/text.h"
#include "config/options/options.h"
#include "model/definition/location.h"
#include "net/postgres.h"

namespace freshet::config {
namespace {

Reader<std::string> url_reader() {
  return then<std::string>(words("URL"), [](const std::string& url) -> Result<std::string> {
    if (!url.starts_with("http://") && !url.starts_with("https://"))
      return invalid("the URL must start with https:// or http://");
    if (url.contains('@')) return invalid("the URL must not hold a user or a password; they have keys of their own");
    return without_trailing_slashes(url);
  });
}

template <class T>
Reader<Connection> connection_of(const std::string& title, std::vector<Key<T>> keys) {
  return then<Connection>(connection_object<T>(title, std::move(keys)),
                          [](T value) { return Connection(std::move(value)); });
}

Reader<Connection> aws_connection() {
  using T = AwsConnection;
  auto reader = connection_of<T>(
      "AWS",
      {
          key<T>("region", words(), &T::region, "What is left out, here and below, comes from AWS's standard chain."),
          key<T>("endpoint", url_reader(), &T::endpoint, "For a compatible store, such as MinIO."),
          key<T>("access_key", words(), &T::access_key, "With `secret_key`."),
          key<T>("secret_key", words(), &T::secret_key, "Write it as `${NAME}`."),
          key<T>("session_token", words(), &T::session_token, "For temporary keys."),
          key<T>("profile", words(), &T::profile, "A profile in `~/.aws`."),
          key<T>("role_arn", words("ARN"), &T::role_arn,
                 "A role to assume with those credentials. Its keys are renewed before they expire."),
          key<T>("external_id", words(), &T::external_id, "For a role whose trust policy asks for one."),
          key<T>("anonymous", boolean(), &T::anonymous, "Send no credentials, for a public bucket."),
          key<T>("requester_pays", boolean(), &T::requester_pays,
                 "Agree to pay for requests to a Requester Pays bucket."),
          key<T>("kms_key", words("ARN, id or alias"), &T::kms_key,
                 "The KMS key for objects written to S3. Default: the bucket's own encryption."),
      });
  return then<Connection>(std::move(reader), [](Connection connection) -> Result<Connection> {
    const T& aws = std::get<T>(connection);
    if (aws.access_key.empty() != aws.secret_key.empty()) return invalid("`access_key` and `secret_key` go together");
    if (!aws.external_id.empty() && aws.role_arn.empty()) return invalid("`external_id` needs a `role_arn`");
    if (aws.anonymous && !(aws.access_key + aws.profile + aws.role_arn).empty())
      return invalid("an `anonymous` connection takes no `access_key`, `profile` or `role_arn`");
    return connection;
  });
}

Reader<Connection> gcs_connection() {
  using T = GcsConnection;
  return connection_of<T>(
      "GCS",
      {
          key<T>("credentials", words("JSON"), &T::credentials,
                 "A service account's key, as `${NAME}`. Default: Google's application default credentials."),
          key<T>("anonymous", boolean(), &T::anonymous, "Send no credentials, for a public bucket."),
          key<T>("endpoint", url_reader(), &T::endpoint, "For an emulator. Over `http://` no credentials are sent."),
      });
}

Reader<Connection> azure_connection() {
  using T = AzureConnection;
  auto reader = connection_of<T>(
      "Azure", {
                   key<T>("account", words(), &T::account, "The storage account, for paths that do not name it."),
                   key<T>("account_key", words(), &T::account_key,
                          "Write it as `${NAME}`. Default: Azure's default credential chain."),
                   key<T>("sas_token", words(), &T::sas_token,
                          "A shared access signature, in place of the key. Write it as `${NAME}`."),
                   key<T>("endpoint", url_reader(), &T::endpoint,
                          "The account's blob endpoint, for an emulator or a national cloud."),
               });
  return then<Connection>(std::move(reader), [](Connection connection) -> Result<Connection> {
    const T& azure = std::get<T>(connection);
    if (!azure.account_key.empty() && !azure.sas_token.empty())
      return invalid("give only one of `account_key` and `sas_token`");
    return connection;
  });
}

// connections_reader() follows the name, once all have been read.
constexpr auto kNamesAws = [](auto& /*connection*/, const std::string& /*name*/) {};

// The values may be secrets, so no error repeats one.
Result<void> check_headers(const std::map<std::string, std::string>& headers) {
  for (const auto& [name, value] : headers) {
    if (name.empty() || name.find_first_of(" :\r\n") != std::string::npos)
      return invalid("'{}' is not the name of a header; write `NAME: VALUE`", excerpt(name));
    if (value.find_first_of("\r\n") != std::string::npos)
      return invalid("the header '{}' has a line break; remove it", name);
  }
  return {};
}

constexpr auto kSetHeaders = [](auto& connection, const std::vector<Named<std::string>>& headers) {
  for (const auto& [name, value] : headers) connection.headers[name] = value;
};

Result<void> check_registry_keys(const RegistryConnection& registry) {
  if (registry.is_glue) {
    if (registry == RegistryConnection{.is_glue = true}) return {};
    return invalid("Glue's registry takes only `connection`, which has the region and the credentials");
  }
  if (registry.url.empty()) return invalid("the key 'url' is missing");
  if (registry.client_id.empty() != registry.client_secret.empty() ||
      registry.client_id.empty() != registry.token_url.empty())
    return invalid("`client_id`, `client_secret` and `token_url` go together");
  if (!registry.client_id.empty() && !(registry.token + registry.username).empty())
    return invalid("with `client_id`, leave out `token` and `username`");
  if (registry.context.contains(':')) return invalid("write the `context` without colons, as in `.sales`");
  return check_headers(registry.headers);
}

Reader<Connection> registry_connection(const Context& context) {
  using T = RegistryConnection;
  const auto set_service = [](T& connection, std::size_t index) { connection.is_glue = index == 1; };
  auto reader = connection_of<T>(
      "Schema registry",
      {
          key<T>("service", one_of({"confluent", "glue"}), set_service,
                 "Confluent's API, which other registries have too, or AWS Glue Schema Registry.")
              .otherwise("confluent"),
          key<T>("url", url_reader(), &T::url, "Of a Confluent-compatible API."),
          key<T>("username", words(), &T::username, "For basic authentication."),
          key<T>("password", words(), &T::password, "Write it as `${NAME}`."),
          key<T>("token", words(), &T::token, "A bearer token."),
          key<T>("client_id", words(), &T::client_id, "For OAuth2's client credentials."),
          key<T>("client_secret", words(), &T::client_secret, "Write it as `${NAME}`."),
          key<T>("token_url", url_reader(), &T::token_url, "Where the OAuth2 token comes from."),
          key<T>("scope", words(), &T::scope, "Of the OAuth2 token."),
          key<T>("headers", map_of<Named>(words()), kSetHeaders,
                 "Sent with each request to the registry, such as Confluent Cloud's `target-sr-cluster`."),
          key<T>("context", words("name"), &T::context,
                 "The schema context that ids belong to. Default: the one that has the topic's subject."),
          key<T>("ca_file", path_reader(context), &T::ca_file, "The certificates to trust."),
          key<T>("connection", words("name"), kNamesAws, "For `glue`: an AWS connection. Default: the standard chain."),
      });
  return then<Connection>(std::move(reader), [](const Connection& connection) {
    return check_registry_keys(std::get<T>(connection)).transform([&] { return connection; });
  });
}

Reader<Connection> rest_connection(const Context& context) {
  using T = RestConnection;
  auto reader = connection_of<T>(
      "Iceberg REST",
      {
          key<T>("url", url_reader(), &T::url, "What comes before `/v1`.").required(),
          key<T>("warehouse", words(), &T::warehouse, "For a server that has several."),
          key<T>("token", words(), &T::token, "A bearer token. Write it as `${NAME}`."),
          key<T>("client_id", words(), &T::client_id, "For OAuth2's client credentials."),
          key<T>("client_secret", words(), &T::client_secret, "Write it as `${NAME}`."),
          key<T>("scope", words(), &T::scope, "Of the OAuth2 token.").otherwise("catalog"),
          key<T>("token_url", url_reader(), &T::token_url, "Default: the catalog's own `/v1/oauth/tokens`."),
          key<T>("sigv4", words("service"), &T::sigv4,
                 "Signs requests for this AWS service: `glue`, `s3tables` or `execute-api`."),
          key<T>("connection", words("name"), kNamesAws, "The AWS connection that signs. Default: the standard chain."),
          key<T>("google_credentials", words("JSON"), &T::google_credentials,
                 "A Google service account's key, as `${NAME}`, for BigLake."),
          key<T>("headers", map_of<Named>(words()), kSetHeaders,
                 "Sent with each request to the catalog. Write secrets as `${NAME}`."),
          key<T>("vended_credentials", boolean(), &T::vended_credentials,
                 "Reach tables on S3, GCS or Azure with the credentials that the catalog hands out."),
          key<T>("ca_file", path_reader(context), &T::ca_file, "The certificates to trust."),
      });
  return then<Connection>(std::move(reader), [](Connection connection) -> Result<Connection> {
    const T& rest = std::get<T>(connection);
    if (rest.client_id.empty() != rest.client_secret.empty())
      return invalid("`client_id` and `client_secret` go together");
    if (std::ranges::count(
            std::array{rest.token.empty(), rest.client_id.empty(), rest.sigv4.empty(), rest.google_credentials.empty()},
            false) > 1) {
      return invalid("give only one of `token`, `client_id`, `sigv4` and `google_credentials`");
    }
    if (rest.token.find_first_of("\r\n") != std::string::npos)
      return invalid("the `token` has a line break; remove it");
    TRY(check_headers(rest.headers));
    return connection;
  });
}

Reader<Connection> glue_connection() {
  using T = GlueConnection;
  return connection_of<T>(
      "Glue", {
                  key<T>("connection", words("name"), kNamesAws, "An AWS connection. Default: the standard chain."),
                  key<T>("catalog_id", words(), &T::catalog_id, "For another account's catalog."),
              });
}

Reader<Connection> hive_connection() {
  using T = HiveConnection;
  auto uri = then<T>(words("thrift://host:port"), [](const std::string& written) -> Result<T> {
    constexpr std::string_view kScheme = "thrift://";
    const std::size_t colon = written.rfind(':');
    const auto port = parse_number<std::uint16_t>(written.substr(colon + 1));
    if (!written.starts_with(kScheme) || !port || written.contains(','))
      return invalid("write one address, as thrift://host:9083");
    return T{written.substr(kScheme.size(), colon - kScheme.size()), *port};
  });
  return connection_of<T>(
      "Hive Metastore",
      {
          key<T>(
              "uri", std::move(uri), [](T& into, T value) { into = std::move(value); }, "Without Kerberos or TLS.")
              .required(),
      });
}

Reader<Connection> postgres_connection() {
  using T = PostgresConnection;
  return connection_of<T>(
      "PostgreSQL",
      {
          key<T>("url", postgres_url_reader(), &T::url, "As libpq takes it. Write it as `${NAME}`.").required(),
          key<T>("catalog_name", words(), &T::catalog_name, "As a catalog, its name in Iceberg's JDBC tables.")
              .otherwise("freshet"),
      });
}

std::string_view type_for(Cloud cloud) {
  return cloud == Cloud::aws ? AwsConnection::kTag : cloud == Cloud::gcs ? GcsConnection::kTag : AzureConnection::kTag;
}

Reader<Connection> connection_reader(const Context& context) {
  std::vector<Reader<Connection>> readers;
  for (const ConnectionOptions* declared : connector_options().connections) readers.push_back(declared->options());
  readers.append_range(std::array{aws_connection(), gcs_connection(), azure_connection(), registry_connection(context),
                                  rest_connection(context), glue_connection(), hive_connection(),
                                  postgres_connection()});
  Shape shape{.form = Shape::Form::any_of};
  std::vector<std::string> types;
  for (const Reader<Connection>& reader : readers) {
    shape.parts.push_back(reader.shape);
    types.push_back(reader.shape.options.front().shape.choices.front());
  }
  return {std::move(shape), [readers, types](const Node& node) -> Result<Connection> {
            TRY(expect(node, Node::Form::map));
            const Node* type = node.find("type");
            if (type == nullptr)
              return invalid_at(node.key.place, "the key 'type' is missing; it is one of {}", join(types, ", "));
            TRY_ASSIGN(const std::size_t index, one_of(types).read(*type));
            return readers[index].read(node);
          }};
}

Result<Connection> with_aws(Connection connection, const AwsConnection& aws) {
  for (const ConnectionOptions* declared : connector_options().connections) {
    if (declared->name() == type_of(connection)) return declared->with_aws(connection, aws);
  }
  std::visit(
      [&](auto& own) {
        if constexpr (requires { own.aws; }) own.aws = aws;
      },
      connection);
  return connection;
}

}  // namespace

Reader<std::map<std::string, Connection>> connections_reader(const Context& context) {
  using T = std::map<std::string, Connection>;
  auto named = map_of<Named>(connection_reader(context));
  return {std::move(named.shape), [read = std::move(named.read)](const Node& node) -> Result<T> {
            TRY_ASSIGN(const auto entries, read(node));
            Context all;
            for (const auto& [name, connection] : entries) all.connections[name] = connection;
            for (const Node& entry : node.items) {
              const Node* name = entry.find("connection");
              if (name == nullptr) continue;
              TRY_ASSIGN(const Connection aws, connection_name_reader(all, AwsConnection::kTag).read(*name));
              Connection& own = all.connections.at(entry.key.text);
              TRY_ASSIGN(own, at(name->place, with_aws(own, std::get<AwsConnection>(aws))));
            }
            return std::move(all.connections);
          }};
}

Reader<std::string> catalog_name_reader(const Context& context) {
  auto reader = words("name");
  reader.read = [read = std::move(reader.read), &context](const Node& node) -> Result<std::string> {
    TRY_ASSIGN(const Connection connection, connection_name_reader(context).read(node));
    if (is_catalog(connection)) return read(node);
    return invalid_at(node.place,
                      "a connection of type {} is not a catalog; those are iceberg_rest, glue, hive and postgres",
                      type_of(connection));
  };
  return reader;
}

Reader<Connection> connection_name_reader(const Context& context, std::string_view type) {
  return then<Connection>(words("name"), [&context, type](const std::string& name) -> Result<Connection> {
    if (const auto found = context.connections.find(name); found != context.connections.end()) {
      if (type.empty() || type_of(found->second) == type) return found->second;
      return invalid("the connection '{}' is of type {}, but this needs one of type {}", name, type_of(found->second),
                     type);
    }
    std::vector<std::string> names;
    names.reserve(context.connections.size());
    for (const auto& [known, connection] : context.connections) names.push_back(known);
    const std::string hint = suggestion(name, names);
    return invalid("there is no connection '{}'; {}", name, hint.empty() ? "add it under `connections:`" : hint);
  });
}

Result<Connection> only_connection(const Context& context, std::string_view type) {
  Connection only;
  for (const auto& [name, connection] : context.connections) {
    if (type_of(connection) != type) continue;
    if (type_of(only) == type)
      return invalid("there are several connections of type {}; say which with `connection: NAME`", type);
    only = connection;
  }
  return only;
}

Result<Connection> connection_for(const Context& context, const std::string& path, const Connection& named) {
  const Cloud cloud = Location::parse(path).cloud;
  const bool is_named = !std::holds_alternative<NoConnection>(named);
  if (cloud == Cloud::none) return is_named ? invalid("a local path takes no `connection`") : Result<Connection>();
  if (!is_named) return only_connection(context, type_for(cloud));
  if (type_of(named) != type_for(cloud))
    return invalid("{} needs a connection of type {}, not {}", path, type_for(cloud), type_of(named));
  return named;
}

Reader<std::string> postgres_url_reader() {
  return then<std::string>(words("PostgreSQL URL"), [](const std::string& written) {
    return net::check_postgres_url(written).transform([&] { return written; });
  });
}

}  // namespace freshet::config
