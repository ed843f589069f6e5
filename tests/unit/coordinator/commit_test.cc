// The commit protocol, on the real catalog and disk, with faults put between them and the writer.
#include "coordinator/commit/commit.h"

#include <gtest/gtest.h>

#include <deque>
#include <filesystem>

#include "base/ids.h"
#include "base/invariant.h"
#include "catalog/catalogs.h"
#include "coordinator/commit/main_table.h"
#include "table/iceberg/snapshot.h"
#include "unit/scratch_folder.h"

namespace freshet {
namespace {

using iceberg::TableMetadata;

class ImpatientClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return system_clock().now(); }
  bool sleep(Duration /*duration*/, const std::stop_token& /*stop*/) override { return true; }
};

class FaultyCatalog final : public table::Catalog {
 public:
  using Send = std::function<Result<TableMetadata>()>;

  explicit FaultyCatalog(table::Catalog& real) : real_(real) {}

  Result<std::vector<TableName>> list() override { return real_.list(); }
  Result<std::optional<TableMetadata>> load(const TableName& name) override { return real_.load(name); }
  Result<TableMetadata> commit(const TableName& name, const TableMetadata& base,
                               const iceberg::TableChange& change) override {
    const Send send = [=, this] { return real_.commit(name, base, change); };
    if (faults.empty()) return send();
    const auto fault = std::move(faults.front());
    faults.pop_front();
    return fault(send);
  }

  std::deque<std::function<Result<TableMetadata>(const Send&)>> faults;  // One for each of the next commits.

 private:
  table::Catalog& real_;
};

std::unexpected<Error> no_answer() { return fail(Fault::outcome_unknown, "timed out"); }

class Commit : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(coordinator::commit_batch(direct, load(), batch())); }

  lake::FlowTable load() { return lake::load_flow_table(direct, {"main", "events"}).value(); }

  // A batch of one row.
  coordinator::Batch batch() {
    coordinator::Batch made{.layout = {.schema = {{.name = "id", .kind = Kind::int64, .id = 1}},
                                       .side_folder = folder + "/side-files/main/events"},
                            .files = {{.path = folder + "/" + random_uuid(), .records = 1}},
                            .counts = {.read = 1, .written = 1, .rows = 1}};
    EXPECT_TRUE(storage::local_store().put(made.files[0].path, "row"));
    return made;
  }

  // Each file that the table names must be there.
  std::size_t rows() {
    const auto entries = iceberg::live_entries(storage::local_store(), load().metadata.current_snapshot()).value();
    for (const auto& entry : entries) EXPECT_TRUE(std::filesystem::exists(entry.file.path));
    return entries.size();
  }

  ScratchFolder scratch;
  std::string folder = scratch.path;
  ImpatientClock clock;
  std::unique_ptr<table::Catalog> real =
      catalog::make_pointer_catalog(catalog::make_embedded_directory(folder + "/catalog.db"), storage::local_store());
  FaultyCatalog faulty{*real};
  lake::Lake direct{folder, storage::local_store(), *real, clock};
  lake::Lake lake{folder, storage::local_store(), faulty, clock};
};

TEST_F(Commit, LostReplyDoesNotRepeatRows) {
  faulty.faults = {[](const auto& send) {
    EXPECT_TRUE(send());
    return no_answer();
  }};
  ASSERT_TRUE(coordinator::commit_batch(lake, load(), batch()));
  EXPECT_EQ(rows(), 2);
  EXPECT_EQ(load().checkpoint.totals.read, 2);
}

TEST_F(Commit, ARequestThatLandsLateDoesNotRepeatRows) {
  FaultyCatalog::Send delayed;
  faulty.faults = {[&](const auto& send) {
    delayed = send;
    return no_answer();
  }};
  ASSERT_TRUE(coordinator::commit_batch(lake, load(), batch()));
  EXPECT_FALSE(delayed());
  EXPECT_EQ(rows(), 2);
}

TEST_F(Commit, FilesStayWhileTheOutcomeIsUnknown) {
  FaultyCatalog::Send delayed;
  faulty.faults.assign(20, [&](const auto& send) {
    delayed = send;
    return no_answer();
  });
  EXPECT_EQ(coordinator::commit_batch(lake, load(), batch()).error().fault, Fault::outcome_unknown);
  ASSERT_TRUE(delayed());
  EXPECT_EQ(rows(), 2);
}

TEST_F(Commit, AWriterThatWasPausedStopsOnceAnotherHasTakenOver) {
  faulty.faults = {[&](const auto& send) {
    EXPECT_TRUE(coordinator::commit_batch(direct, load(), batch()));
    return send();
  }};
  const coordinator::Batch stale = batch();
  EXPECT_EQ(coordinator::commit_batch(lake, load(), stale).error().fault, Fault::conflict);
  EXPECT_EQ(rows(), 2);
  EXPECT_FALSE(std::filesystem::exists(stale.files[0].path));
}

TEST_F(Commit, AnotherEnginesSnapshotInBetweenSurvives) {
  faulty.faults = {[&](const auto& send) {
    const lake::FlowTable table = load();
    const iceberg::SnapshotPlan plan{.schema = table.metadata.schema, .added = batch().files};
    EXPECT_TRUE(real->commit(table.name, table.metadata,
                             iceberg::prepare_change(storage::local_store(), table.metadata, plan).value()));
    return send();
  }};
  ASSERT_TRUE(coordinator::commit_batch(lake, load(), batch()));
  EXPECT_EQ(rows(), 3);
  EXPECT_EQ(load().checkpoint.commit, 2);
}

TEST_F(Commit, FilesStayAfterAConflictWithItsOwnAttemptThatHasSinceExpired) {
  faulty.faults = {[&](const auto& send) {
    const std::int64_t own = *send().value().current_snapshot_id;
    const lake::FlowTable later = coordinator::commit_batch(direct, load(), batch()).value();
    iceberg::TableChange expiry = iceberg::no_change(later.metadata, clock.now());
    expiry.expired = {own};
    EXPECT_TRUE(real->commit(later.name, later.metadata, expiry));
    return send();
  }};
  EXPECT_FALSE(coordinator::commit_batch(lake, load(), batch()));
  EXPECT_EQ(rows(), 3);
}

TEST_F(Commit, AServiceDoesNotPassOverRecordsThatTheQuarantineStillLacks) {
  auto table = coordinator::MainTable::load_unchecked(lake, {"main", "events"}).value();
  coordinator::Batch with_bad_record = batch();
  with_bad_record.quarantine.added = {{folder + "/bad", 1, 1}};
  faulty.faults = {[](const auto& send) { return send(); }, [](const auto& /*send*/) { return no_answer(); }};
  ASSERT_FALSE(table.commit(with_bad_record));
  ASSERT_TRUE(table.commit(table.empty_batch("cleaning")));
  EXPECT_EQ(iceberg::total(coordinator::QuarantineTable::load(lake, table.name())->metadata(), "total-records"), 1);
}

TEST_F(Commit, CountsThatDoNotBalanceAreNeverCommitted) {
  coordinator::Batch wrong = batch();
  ++wrong.counts.read;
  EXPECT_EQ(contain_exceptions([&] { return coordinator::commit_batch(lake, load(), wrong); }).error().fault,
            Fault::internal);
  EXPECT_EQ(rows(), 1);
}

}  // namespace
}  // namespace freshet
