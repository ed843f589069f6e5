#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connectors/files/types.h"
#include "connectors/source.h"
#include "model/definition/format.h"
#include "storage/store.h"

namespace freshet::connectors {

// Whether the file of that name may go to more than one task.
using CanDivide = std::function<bool(const std::string& name)>;

// Divides files among commits and shards. It looks into a file only to divide it.
class Dealer {
 public:
  // `store` and `format` must outlive the dealer.
  Dealer(storage::Store& store, const Format& format, CanDivide can_divide)
      : store_(store), format_(format), can_divide_(std::move(can_divide)) {}

  // Shortens the range to about `size`, if that is possible.
  Result<void> cut(FileRange& range, Bytes size) const;

  // Fills up to `count` shards in turn, to about the same size.
  [[nodiscard]] Result<std::vector<std::vector<Range>>> deal(const std::vector<FileRange>& ranges, int count) const;

 private:
  // Shortens `piece` from `left` stored bytes to about `size`, by a cut or else by a share of a compressed file.
  // Returns the number of stored bytes that it then stands for, which is `left` if it cannot be divided.
  Result<Bytes> shorten(FileRange& piece, Bytes size, Bytes left) const;

  storage::Store& store_;
  const Format& format_;
  CanDivide can_divide_;
};

}  // namespace freshet::connectors
