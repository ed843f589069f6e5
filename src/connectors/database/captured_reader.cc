// Gives a worker the records that a family has captured, unchanged, so that it can write them to the family's log.
#include <utility>

#include "connectors/database/sources.h"
#include "connectors/database/spool.h"

namespace freshet::connectors {
namespace {

class CapturedReader final : public Reader {
 public:
  explicit CapturedReader(const ReadJob& job)
      : range_(range_as<CapturedRange>(job.ranges.front())),
        spool_(job.lake, range_.pieces),
        entries_{range_.members, range_.tables} {}

  Result<const RawBatch*> next() override {
    TRY(spool_.next(entries_.member_of_record, batch_.records));
    // Even without records, the descriptions may be new.
    const bool is_first = std::exchange(batch_.entries, &entries_) == nullptr;
    return is_first || !batch_.records.empty() ? &batch_ : nullptr;
  }

  Result<Origin> origin(std::size_t record) override {
    return Origin{.file = range_.members[entries_.member_of_record[record]]};
  }

 private:
  CapturedRange range_;
  SpoolReader spool_;
  LogEntries entries_;
  RawBatch batch_;
};

}  // namespace

std::unique_ptr<Reader> open_captured_reader(const ReadJob& job) { return std::make_unique<CapturedReader>(job); }

}  // namespace freshet::connectors
