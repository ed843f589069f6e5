// What all clients of AWS's SDK share. This header is slow to compile.
#pragma once

#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/ClientConfiguration.h>

#include <memory>
#include <string>
#include <string_view>

#include "model/definition/connection.h"

namespace freshet::net {

struct AwsSettings {
  Aws::Client::ClientConfiguration client;
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials;
};

// Starts the SDK on first use. `service` is as in AWS_ENDPOINT_URL_<SERVICE>.
AwsSettings aws_settings(const AwsConnection& connection, std::string_view service);

// The address of a service in a region, without a slash at its end. `service` is as in host names.
std::string aws_url(std::string_view service, const std::string& region);

}  // namespace freshet::net
