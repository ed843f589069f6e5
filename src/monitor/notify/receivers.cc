#include "monitor/notify/receivers.h"

#include <array>
#include <utility>

#include "base/text.h"
#include "monitor/sending.h"
#include "net/http.h"
#include "net/smtp.h"

namespace freshet::monitor {
namespace {

std::string details_of(const JsonView& notification) {
  const JsonView why = notification["why"];
  if (why.is_null() || why["cause"].words() == "none" || notification["event"].words() == "recovered") return "";
  std::string details = text("\nOrigin: {}\nCause: {}\n", why["origin"].words(), why["cause"].words());
  for (const std::string& line : why["evidence"].texts()) details += text("- {}\n", line);
  return details + why["advice"].words() + "\n";
}

// Slack takes these three for markup, such as a mention of the whole channel.
std::string slack_text(const std::string& words) {
  std::string escaped;
  for (const char c : words) escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string{c};
  return escaped;
}

}  // namespace

std::string_view type_of(const Receiver& receiver) {
  constexpr std::array<std::string_view, 3> kTypes{"webhook", "slack", "email"};
  return kTypes.at(std::to_underlying(receiver.type));
}

std::string target_of(const Receiver& receiver) {
  return receiver.type == Receiver::Type::email ? join(receiver.to, ", ") : net::origin_of(receiver.url);
}

Result<void> deliver(const Receiver& receiver, const JsonView& notification) {
  const std::string summary = notification["summary"].words();
  const std::string whole = summary + "\n" + details_of(notification);
  if (receiver.type == Receiver::Type::email) {
    return net::send_mail({receiver.url, receiver.username, receiver.password, receiver.ca_file, receiver.from,
                           receiver.to, notification["at"].time().value_or(Time()), "[Freshet] " + summary, whole});
  }
  const Json body = receiver.type == Receiver::Type::slack
                        ? Json::object({{"text", slack_text(whole)}, {"mrkdwn", false}})
                        : notification.json();
  return post(receiver.url, receiver.headers, "application/json", body.text(), receiver.ca_file);
}

}  // namespace freshet::monitor
