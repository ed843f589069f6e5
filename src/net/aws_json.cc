#include "net/aws_json.h"

#include <aws/core/AmazonSerializableWebServiceRequest.h>
#include <aws/core/auth/AWSAuthSigner.h>
#include <aws/core/client/AWSErrorMarshaller.h>
#include <aws/core/client/AWSJsonClient.h>
#include <aws/core/http/URI.h>
#include <aws/core/utils/Outcome.h>
#include <aws/core/utils/stream/ResponseStream.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "net/aws.h"
#include "net/aws_signing.h"

namespace freshet::net {
namespace {

using nlohmann::json;

class Request final : public Aws::AmazonSerializableWebServiceRequest {
 public:
  Request(const AwsService& service, std::string_view action, std::string body)
      : service_(service), action_(action), body_(std::move(body)) {}

  [[nodiscard]] const char* GetServiceRequestName() const override { return action_.c_str(); }
  [[nodiscard]] Aws::String SerializePayload() const override { return body_; }
  [[nodiscard]] Aws::Http::HeaderValueCollection GetHeaders() const override {
    return {{"content-type", text("application/x-amz-json-{}", service_.json_version)},
            {"x-amz-target", text("{}.{}", service_.target, action_)}};
  }

 private:
  AwsService service_;
  std::string action_;
  std::string body_;
};

std::string service_url(const Aws::Client::ClientConfiguration& client, const AwsService& service) {
  return client.endpointOverride.empty() ? aws_url(service.name, client.region) : client.endpointOverride;
}

// IAM names a right SERVICE:ACTION, with two exceptions that matter here.
std::string right_for(const AwsService& service, std::string_view action) {
  return text("{}:{}", service.name == std::string_view(kCloudWatch.name) ? "cloudwatch" : service.name,
              action == "DeleteMessageBatch" ? "DeleteMessage" : action);
}

class Client final : public AwsJsonClient, Aws::Client::AWSJsonClient {
 public:
  Client(AwsConnection connection, const AwsSettings& settings, const AwsService& service)
      : AWSJsonClient(
            settings.client,
            std::make_shared<Aws::Client::AWSAuthV4Signer>(settings.credentials, service.name, settings.client.region),
            std::make_shared<Aws::Client::JsonErrorMarshaller>()),
        connection_(std::move(connection)),
        service_(service),
        endpoint_(service_url(settings.client, service)) {}

  [[nodiscard]] Result<json> call(std::string_view action, const json& request) const override {
    return parsed(action, send(action, request, Fault::transient));
  }

  [[nodiscard]] Result<std::string> call_for_text(std::string_view action, const json& request) const override {
    return send(action, request, Fault::transient);
  }

  [[nodiscard]] Result<json> change(std::string_view action, const json& request) const override {
    return parsed(action, send(action, request, Fault::outcome_unknown));
  }

 private:
  static Result<json> parsed(std::string_view action, const Result<std::string>& body) {
    if (!body) return std::unexpected(body.error());
    if (body->empty()) return json::object();
    json response = json::parse(*body, nullptr, /*allow_exceptions=*/false);
    if (!response.is_object()) return fail(Fault::transient, "the answer to {} is not JSON; check `endpoint`", action);
    return response;
  }

  [[nodiscard]] Result<std::string> send(std::string_view action, const json& content, Fault after_retry) const {
    TRY(check_role(connection_));
    Fault fault = Fault::transient;
    Request request(service_, action, content.dump(-1, ' ', false, json::error_handler_t::replace));
    request.SetRequestRetryHandler([&](const Aws::AmazonWebServiceRequest& /*request*/) { fault = after_retry; });
    auto outcome = MakeRequestWithUnparsedResponse(Aws::Http::URI(endpoint_), request);
    if (!outcome.IsSuccess()) {
      const auto& error = outcome.GetError();
      const std::string name = error.GetExceptionName().substr(error.GetExceptionName().find('#') + 1);
      std::string message = text("{}: {}", name.empty() ? "no answer" : name, error.GetMessage());
      if (name.starts_with("AccessDenied")) message += text("; it needs the right {}", right_for(service_, action));
      return std::unexpected(Error{.fault = fault, .message = message, .code = name});
    }
    std::ostringstream body;
    body << outcome.GetResult().GetPayload().GetUnderlyingStream().rdbuf();
    return std::move(body).str();
  }

  AwsConnection connection_;
  AwsService service_;
  std::string endpoint_;
};

}  // namespace

std::unique_ptr<AwsJsonClient> make_aws_json_client(const AwsConnection& connection, const AwsService& service) {
  return std::make_unique<Client>(connection, aws_settings(connection, service.environment_name), service);
}

}  // namespace freshet::net
