#include "net/aws.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/RetryStrategy.h>
#include <aws/core/platform/Environment.h>
#include <aws/core/utils/xml/XmlSerializer.h>
#include <aws/crt/io/Bootstrap.h>

#include <map>
#include <mutex>

#include "base/result.h"
#include "base/text.h"
#include "net/aws_signing.h"
#include "net/tokens.h"

namespace freshet::net {
namespace {

constexpr long kAwsAttempts = 4;

// A bootstrap that is never destroyed. At exit, the SDK's own would wait forever for the credential providers that use
// it, such as that of a web identity.
std::shared_ptr<Aws::Crt::Io::ClientBootstrap> lasting_bootstrap() {
  constexpr std::size_t kMostHosts = 8;
  constexpr std::size_t kCachedSeconds = 30;
  Aws::Crt::Io::EventLoopGroup loops(1);
  Aws::Crt::Io::DefaultHostResolver resolver(loops, kMostHosts, kCachedSeconds);
  static auto* const kBootstrap = new Aws::Crt::Io::ClientBootstrap(loops, resolver);
  return {kBootstrap, [](Aws::Crt::Io::ClientBootstrap* /*kept*/) {}};
}

// It is never shut down: its clients live until the process ends.
void start_sdk() {
  [[maybe_unused]] static const bool kStarted = [] {
    Aws::SDKOptions options;
    options.httpOptions.installSigPipeHandler = true;
    options.httpOptions.compliantRfc3986Encoding = true;
    options.httpOptions.preservePathSeparators = true;
    options.ioOptions.clientBootstrap_create_fn = lasting_bootstrap;
    Aws::InitAPI(options);
    return true;
  }();
}

std::string endpoint_of(const AwsConnection& connection, std::string_view service) {
  if (!connection.endpoint.empty()) return connection.endpoint;
  const std::string own = Aws::Environment::GetEnv(text("AWS_ENDPOINT_URL_{}", service).c_str());
  return own.empty() ? Aws::Environment::GetEnv("AWS_ENDPOINT_URL") : own;
}

std::string sts_url(const AwsConnection& connection, const std::string& region) {
  std::string url = Aws::Environment::GetEnv("AWS_ENDPOINT_URL_STS");
  if (url.empty()) url = endpoint_of(connection, "STS");
  return url.empty() ? aws_url("sts", region) + "/" : url;
}

// The SDK's own provider for this does not say why it failed.
Result<AwsKeys> assume_role(const AwsConnection& connection, const AwsSigner& signer) {
  TRY(signer.keys());
  HttpRequest request{.url = sts_url(connection, signer.region()),
                      .headers = {"Content-Type: application/x-www-form-urlencoded"},
                      .ca_file = Aws::Environment::GetEnv("AWS_CA_BUNDLE"),
                      .method = "POST",
                      .body = text("Action=AssumeRole&Version=2011-06-15&RoleSessionName=freshet&RoleArn={}",
                                   url_escape(connection.role_arn))};
  if (!connection.external_id.empty()) request.body += "&ExternalId=" + url_escape(connection.external_id);
  signer.prepare(request);
  TRY_ASSIGN(const HttpResponse answer, within(origin_of(request.url), http_send_repeatable(request)));
  const auto document = Aws::Utils::Xml::XmlDocument::CreateFromXmlString(answer.body);
  const auto text_at = [&](std::string_view path) {
    Aws::Utils::Xml::XmlNode node = document.GetRootElement();
    for (const std::string& name : split(path, '/')) node = node.IsNull() ? node : node.FirstChild(name);
    return node.IsNull() ? "" : Aws::Utils::Xml::DecodeEscapedXmlText(node.GetText());
  };
  const auto given = [&](std::string_view name) { return text_at(text("AssumeRoleResult/Credentials/{}", name)); };
  const Aws::Utils::DateTime expiry(given("Expiration"), Aws::Utils::DateFormat::ISO_8601);
  if (given("AccessKeyId").empty() || !expiry.WasParseSuccessful()) {
    return fail(Fault::transient,
                "STS answered {} {}; check the right sts:AssumeRole, the role's trust policy and `external_id`",
                answer.status, text_at("Error/Code"));
  }
  return AwsKeys{given("AccessKeyId"), given("SecretAccessKey"), given("SessionToken"),
                 Time(Duration(expiry.Millis()))};
}

class RoleCredentials final : public Aws::Auth::AWSCredentialsProvider {
 public:
  // All clients of a connection share its role's keys.
  static std::shared_ptr<RoleCredentials> of(const AwsConnection& connection) {
    static std::mutex mutex;
    static auto& roles = *new std::map<AwsConnection, std::shared_ptr<RoleCredentials>>;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<RoleCredentials>& role = roles[connection];
    if (!role) role = std::make_shared<RoleCredentials>(connection);
    return role;
  }

