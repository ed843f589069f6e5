#pragma once

#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include "base/units.h"
#include "model/schema/table_name.h"
#include "net/aws_signing.h"

namespace freshet::catalog {

// Iceberg's REST protocol: its prefix, its ways to authenticate, its errors and its pages. Safe to share between
// threads.
class RestClient {
 public:
  struct Answer {
    long status = 0;
    nlohmann::json body;

    [[nodiscard]] bool ok() const { return status / 100 == 2; }
    // 409 is a conflict, and after a 5xx the outcome is unknown.
    [[nodiscard]] std::unexpected<Error> failure() const;
  };

  explicit RestClient(RestConnection connection) : connection_(std::move(connection)) {}

  // `path` follows the prefix: "namespaces/shop".
  Result<Answer> send(const std::string& method, const std::string& path, const nlohmann::json& body = {});

  Result<std::vector<TableName>> list();
  // The protocol's LoadTableResult; null if there is no such table.
  Result<nlohmann::json> load(const TableName& name);
  // The same for a table that is only staged, which the catalog does not list. This gets credentials for a folder that
  // no table has. The namespace is made if need be.
  Result<nlohmann::json> stage(const TableName& name, const std::string& location);
  // Makes the namespace if need be, and returns its location. That is empty if it has none.
  Result<std::string> open_namespace(const std::string& space);
  // Takes the table out of the catalog, if it is there. Its files stay, unless the catalog is asked to `purge` them.
  Result<void> forget(const TableName& name, bool purge = false);
  // A conflict if the name is taken and stays so.
  Result<void> register_table(const TableName& name, const std::string& metadata_location, bool overwrite);

  static std::string tables_path(const std::string& space);
  static std::string path_of(const TableName& name);

 private:
  // What comes before the path of each request, by the server's own configuration.
  Result<std::string> base_url();
  Result<Answer> exchange(const std::string& method, const std::string& url, const nlohmann::json& body);
  [[nodiscard]] std::vector<std::string> extra_headers() const;
  [[nodiscard]] bool fetches_tokens() const;
  [[nodiscard]] Result<net::HttpRequest> token_request() const;
  Result<std::string> token(bool renew);
  Result<std::vector<nlohmann::json>> pages(const std::string& path, const char* key);

  RestConnection connection_;
  std::recursive_mutex mutex_;
  std::optional<std::string> base_url_;
  std::unique_ptr<net::AwsSigner> signer_;
  std::string token_;
  std::chrono::steady_clock::time_point renew_at_;
};

}  // namespace freshet::catalog
