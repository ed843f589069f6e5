#include "connectors/flow/reader.h"

#include <arrow/array/array_base.h>
#include <arrow/array/array_binary.h>
#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <deque>

#include "base/arrow_result.h"
#include "base/damage.h"
#include "codec/arrow/arrow_schema.h"
#include "codec/bytes/checksum.h"
#include "connectors/flow/change_column.h"
#include "connectors/flow/types.h"
#include "model/definition/following.h"
#include "storage/prefetcher.h"
#include "table/deletes/position_deletes.h"
#include "table/rows/file_scan.h"
#include "table/rows/sort_keys.h"

namespace freshet::connectors {
namespace {

class TableReader final : public Reader {
 public:
  TableReader(std::vector<TableRange> ranges, storage::Store& store)
      : ranges_(std::move(ranges)), store_(store), ahead_(store) {
    for (const TableRange& each : ranges_) {
      for (const TableRange::Piece& part : each.pieces) ahead_.add(part.file);
    }
  }

  Result<const RawBatch*> next() override {
    auto batch = read_next();
    return batch ? batch : with_remedy(text("reset the flow that writes {}", range().table.full()), std::move(batch));
  }

  Result<Origin> origin(std::size_t record) override {
    return Origin{.file = name_,
                  .line = lines_[record],
                  .key = identities_.empty() ? std::nullopt : std::optional<std::string_view>(identities_[record]),
                  .stream_micros = times_[record]};
  }

  [[nodiscard]] std::vector<RangeOutcome> outcomes() const override { return outcomes_from(outcomes_); }

 private:
  // Rows that follow each other in `rows_`, and make one batch.
  struct Stretch {
    bool are_removals = false;
    std::vector<std::int32_t> rows;
  };

  [[nodiscard]] const TableRange& range() const { return ranges_[outcomes_.size() - 1]; }
  [[nodiscard]] const TableRange::Piece& piece() const { return range().pieces[piece_]; }

  Result<const RawBatch*> read_next() {
    for (batch_ = {}; batch_.records.empty() && batch_.removed.empty();) {
      if (!stretches_.empty()) {
        TRY(give(stretches_.front()));
        stretches_.pop_front();
        continue;
      }
      TRY_ASSIGN(const bool is_open, cursor_ ? true : open_next());
      if (!is_open) return nullptr;
      const std::int64_t first = cursor_->position();
      TRY_ASSIGN(const codec::BatchPtr rows, first < piece().end ? cursor_->next() : codec::BatchPtr());
      if (rows) {
        choose(rows, first);
      } else {
        cursor_.reset();
        ++piece_;
      }
    }
    return &batch_;
  }

  Result<bool> open_next() {
    for (; outcomes_.empty() || piece_ == range().pieces.size(); piece_ = 0) {
      if (outcomes_.size() == ranges_.size()) return false;
      outcomes_.emplace_back();
    }
    ahead_.reach(piece().file);
    const auto& [data, deletes] = piece().file;
    TRY_ASSIGN(deleted_, table::read_deletes(store_, data, deletes));
    table::FileScan scan{store_, range().columns, /*falls_back_to_names=*/range().has_change_sets};
    if (range().has_change_sets) scan.columns.push_back(stored_change_column());
    TRY_ASSIGN(cursor_, scan.open(data, piece().begin));
    name_ = text("{}/{}", range().table.full(), storage::file_name(data.path));
    return true;
  }

