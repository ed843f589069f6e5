// `server` and `control`.
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "config/options/options.h"

namespace freshet::config {
namespace {

using namespace std::chrono_literals;

Key<ServerDefinition> tokens_of(std::string name, Role role, std::string doc) {
  auto token = then<std::string>(one_line("token"), [](const std::string& written) -> Result<std::string> {
    if (written.size() >= 16 && !written.contains(' ')) return written;
    return invalid("a token needs at least 16 characters and no space; `openssl rand -hex 24` makes one");
  });
  const auto add = [role](ServerDefinition& into, const std::vector<std::string>& tokens) {
    for (const std::string& each : tokens) into.tokens[each] = role;
  };
  return key<ServerDefinition>(std::move(name), list_of(std::move(token)), add, std::move(doc));
}

}  // namespace

Reader<ServerDefinition> server_reader(const Context& context) {
  using T = ServerDefinition;
  auto tokens = object<T>("Tokens", {
                                        tokens_of("admin", Role::admin, "May do everything. Write each as `${NAME}`."),
                                        tokens_of("read", Role::read, "May read status, metrics, tables and lookups."),
                                        tokens_of("lookup", Role::lookup, "May read lookups, and nothing else."),
                                    });
  auto tls = object<T>(
      "TLS", {
                 key<T>("certificate", path_reader(context), &T::certificate, "A PEM file, with the chain.").required(),
                 key<T>("key", path_reader(context), &T::key, "A PEM file.").required(),
             });
  const auto set_tls = [](T& into, const T& files) {
    into.certificate = files.certificate;
    into.key = files.key;
  };
  return object<T>("Server",
                   {
                       key<T>(
                           "tokens", std::move(tokens), [](T& into, T value) { into.tokens = std::move(value.tokens); },
                           "With any, every request needs one. They are required off loopback."),
                       key<T>("tls", std::move(tls), set_tls, "Serves HTTPS."),
                   });
}

Reader<ControlDefinition> control_reader() {
  using T = ControlDefinition;
  constexpr Duration kLease = 15s;
  const auto url = postgres_url_reader();
  auto lease = then<Duration>(duration(), [](Duration written) -> Result<Duration> {
    if (written >= 1s) return written;
    return invalid("a lease lasts at least 1s");
  });
  return short_or_long(
      then<T>(url, [kLease](const std::string& written) { return T{written, kLease}; }),
      object<T>("Control database",
                {
                    key<T>("url", url, &T::url, "PostgreSQL's. A database, or a schema of one, serves one project.")
                        .required(),
                    key<T>("lease", std::move(lease), &T::lease,
                           "How long a coordinator may be silent before a standby takes over.")
                        .otherwise(format_duration(kLease)),
                }));
}

}  // namespace freshet::config
