#include "commands/workspace/session.h"

#include <chrono>
#include <string_view>
#include <utility>

#include "base/ids.h"
#include "commands/dispatch/routes.h"
#include "commands/host_name.h"
#include "commands/workspace/flow_check.h"
#include "server/routes/routes.h"

namespace freshet::commands {
namespace {

// With this machine's name in place of "every address".
std::string as_others_reach(std::string address) {
  for (const std::string_view any : {"//0.0.0.0:", "//[::]:"}) {
    if (address.contains(any)) address.replace(address.find(any), any.size(), text("//{}:", host_name()));
  }
  return address;
}

}  // namespace

Session::Session(Workspace& workspace, std::unique_ptr<control::ProjectLock> lock, const std::stop_token& stop)
    : lock_(std::move(lock)),
      on_stop_(stop, [this] { stop_.request_stop(); }),
      on_loss_(lock_->lost(), [this] { stop_.request_stop(); }),
      service_(workspace.file, workspace.lake, workspace.control),
      watch_(service_) {
  service_.coordinate(stop_.get_token(), check_flows);
}

Result<std::string> Session::serve(const std::string& listen) {
  const std::string token = random_uuid();
  const ServerDefinition server = service_.definition()->project.server;
  service_.lookups().start_serving();
  service_.set_start_again([this](config::ProjectFile file) {
    renewed_ = std::move(file);
    stop_.request_stop();
  });
  add_command_routes(router_, service_);
  server::add_routes(router_, service_, watch_);
  TRY_ASSIGN(servers_.emplace_back(), server::HttpServer::start(listen, server, token, router_));
  std::string address = servers_.front()->address();
  // Commands on this machine know neither its certificate's name nor which of its addresses to use.
  if (!address.starts_with("http://127.0.0.1:")) {
    TRY_ASSIGN(servers_.emplace_back(), server::HttpServer::start("127.0.0.1:0", {server.tokens}, token, router_));
  }
  TRY(lock_->announce(servers_.back()->address(), as_others_reach(address), token));
  watch_.start();
  return address;
}

bool Session::close() {
  servers_.clear();
  const bool is_quiet = watch_.stop(std::chrono::milliseconds(500));
  service_.retire();
  lock_.reset();
  return is_quiet;
}

}  // namespace freshet::commands
