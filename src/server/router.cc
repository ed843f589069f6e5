#include "server/router.h"

#include <utility>

#include "base/invariant.h"
#include "base/text.h"

namespace freshet::server {
namespace {

int status_of(Fault fault) {
  switch (fault) {
    case Fault::invalid: return 400;
    case Fault::not_found: return 404;
    case Fault::conflict: return 409;
    case Fault::transient:
    case Fault::exhausted:
    case Fault::cancelled:
    case Fault::outcome_unknown:
    case Fault::internal: return 503;
  }
  std::unreachable();
}

bool matches(const std::vector<std::string>& pattern, const std::vector<std::string>& parts) {
  if (pattern.back() == "*" ? parts.size() < pattern.size() : parts.size() != pattern.size()) return false;
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    if (pattern[index] != parts[index] && pattern[index] != "*" && !pattern[index].starts_with(':')) return false;
  }
  return true;
}

}  // namespace

std::string Request::operator[](const std::string& name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

std::string Request::caller() const {
  std::string name = excerpt((*this)[kCallerParameter], 100);
  std::erase_if(name, [](unsigned char c) { return c < ' '; });
  return name.empty() ? "the API" : name;
}

Reply refusal(int status, std::string_view message) {
  return {Json::object({{"ok", false}, {"error", message}}), status};
}

std::optional<Reply> refusal_unless(const Request& request, Role role) {
  if (request.role >= role) return std::nullopt;
  if (request.has_token)
    return refusal(403, role == Role::admin ? "this needs an admin token" : "this needs a read or admin token");
  return refusal(401, "this needs a token: one of `server.tokens`, or the one in .freshet/coordinator.lock");
}

void Router::add(std::string method, std::string_view pattern, Role role, Handler handler) {
  entries_.push_back({std::move(method), split(pattern, '/'), role, std::move(handler)});
}

Reply Router::answer(Request request) const {
  const std::vector<std::string> parts = split(request.path, '/');
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  bool has_path = false;
  for (const Entry& entry : entries_) {
    if (!matches(entry.parts, parts)) continue;
    has_path |= entry.parts.back() != "*";
    if (entry.method != method && entry.method != "*") continue;
    if (auto refused = refusal_unless(request, entry.role)) return *std::move(refused);
    for (std::size_t index = 0; index < entry.parts.size(); ++index) {
      if (!entry.parts[index].starts_with(':')) continue;
      request.parameters.erase(entry.parts[index].substr(1));
      request.parameters.emplace(entry.parts[index].substr(1), parts[index]);
    }
    auto reply = contain_exceptions([&] { return entry.handler(request); });
    if (reply) return *std::move(reply);
    return refusal(status_of(reply.error().fault), describe(reply.error()));
  }
  return has_path ? refusal(405, text("this path does not take {}", excerpt(request.method)))
                  : refusal(404, "there is no such route; /api/v1/openapi.json lists them");
}

}  // namespace freshet::server
