#pragma once

#include "storage/store.h"
#include "table/delta/actions.h"

namespace freshet::table::delta {

// What a listing of the log shows. A version is -1 if there is none.
struct Survey {
  std::int64_t version = -1;     // The newest.
  std::int64_t checkpoint = -1;  // The newest checkpoint's.
  bool has_pointer = false;      // Whether `_last_checkpoint` is there.
  bool has_gaps = false;         // Whether a commit that the newest version needs is missing.

  bool operator==(const Survey&) const = default;
};

// The files of a table's `_delta_log`.
class Log {
 public:
  Log(storage::Store& store, std::string location) : store_(store), location_(std::move(location)) {}

  [[nodiscard]] std::string folder() const { return location_ + "/_delta_log"; }
  [[nodiscard]] Result<Survey> survey() const;
  // The state at the newest version. If the log has gaps, it is only what the remaining files say.
  [[nodiscard]] Result<State> read(const Survey& survey) const;
  // Whether `_last_checkpoint` names a checkpoint that is gone, which readers refuse.
  [[nodiscard]] Result<bool> has_dangling_pointer(const Survey& survey) const;
  [[nodiscard]] Result<bool> lacks_vectors_of(const State& state) const;
  // Deletes every version, oldest first, so that no reader takes an earlier one for the newest.
  [[nodiscard]] Result<void> erase() const;
  // A conflict if that version exists.
  [[nodiscard]] Result<void> commit(std::int64_t version, const std::vector<std::string>& actions) const;
  [[nodiscard]] Result<void> checkpoint(std::int64_t version, std::vector<std::string> actions) const;
  // Deletes the versions and deletion vectors that no reader who started after `since` can need.
  [[nodiscard]] Result<void> clean(Time since) const;

 private:
  [[nodiscard]] Result<std::vector<storage::ObjectInfo>> list_vectors() const;
  [[nodiscard]] std::string pointer_path() const;
  [[nodiscard]] std::string path_of(std::int64_t version, std::string_view ending) const;

  storage::Store& store_;
  std::string location_;
};

}  // namespace freshet::table::delta
