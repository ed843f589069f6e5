#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/together.h"
#include "base/units.h"
#include "model/definition/connection.h"

namespace freshet::storage {

struct ObjectInfo {
  std::string path;
  Bytes size = 0;
  std::int64_t modified_nanos = 0;
  bool is_folder = false;
  std::int64_t stamp = 0;  // Changes when the file is written.

  [[nodiscard]] Time modified() const { return Time(Duration(modified_nanos / 1'000'000)); }
};

class ObjectReader {
 public:
  virtual ~ObjectReader() = default;
  [[nodiscard]] virtual Bytes size() const = 0;
  [[nodiscard]] virtual std::int64_t stamp() const = 0;
  // Fills `into`, or less of it only at the end of the object.
  virtual Result<Bytes> read(Bytes offset, std::span<char> into) = 0;

  Result<std::string> read_text(Bytes offset, Bytes limit);
};

// The object appears whole and durable at finish(). Without that, nothing of it stays.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;
  virtual Result<void> write(std::string_view bytes) = 0;
  virtual Result<void> finish() = 0;
};

// Objects by absolute path. Safe to share between threads.
class Store {
 public:
  // Says whether a listing takes a file or enters a folder, given its path.
  using Filter = std::function<bool(std::string_view path)>;

  virtual ~Store() = default;
  virtual Result<std::optional<ObjectInfo>> stat(const std::string& path) = 0;
  // Every file under `folder`, at any depth, in no order. A folder that is not there has none.
  virtual Result<std::vector<ObjectInfo>> list(const std::string& folder, const Filter& wanted) = 0;
  // The names of the folders directly under `folder` that are not empty.
  virtual Result<std::set<std::string>> list_folders(const std::string& folder);
  // If there is no such object, the failure is_missing().
  virtual Result<std::unique_ptr<ObjectReader>> open(const std::string& path) = 0;
  // Replaces an object of that name.
  virtual Result<std::unique_ptr<ObjectWriter>> create(const std::string& path) = 0;
  // A small object, unless one of that name is there: that is a conflict. It is atomic on disk and in the clouds.
  virtual Result<void> put_new(const std::string& path, std::string_view bytes);
  // Begins to write an object and gives that up, which shows whether writing is allowed and leaves nothing behind.
  virtual Result<void> try_writing(const std::string& path);

  // For files that nothing names. One that cannot be removed is an orphan, which harms no reader.
  virtual void discard(const std::string& path) = 0;
  // The same for many, which go in any order.
  virtual void discard_all(std::span<const std::string> paths);

  virtual Result<std::string> get(const std::string& path);
  virtual Result<void> put(const std::string& path, std::string_view bytes);

  // Whether each request for that path is a round trip that is worth saving.
  virtual bool is_slow(const std::string& /*path*/) { return false; }
  // Runs jobs that make requests near `place`: together if those are slow, and otherwise in turn.
  Result<void> together(const std::string& place, std::size_t count, const IndexedJob& job);

  // These two concern only a store that keeps copies. See caching_store.h, and Prefetcher for bounds.
  virtual void prefetch(std::span<const std::string> /*paths*/) {}
  virtual void forget_copies() {}
};

// Files whose names hold a UUID are written once: Iceberg's metadata, data and delete files, and side files.
bool never_changes(std::string_view path);

// For an object that is already in memory.
std::unique_ptr<ObjectReader> read_from_memory(std::shared_ptr<const std::string> bytes);

inline std::unexpected<Error> already_there(std::string_view path) {
  return fail(Fault::conflict, "another writer has made {}", path);
}

// The `code` of a failure that concerns one path, while the store itself is well: a right is missing, or the object is
// archived, or its key may not be used.
constexpr std::string_view kDeniedCode = "freshet.denied";

inline std::unexpected<Error> denied(std::string message) {
  return std::unexpected(
      Error{.fault = Fault::transient, .message = std::move(message), .code = std::string(kDeniedCode)});
}

inline bool is_denied(const Error& error) { return error.code == kDeniedCode; }

inline bool list_all(std::string_view /*path*/) { return true; }

Store& local_store();

// A store for local paths and for every cloud. It uses `connection` for that connection's cloud, and the standard
// credential chain for the others. It lasts as long as the process.
Store& store_for(const Connection& connection);

// Other engines write local paths as file:/a/b or file:///a/b.
std::string local_path(std::string_view location);
// What follows the last slash.
inline std::string file_name(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

}  // namespace freshet::storage
