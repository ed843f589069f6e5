// Names the rows of a database's table that has no key, so that each has one in the lake.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "codec/records/decoder.h"
#include "worker/ledger/ledger.h"

namespace freshet::worker {

// Stands for the row's values, and stays the same when the table gets a further column that is null.
std::string digest_of_row(const arrow::RecordBatch& rows, std::int64_t row, std::span<const codec::Rescue> rescued);

// A row's name is its digest, with a number if there are several such rows. The ledger counts them.
class EqualRows {
 public:
  // The arguments must outlive it. The ledger is opened only if a row needs it.
  EqualRows(storage::Store& store, const LedgerFiles& files) : store_(store), files_(files) {}

  // Counts one more row with this digest, and returns its name.
  Result<std::string> add(const std::string& digest);
  // Counts one row fewer, and returns the name of the row to delete, which is the last one added.
  Result<std::string> take(const std::string& digest);
  Result<void> clear();

  // The runs for the next checkpoint. Nothing if the ledger was not used.
  Result<std::optional<std::vector<LedgerRun>>> finish();

 private:
  Result<void> open();
  // Returns the count as it was.
  Result<std::int64_t> change_count(const std::string& digest, int by);

  storage::Store& store_;
  const LedgerFiles& files_;
  std::unique_ptr<Ledger> ledger_;
};

}  // namespace freshet::worker