  // Finds the rows that are within the range.
  void choose(const codec::BatchPtr& rows, std::int64_t first) {
    rows_ = rows;
    first_ = first;
    const codec::ArrayPtr commit_column = rows->GetColumnByName(std::string(kCommitColumn));
    const std::int64_t* commits = values_of(kCommitColumn);
    const std::int64_t* times = values_of(kTimeColumn);
    const TableRange& own = range();
    const auto kinds = std::static_pointer_cast<arrow::StringArray>(
        own.has_change_sets && own.identity ? rows->columns().back() : nullptr);
    const std::int64_t end = std::min(rows->num_rows(), piece().end - first);
    for (std::int64_t row = std::max<std::int64_t>(0, piece().begin - first); row < end; ++row) {
      const auto is_within = [&](const RowLimit& limit) {
        return commits[row] <= limit.commit && from_micros(times[row]) <= limit.time;
      };
      // Another engine added the row. It is read once the flow that writes the table has given it a commit.
      if (commit_column->IsNull(row)) continue;
      if (!is_within(own.to) || is_within(own.from) || deleted_.contains(first + row)) continue;
      const bool is_removal = kinds && kinds->GetView(row) == kDelete;
      if (stretches_.empty() || stretches_.back().are_removals != is_removal) stretches_.push_back({is_removal});
      stretches_.back().rows.push_back(static_cast<std::int32_t>(row));
    }
  }

  [[nodiscard]] const std::int64_t* values_of(std::string_view column) const {
    return rows_->column_data(rows_->schema()->GetFieldIndex(column))->GetValues<std::int64_t>(1);
  }

  Result<void> give(const Stretch& stretch) {
    const TableRange& own = range();
    const std::vector<std::int32_t>& kept = stretch.rows;
    outcomes_.back().rows += std::ssize(kept);
    TRY_ASSIGN(codec::BatchPtr chosen, std::ssize(kept) == rows_->num_rows() ? rows_ : codec::take_rows(rows_, kept));
    TRY(identify(*chosen));
    if (stretch.are_removals) {
      batch_.removed = std::exchange(identities_, {});
      return {};
    }
    const std::int64_t* times = values_of(kTimeColumn);
    lines_.clear();
    times_.clear();
    for (const std::int32_t row : kept) {
      lines_.push_back(first_ + row + 1);
      times_.push_back(times[row]);
    }
    batch_.size_of_rows = arrow::util::ReferencedBufferSize(*chosen).ValueOr(0);
    if (!own.change_column.empty() && chosen->column_name(chosen->num_columns() - 1) != own.change_column) {
      const codec::ArrayPtr kinds =
          own.has_change_sets ? chosen->columns().back() : codec::texts(std::vector(kept.size(), kInsert));
      TRY_ASSIGN(chosen, checked(chosen->AddColumn(chosen->num_columns(), own.change_column, kinds)));
    }
    TRY_ASSIGN(batch_.form.rows, within(own.table.full(), codec::conform(*chosen, codec::to_arrow(own.united))));
    batch_.records.resize(kept.size());
    return {};
  }

  // An identity is "k", a digest of the table's name, and the row's key.
  Result<void> identify(const arrow::RecordBatch& rows) {
    constexpr std::size_t kTableBytes = 5;
    identities_.clear();
    if (!range().identity) return {};
    const std::string table = "k" + codec::digest(range().table.full()).substr(0, kTableBytes);
    TRY_ASSIGN(const table::SortKeys keys, table::SortKeys::of(rows, range().columns, range().identity.value()));
    for (std::int64_t row = 0; row < rows.num_rows(); ++row) identities_.emplace_back(table).append(keys[row]);
    return {};
  }

  std::vector<TableRange> ranges_;
  storage::Store& store_;
  storage::Prefetcher ahead_;
  std::vector<TableOutcome> outcomes_;  // Of the ranges that were begun.
  std::size_t piece_ = 0;
  std::unique_ptr<table::FileCursor> cursor_;
  table::RowSet deleted_;
  std::string name_;
  codec::BatchPtr rows_;    // The last that the cursor gave.
  std::int64_t first_ = 0;  // Their position in the file.
  std::deque<Stretch> stretches_;
  std::vector<std::string> identities_;
  std::vector<std::int64_t> lines_;
  std::vector<std::int64_t> times_;
  RawBatch batch_;
};

}  // namespace

std::unique_ptr<Reader> open_table_reader(std::vector<TableRange> ranges, storage::Store& store) {
  return std::make_unique<TableReader>(std::move(ranges), store);
}

}  // namespace freshet::connectors
