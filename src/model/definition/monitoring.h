// Who is told of a project's state, and who may ask. These hold secrets.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/definition/connection.h"

namespace freshet {

struct Receiver {
  enum class Type : std::uint8_t { webhook, slack, email };
  Type type = Type::webhook;
  std::string url;  // For email, the SMTP server's.
  std::map<std::string, std::string> headers;
  std::vector<std::string> to;
  std::string from;
  std::string username;
  std::string password;
  std::string ca_file;

  auto operator<=>(const Receiver&) const = default;
};

struct Report {
  enum class Type : std::uint8_t { statsd, otlp, influxdb, cloudwatch };
  Type type = Type::statsd;
  std::string target;  // An address, a URL, or CloudWatch's namespace.
  std::map<std::string, std::string> headers;
  AwsConnection aws;
  Duration every{};

  auto operator<=>(const Report&) const = default;
};

// Each role may do all that the roles before it may.
enum class Role : std::uint8_t { anyone, lookup, read, admin };

struct ServerDefinition {
  std::map<std::string, Role> tokens;
  std::string certificate;  // With `key`, the paths of PEM files. Empty without TLS.
  std::string key;

  bool operator==(const ServerDefinition&) const = default;
};

struct ControlDefinition {
  std::string url;  // PostgreSQL's. Empty for the SQLite file.
  Duration lease{};

  bool operator==(const ControlDefinition&) const = default;
};

}  // namespace freshet
