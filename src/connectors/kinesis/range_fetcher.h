#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "connectors/kinesis/client.h"
#include "table/rows/spill_file.h"

namespace freshet::connectors {

// Fetches one range on a thread of its own. A shard gives only 2 MiB a second, so a task fetches its shards together,
// but it must take their records in source order. Pages wait for their turn in a temporary file, all but the first.
class RangeFetcher {
 public:
  using Page = std::vector<ShardCursor::Record>;

  // The arguments must outlive it.
  RangeFetcher(const KinesisClient& client, const std::string& stream, const KinesisRange& range);

  // Waits for the next page. It is empty at the end of the range.
  Result<Page> next_page();
  // Asks the thread to stop. The destructor does this too, and then waits for a call that is under way.
  void stop() { thread_.request_stop(); }
  // Valid only once next_page() has given the empty page.
  [[nodiscard]] const ShardOutcome& outcome() const { return outcome_; }

 private:
  struct Waiting {
    Page page;
    std::optional<table::SpillFile::Piece> spilled;
  };

  Result<void> fetch(const std::stop_token& stop);
  Result<void> hand_over(Page page);

  const std::string& stream_;
  const KinesisRange& range_;
  ShardCursor cursor_;
  ShardOutcome outcome_;
  std::mutex mutex_;  // Guards waiting_, spill_ and ended_.
  std::condition_variable has_more_;
  std::deque<Waiting> waiting_;
  table::SpillFile spill_;
  std::optional<Result<void>> ended_;
  std::jthread thread_;  // Last, so that it ends before the rest goes.
};

}  // namespace freshet::connectors
