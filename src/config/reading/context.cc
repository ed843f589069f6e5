// Paths, as options give them.
#include "config/reading/context.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/handle.h"
#include "base/text.h"
#include "model/definition/location.h"

namespace freshet::config {

Result<std::string> Context::resolve(const std::string& path) const {
  if (is_remote(path)) return invalid("this must be a local path");
  const std::string_view local = std::string_view(path).substr(path.starts_with("file://") ? 7 : 0);
  std::error_code error;
  std::string resolved = std::filesystem::weakly_canonical(std::filesystem::path(folder) / local, error);
  if (error) return invalid("cannot use the path '{}': {}", path, error.message());
  if (resolved.size() > 1 && resolved.ends_with('/')) resolved.pop_back();
  return resolved;
}

Result<std::string> Context::resolve_location(const std::string& path) const {
  const Location location = Location::parse(path);
  if (location.cloud == Cloud::none) return resolve(path);
  if (location.cloud == Cloud::unknown) {
    return invalid("'{}' is not supported; use a local path, s3://, gs:// or abfs://",
                   path.substr(0, path.find("://") + 3));
  }
  if (location.bucket.empty()) return invalid("the path needs a bucket, as in s3://bucket/folder");
  if (location.bucket.contains(':')) return invalid("keys and endpoints go in a connection, not in the path");
  return without_trailing_slashes(path);
}

Result<std::string> Context::read_file(const std::string& path) const {
  return resolve(path).and_then(read_whole_file);
}

Result<std::string> read_whole_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return invalid("cannot read {}: {}", path, errno_text());
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace freshet::config
