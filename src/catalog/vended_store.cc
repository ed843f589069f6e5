// Credentials are handed out by table, and a store is asked by path. This finds the table that holds each path.
#include <map>
#include <mutex>

#include "base/json.h"
#include "base/text.h"
#include "catalog/catalogs.h"
#include "catalog/rest_client.h"
#include "catalog/vended_credentials.h"
#include "model/definition/location.h"
#include "storage/routing_store.h"
#include "table/layout.h"

namespace freshet::catalog {

namespace {

using nlohmann::json;

// Empty if there is no such table.
std::string location_in(const json& answer) { return without_trailing_slashes(text_at(answer, "/metadata/location")); }

bool folder_holds(const std::string& folder, const std::string& path) {
  return !folder.empty() && table::path_within(folder, path + "/").has_value();
}

class VendedStore final : public storage::RoutingStore {
 public:
  explicit VendedStore(const LakeDefinition& lake) : lake_(lake), client_(std::get<RestConnection>(lake.catalog)) {}

 private:
  // A path that is in no table is reached with the lake's own connection.
  Result<storage::Store*> store_of(const std::string& path) override {
    storage::Store* own = &storage::store_for(lake_.connection);
    if (!is_remote(path) || folder_holds(lake_.side_files, path)) return own;
    if (storage::Store* known = known_store(path)) return known;
    const auto inside = table::path_within(lake_.path, path + "/");
    if (inside) {
      const std::vector<std::string> parts = split(*inside, '/');
      const auto name = TableName::parse(parts.size() < 2 ? "" : text("{}.{}", parts[0], parts[1]));
      if (!name) return own;
      TRY_ASSIGN(storage::Store * found, find_among({*name}, path));
      return found != nullptr ? found : open_unlisted(*name);
    }
    // A shared catalog may have thousands of tables, so those of the project come first.
    std::vector<TableName> likely;
    likely.reserve(lake_.tables.size());
    for (const std::string& written : lake_.tables) {
      TRY_ASSIGN(likely.emplace_back(), TableName::parse(written));
    }
    if (storage::Store* found = find_among(likely, path).value_or(nullptr)) return found;
    TRY_ASSIGN(const auto all, client_.list());
    TRY_ASSIGN(storage::Store * found, find_among(all, path));
    return found != nullptr ? found : own;
  }

  // Null unless a table that was opened before holds the path.
  storage::Store* known_store(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t end = path.size(); end != std::string::npos && end > 0; end = path.rfind('/', end - 1)) {
      if (const auto found = stores_.find(path.substr(0, end)); found != stores_.end()) return found->second.get();
    }
    // Another engine may have spelled the scheme differently.
    for (const auto& [location, store] : stores_) {
      if (folder_holds(location, path)) return store.get();
    }
    return nullptr;
  }

  // Null if none of these tables holds the path. A table that cannot be loaded matters only in that case.
  Result<storage::Store*> find_among(const std::vector<TableName>& names, const std::string& path) {
    Result<storage::Store*> outcome = nullptr;
    for (const TableName& name : names) {
      const auto answer = within(text("cannot get credentials for {}", name.full()), client_.load(name));
      if (!answer) outcome = std::unexpected(answer.error());
      if (answer && folder_holds(location_in(*answer), path))
        return open_table(name, location_in(*answer), *answer, [this, name] { return client_.load(name); });
    }
    return outcome;
  }

  // `freshet table register` reads a folder that no table in the catalog has yet.
  Result<storage::Store*> open_unlisted(const TableName& name) {
    const std::string location = table::table_location(lake_.path, name);
    const auto load = [this, name, location]() -> Result<json> {
      TRY_ASSIGN(json listed, client_.load(name));
      if (!listed.is_null()) return listed;
      return client_.stage(name, location);
    };
    TRY_ASSIGN(const json answer, within(text("cannot get credentials for {}", location), load()));
    return open_table(name, location, answer, load);
  }

  Result<storage::Store*> open_table(const TableName& name, const std::string& location, const json& answer,
                                     const std::function<Result<json>()>& load_again) {
    TRY_ASSIGN(auto store, within(text("cannot get credentials for {}", name.full()),
                                  open_with_vended_credentials(location, lake_.connection, answer, load_again)));
    const std::scoped_lock lock(mutex_);
    return stores_.try_emplace(location, std::move(store)).first->second.get();
  }

  LakeDefinition lake_;
  RestClient client_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<storage::Store>> stores_;  // By the table's location.
};

}  // namespace

std::unique_ptr<storage::Store> make_vended_store(const LakeDefinition& lake) {
  return std::make_unique<VendedStore>(lake);
}

}  // namespace freshet::catalog
