// The API apart from its transport, so that a command can also ask it within its own process.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "model/definition/monitoring.h"

namespace freshet::server {

// The parameter by which the command line and the console say who they are.
constexpr const char* kCallerParameter = "by";

struct Request {
  std::string method = "GET";
  std::string path;
  std::multimap<std::string, std::string> parameters;  // Of the query, of a form, and of the route's pattern.
  std::string body;
  Role role = Role::admin;
  bool has_token = true;  // Without one, a refusal is a 401.

  // Empty if there is none.
  [[nodiscard]] std::string operator[](const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const { return (*this)[name] == "true" || (*this)[name] == "1"; }
  // The name that it gives for its user. Nothing verifies that, because tokens have no names.
  [[nodiscard]] std::string caller() const;
};

struct Reply {
  Reply(const Json& json, int code = 200) : status(code), body(json.text()) {}
  Reply(std::string content, std::string content_type, int code = 200)
      : status(code), body(std::move(content)), type(std::move(content_type)) {}

  int status;
  std::string body;
  std::string type = "application/json";
  std::map<std::string, std::string> headers;
};

// {"ok": false, "error": message}
Reply refusal(int status, std::string_view message);
// Nothing if the request has that role.
std::optional<Reply> refusal_unless(const Request& request, Role role);

// Routes are added before any request is answered.
class Router {
 public:
  // A failure is answered with 400 if it is Fault::invalid, 404 if not found, 409 if a conflict, and otherwise 503.
  // A handler that throws is answered with 503 too.
  using Handler = std::function<Result<Reply>(const Request&)>;

  // In `pattern`, `:name` takes one part of the path as that parameter, and a last `*` takes all the rest.
  // The first that matches answers. HEAD is answered like GET, and the method `*` matches any.
  void add(std::string method, std::string_view pattern, Role role, Handler handler);
  [[nodiscard]] Reply answer(Request request) const;

 private:
  struct Entry {
    std::string method;
    std::vector<std::string> parts;
    Role role = Role::admin;
    Handler handler;
  };

  std::vector<Entry> entries_;
};

}  // namespace freshet::server
