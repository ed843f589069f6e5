#include "commands/dispatch/remote.h"

#include <chrono>
#include <utility>

#include "base/json.h"
#include "net/http.h"

namespace freshet::commands {

Remote::Remote(const ProjectAccess& access)
    : address_((access.server.contains("://") ? "" : "http://") +
               access.server.substr(0, access.server.find_last_not_of('/') + 1)),
      token_(access.token),
      ca_file_(access.ca_file) {}

Remote::Remote(const control::LockHolder& holder, const ProjectAccess& access)
    : address_(holder.address), token_(holder.token), ca_file_(access.ca_file) {}

Result<server::Reply> Remote::ask(const server::Request& request) const {
  using namespace std::chrono_literals;
  net::HttpRequest sent{.url = address_ + request.path,
                        .headers = {"Content-Type: application/json"},
                        .ca_file = ca_file_,
                        .method = request.method,
                        .body = request.body,
                        .timeout = request.method == "GET" ? 3min : std::chrono::minutes(7 * 24h),
                        .is_direct = net::is_loopback(net::host_in(address_.substr(address_.find("://") + 3)))};
  for (const auto& [name, value] : request.parameters)
    sent.url += text("{}{}={}", sent.url.contains('?') ? '&' : '?', name, net::url_escape(value));
  if (!token_.empty()) sent.headers.push_back("Authorization: Bearer " + token_);
  TRY_ASSIGN(net::HttpResponse response,
             within(text("the server at {} did not answer", net::origin_of(address_)), net::http_send(sent)));
  if (!response.body.starts_with('{'))
    return fail(Fault::transient, "the answer of {} is not Freshet's: status {}", net::origin_of(address_),
                response.status);
  return server::Reply(Json::raw(std::move(response.body)), static_cast<int>(response.status));
}

control::LockHolder local_holder(const ProjectAccess& access) {
  return control::ProjectLock::holder(access.folder + "/.freshet");
}

std::optional<Remote> find_server(const ProjectAccess& access) {
  if (!access.server.empty()) return Remote(access);
  const control::LockHolder holder = local_holder(access);
  if (holder.address.empty()) return std::nullopt;
  // The file may be left from a coordinator whose process id and port others have now, or that is frozen.
  const auto answer = net::http_send({.url = holder.address + "/api/v1/session",
                                      .headers = {"Authorization: Bearer " + holder.token},
                                      .timeout = std::chrono::seconds(10),
                                      .is_direct = true});
  return answer && answer->status == 200 ? std::optional(Remote(holder, access)) : std::nullopt;
}

Ending report_refusal(const Result<server::Reply>& reply) {
  if (!reply) return report(reply.error(), Exit::failed);
  std::string message = JsonView::parse(reply->body)["error"].words();
  if (reply->status == 401) message += "; give it with --token, or in FRESHET_TOKEN";
  if (reply->status >= 500) return report({Fault::transient, message}, Exit::failed);
  return report({reply->status == 404 ? Fault::not_found : Fault::invalid, message}, Exit::usage);
}

}  // namespace freshet::commands
