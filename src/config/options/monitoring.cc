// `notify` and `reports`.
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/text.h"
#include "config/options/options.h"

namespace freshet::config {
namespace {

using namespace std::chrono_literals;

// No error repeats the URL, because its path may be a secret.
Reader<std::string> web_address() {
  return then<std::string>(one_line("URL"), [](const std::string& url) -> Result<std::string> {
    if (url.starts_with("http://") || url.starts_with("https://")) return url;
    return invalid("the URL must start with https:// or http://");
  });
}

Reader<std::string> mail_address() {
  return then<std::string>(one_line("address"), [](const std::string& address) -> Result<std::string> {
    if (address.contains('@') && address.find_first_of("<>, ") == std::string::npos) return address;
    return invalid("write a bare address, such as oncall@example.com");
  });
}

Reader<std::map<std::string, std::string>> headers_reader() {
  using Headers = std::map<std::string, std::string>;
  return then<Headers>(map_of<Named>(one_line("text")), [](const auto& written) -> Result<Headers> {
    Headers headers;
    for (const auto& [name, value] : written) {
      if (name.find_first_of(": \r\n") != std::string::npos) return invalid("'{}' is no header's name", excerpt(name));
      headers[name] = value;
    }
    return headers;
  });
}

// A receiver or a report while it is read. `kinds` counts the keys that choose its type, of which there must be one.
template <class T>
struct OneKind : T {
  int kinds = 0;
};

template <class T>
auto as_type(typename T::Type type, auto member) {
  return [type, member](OneKind<T>& into, auto value) {
    into.type = type;
    into.*member = std::move(value);
    ++into.kinds;
  };
}

Reader<std::string> smtp_reader() {
  return then<std::string>(one_line("URL"), [](const std::string& url) -> Result<std::string> {
    if (url.starts_with("smtp://") || url.starts_with("smtps://")) return url;
    if (!url.contains("://")) return "smtp://" + url;
    return invalid("write it as smtp://host:587 or smtps://host:465");
  });
}

Reader<std::string> statsd_reader() {
  return then<std::string>(words("host:port"), [](const std::string& address) -> Result<std::string> {
    const std::size_t colon = address.rfind(':');
    if (colon != std::string::npos && !address.contains('/') && parse_number<std::uint16_t>(address.substr(colon + 1)))
      return address;
    return invalid("write it as host:port, such as localhost:8125");
  });
}

}  // namespace

Reader<Receiver> receiver_reader(const Context& context) {
  using T = OneKind<Receiver>;
  using Type = Receiver::Type;
  auto receiver = object<T>(
      "Receiver",
      {
          key<T>("webhook", web_address(), as_type<Receiver>(Type::webhook, &T::url),
                 "Gets each notification as a JSON POST."),
          key<T>("slack", web_address(), as_type<Receiver>(Type::slack, &T::url),
                 "The URL of an incoming webhook. Write it as `${NAME}`."),
          key<T>("email", list_of(mail_address()), as_type<Receiver>(Type::email, &T::to), "Whom to write to."),
          key<T>("headers", headers_reader(), &T::headers, "Sent to a webhook, such as `Authorization`."),
          key<T>("smtp", smtp_reader(), &T::url,
                 "For email: `smtp://host:587`, which uses STARTTLS if it is offered, or `smtps://host:465`."),
          key<T>("from", mail_address(), &T::from, "For email: the sender. Default: the first of `email`."),
          key<T>("username", one_line("text"), &T::username, "With it, email is sent only over TLS."),
          key<T>("password", one_line("text"), &T::password, "Write it as `${NAME}`."),
          key<T>("ca_file", path_reader(context), &T::ca_file, "Certificates to trust, in place of the system's."),
      });
  return then<Receiver>(std::move(receiver), [](T value) -> Result<Receiver> {
    if (value.kinds != 1) return invalid("a receiver has one of `webhook`, `slack` and `email`");
    if ((value.type == Type::email) != value.url.starts_with("smtp")) return invalid("`email` and `smtp` go together");
    if (value.type == Type::email && value.to.empty()) return invalid("`email` needs an address");
    if (value.type == Type::email && value.from.empty()) value.from = value.to.front();
    return static_cast<const Receiver&>(value);
  });
}

Reader<Report> report_reader(const Context& context) {
  using T = OneKind<Report>;
  using Type = Report::Type;
  const auto set_token = [](T& into, const std::string& token) { into.headers["Authorization"] = "Token " + token; };
  const auto set_aws = [](T& into, const Connection& connection) { into.aws = as_kind<AwsConnection>(connection); };
  auto report = object<T>(
      "Report",
      {
          key<T>("statsd", statsd_reader(), as_type<Report>(Type::statsd, &T::target),
                 "Over UDP, with Datadog's tags."),
          key<T>("otlp", web_address(), as_type<Report>(Type::otlp, &T::target),
                 "An OTLP/HTTP endpoint. Without a path, `/v1/metrics` is added."),
          key<T>("influxdb", web_address(), as_type<Report>(Type::influxdb, &T::target),
                 "The URL to write to, such as `http://host:8086/api/v2/write?org=acme&bucket=freshet`."),
          key<T>("cloudwatch", words("namespace"), as_type<Report>(Type::cloudwatch, &T::target),
                 "The namespace to put metrics in."),
          key<T>("headers", headers_reader(), &T::headers, "For OTLP and InfluxDB."),
          key<T>("token", one_line("text"), set_token, "InfluxDB's. Write it as `${NAME}`."),
          key<T>("connection", connection_name_reader(context, AwsConnection::kTag), set_aws,
                 "For CloudWatch. Default: AWS's standard chain."),
          key<T>("every", positive_duration(), &T::every, "How often to push. Default: `10s`, and `1m` to CloudWatch."),
      });
  return then<Report>(std::move(report), [](T value) -> Result<Report> {
    if (value.kinds != 1) return invalid("a report has one of `statsd`, `otlp`, `influxdb` and `cloudwatch`");
    if (value.every == 0s) value.every = value.type == Type::cloudwatch ? 60s : 10s;
    const bool is_bare = value.target.find('/', value.target.find("://") + 3) >= value.target.size() - 1;
    if (is_bare && value.target.ends_with('/')) value.target.pop_back();
    if (is_bare && value.type == Type::otlp) value.target += "/v1/metrics";
    if (is_bare && value.type == Type::influxdb) value.target += "/api/v2/write?bucket=freshet";
    return static_cast<const Report&>(value);
  });
}

}  // namespace freshet::config
