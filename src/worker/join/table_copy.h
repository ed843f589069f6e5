// A joined table's copy in the joining flow's ledger: how it is kept up to date, and how rows are matched in it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "model/messages/change_tasks.h"
#include "storage/store.h"
#include "worker/join/matcher.h"

namespace freshet::worker {

// The `join copy` stage.
Result<CopyResult> run_copy(const CopyRequest& request, storage::Store& store, const std::function<bool()>& goes_on);

// The arguments must outlive it. The store is not used before there are rows.
std::unique_ptr<Matcher> make_copy_matcher(const ViewedJoin& join, const LedgerFiles& ledger, storage::Store& store);

// The start of a ledger key that ends with a record's identity. Such an entry says that the record must be made again
// when the match of `key` changes.
std::string matched_prefix(const ViewedJoin& join, std::string_view key);

}  // namespace freshet::worker
