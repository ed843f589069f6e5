#pragma once

#include <map>
#include <string>
#include <vector>

#include "worker/aggregate/state_files.h"

namespace freshet::worker {

// The states of keys that have very many, kept while a join moves through time. What it has passed is replaced by its
// merge, so a reader that is far behind does not merge a key's whole past again for each slice.
class Histories {
 public:
  struct Entry {
    std::size_t file = 0;  // One past the last for a merged state.
    std::int64_t pane = 0;
    std::int64_t slice = 0;
    std::string state;
  };

  // The key's entries, newest first. Null unless they can tell how the key stood after that slice.
  [[nodiscard]] const std::vector<Entry>* find(std::string_view key, std::int64_t slice) const;
  // All that the files have of the key. They are kept only if they are many, and there is room.
  void offer(std::string_view key, std::vector<Entry> entries);
  // Each forgets what no later slice needs: the panes up to `cutoff`, or all that `merged` stands for.
  void expire(std::string_view key, std::int64_t slice, std::int64_t cutoff);
  void replace(std::string_view key, Entry merged);

 private:
  struct History {
    std::vector<Entry> entries;
    std::int64_t since = 0;
  };

  std::map<std::string, History, std::less<>> keys_;
  Bytes size_ = 0;
};

}  // namespace freshet::worker