  explicit RoleCredentials(const AwsConnection& connection)
      : keys_([connection, signer = std::shared_ptr<AwsSigner>()]() mutable {
          AwsConnection own = connection;
          own.role_arn.clear();
          if (!signer) signer = make_aws_signer(own, "sts");
          return within(text("cannot assume the role {}", connection.role_arn), assume_role(connection, *signer));
        }) {}

  Result<AwsKeys> current() { return keys_.current(); }

  Aws::Auth::AWSCredentials GetAWSCredentials() override {
    const auto keys = current();
    if (!keys) return {};
    return {keys->access_key, keys->secret_key, keys->session_token, Aws::Utils::DateTime(keys->expires_at)};
  }

 private:
  Renewed<AwsKeys> keys_;
};

class ConnectionSigner final : public AwsSigner {
 public:
  ConnectionSigner(const AwsConnection& connection, std::string service)
      : connection_(connection), settings_(aws_settings(connection, "")), service_(std::move(service)) {}

  void prepare(HttpRequest& request) const override {
    const AwsKeys own = keys().value_or(AwsKeys{});
    request.aws_scope = region() + ":" + service_;
    request.username = own.access_key;
    request.password = own.secret_key;
    if (!own.session_token.empty()) request.headers.push_back("X-Amz-Security-Token: " + own.session_token);
  }

  [[nodiscard]] Result<AwsKeys> keys() const override {
    TRY(check_role(connection_));
    const Aws::Auth::AWSCredentials own = settings_.credentials->GetAWSCredentials();
    if (own.IsEmpty()) return fail(Fault::transient, "AWS's standard chain has no credentials");
    return AwsKeys{own.GetAWSAccessKeyId(), own.GetAWSSecretKey(), own.GetSessionToken(),
                   Time(Duration(own.GetExpiration().Millis()))};
  }

  [[nodiscard]] const std::string& region() const override { return settings_.client.region; }

 private:
  AwsConnection connection_;
  AwsSettings settings_;
  std::string service_;
};

}  // namespace

AwsSettings aws_settings(const AwsConnection& connection, std::string_view service) {
  start_sdk();
  const std::string endpoint = endpoint_of(connection, service);
  // Otherwise the SDK asks the machine's metadata service for a region that is not needed.
  const bool placed = !connection.region.empty() || !endpoint.empty();
  AwsSettings settings{connection.profile.empty()
                           ? Aws::Client::ClientConfiguration(Aws::Client::ClientConfigurationInitValues{placed})
                           : Aws::Client::ClientConfiguration(connection.profile.c_str(), placed)};
  Aws::Client::ClientConfiguration& client = settings.client;
  if (!connection.region.empty()) client.region = connection.region;
  client.endpointOverride = endpoint;
  client.caFile = Aws::Environment::GetEnv("AWS_CA_BUNDLE");
  client.allowSystemProxy = true;
  client.disableExpectHeader = true;  // It costs an upload one more round trip.
  client.connectTimeoutMs = 5'000;
  client.requestTimeoutMs = 30'000;
  client.retryStrategy = std::make_shared<Aws::Client::StandardRetryStrategy>(kAwsAttempts);
  // Several compatible stores refuse the trailing checksums that the SDK would add.
  client.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  client.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;

  if (connection.anonymous) {
    settings.credentials = std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>();
  } else if (!connection.role_arn.empty()) {
    settings.credentials = RoleCredentials::of(connection);
  } else if (connection.access_key.empty()) {
    // The member credentialProviderConfig would lack the region and the proxy that were set above.
    auto chain = client.ResolveCredentialProviderConfig();
    if (!connection.profile.empty()) chain.profile = connection.profile;
    settings.credentials = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>(chain);
  } else {
    settings.credentials = std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(
        connection.access_key, connection.secret_key, connection.session_token);
  }
  return settings;
}

std::string aws_url(std::string_view service, const std::string& region) {
  return text("https://{}.{}.amazonaws.com{}", service, region, region.starts_with("cn-") ? ".cn" : "");
}

std::unique_ptr<AwsSigner> make_aws_signer(const AwsConnection& connection, const std::string& service) {
  return std::make_unique<ConnectionSigner>(connection, service);
}

Result<void> check_role(const AwsConnection& connection) {
  if (!connection.role_arn.empty()) TRY(RoleCredentials::of(connection)->current());
  return {};
}

}  // namespace freshet::net
