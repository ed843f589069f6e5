// Chooses among the disk and the clouds by a path's scheme.
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "model/definition/location.h"
#include "net/aws_signing.h"
#include "storage/remote.h"
#include "storage/routing_store.h"
#include "storage/store.h"

namespace freshet::storage {
namespace {

// Opens each cloud's store on first use.
class Router final : public RoutingStore {
 public:
  explicit Router(Connection connection) : connection_(std::move(connection)) {}

 private:
  Result<Store*> store_of(const std::string& path) override {
    const Location location = Location::parse(path);
    if (location.cloud == Cloud::none) return &local_store();
    const auto* aws = std::get_if<AwsConnection>(&connection_);
    if (aws != nullptr && location.cloud == Cloud::aws) TRY(net::check_role(*aws));
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Store>& store = stores_[{location.cloud, location.account}];
    if (!store) {
      TRY_ASSIGN(store, within(location.root, connect(location)));
    }
    return store.get();
  }

  [[nodiscard]] Result<std::unique_ptr<Store>> connect(const Location& location) const {
    switch (location.cloud) {
      case Cloud::aws: return make_s3_store(as_kind<AwsConnection>(connection_));
      case Cloud::gcs: return make_gcs_store(as_kind<GcsConnection>(connection_));
      case Cloud::azure: return make_azure_store(as_kind<AzureConnection>(connection_), location);
      case Cloud::none:
      case Cloud::unknown: break;
    }
    return invalid("this is not a store that Freshet knows");
  }

  Connection connection_;
  std::mutex mutex_;
  std::map<std::pair<Cloud, std::string>, std::unique_ptr<Store>> stores_;
};

}  // namespace

Store& store_for(const Connection& connection) {
  static std::mutex mutex;
  // Never destroyed: at exit the SDKs' own statics may have gone first.
  static auto& routers = *new std::map<Connection, Router>;
  const std::scoped_lock lock(mutex);
  return routers.try_emplace(connection, connection).first->second;
}

}  // namespace freshet::storage
