#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/schema/data_file.h"
#include "storage/store.h"

namespace freshet::storage {

// For code that reads many files in turn. It has a slow store fetch the next small ones together, a bounded number and
// size at a time, so that most reads then find their file in the store's cache.
class Prefetcher {
 public:
  explicit Prefetcher(Store& store) : store_(store) {}
  Prefetcher(Store& store, const std::vector<LiveFile>& files) : store_(store) {
    for (const LiveFile& file : files) add(file);
  }

  // Add the files in the order in which they will be read.
  void add(const std::string& path, Bytes size);
  // Its delete files, and then the data file.
  void add(const LiveFile& file);
  void add_deletes(const LiveFile& file);

  // Call before reading a file. One that was not added is passed over.
  void reach(const std::string& path);
  void reach(const LiveFile& file);

 private:
  Store& store_;
  std::vector<std::string> paths_;
  std::vector<Bytes> sizes_;
  std::map<std::string, std::size_t> indexes_;
  std::size_t fetched_until_ = 0;
};

}  // namespace freshet::storage
