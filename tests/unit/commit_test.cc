// The commit protocol, on the real catalog and disk, with faults put between them and the writer.
#include "flow/commit.h"

#include <gtest/gtest.h>

#include <deque>
#include <filesystem>

#include "base/ids.h"
#include "catalog/catalogs.h"
#include "flow/maintainer.h"
#include "flow/quarantine_table.h"
#include "table/iceberg/snapshot.h"

namespace freshet {
namespace {

using iceberg::TableMetadata;

class ImpatientClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return system_clock().now(); }
  bool sleep(Duration /*duration*/, const std::stop_token& /*stop*/) override { return true; }
};

class FaultyCatalog final : public Catalog {
 public:
  using Send = std::function<Result<TableMetadata>()>;

  explicit FaultyCatalog(Catalog& real) : real_(real) {}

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
  Catalog& real_;
};

std::unexpected<Error> no_answer() { return fail(Fault::outcome_unknown, "timed out"); }

class Commit : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(commit_batch(direct, load(), batch(), false)); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  FlowTable load() { return load_flow_table(direct, {"main", "events"}).value(); }

  // Of one row.
  Batch batch() {
    Batch made{.layout = {.schema = {{.name = "id", .kind = Kind::int64, .id = 1}}},
               .files = {{.path = folder + "/" + random_uuid(), .records = 1}},
               .counts = {.read = 1, .written = 1, .rows = 1}};
    EXPECT_TRUE(local_store().put(made.files[0].path, "row"));
    return made;
  }

  // Each file that the table names must be there.
  std::size_t rows() {
    const auto entries = iceberg::live_entries(local_store(), load().metadata.current_snapshot()).value();
    for (const auto& entry : entries) EXPECT_TRUE(std::filesystem::exists(entry.file.path));
    return entries.size();
  }

  std::string folder = testing::TempDir() + "freshet-" + random_uuid();
  ImpatientClock clock;
  std::unique_ptr<Catalog> real = make_pointer_catalog(make_embedded_directory(folder + "/catalog.db"), local_store());
  FaultyCatalog faulty{*real};
  Lake direct{folder, local_store(), *real, clock};
  Lake lake{folder, local_store(), faulty, clock};
};

TEST_F(Commit, LostReplyDoesNotRepeatRows) {
  faulty.faults = {[](const auto& send) {
    EXPECT_TRUE(send());
    return no_answer();
  }};
  ASSERT_TRUE(commit_batch(lake, load(), batch(), false));
  EXPECT_EQ(rows(), 2);
  EXPECT_EQ(load().checkpoint.totals.read, 2);
}

TEST_F(Commit, ARequestThatLandsLateDoesNotRepeatRows) {
  FaultyCatalog::Send delayed;
  faulty.faults = {[&](const auto& send) {
    delayed = send;
    return no_answer();
  }};
  ASSERT_TRUE(commit_batch(lake, load(), batch(), false));
  EXPECT_FALSE(delayed());
  EXPECT_EQ(rows(), 2);
}

TEST_F(Commit, FilesStayWhileTheOutcomeIsUnknown) {
  FaultyCatalog::Send delayed;
  faulty.faults.assign(20, [&](const auto& send) {
    delayed = send;
    return no_answer();
  });
  EXPECT_EQ(commit_batch(lake, load(), batch(), false).error().fault, Fault::outcome_unknown);
  ASSERT_TRUE(delayed());
  EXPECT_EQ(rows(), 2);
}

TEST_F(Commit, AWriterThatWasPausedStopsOnceAnotherHasTakenOver) {
  faulty.faults = {[&](const auto& send) {
    EXPECT_TRUE(commit_batch(direct, load(), batch(), false));
    return send();
  }};
  const Batch stale = batch();
  EXPECT_EQ(commit_batch(lake, load(), stale, false).error().fault, Fault::conflict);
  EXPECT_EQ(rows(), 2);
  EXPECT_FALSE(std::filesystem::exists(stale.files[0].path));
}

TEST_F(Commit, AnotherEnginesSnapshotInBetweenSurvives) {
  faulty.faults = {[&](const auto& send) {
    const FlowTable table = load();
    const iceberg::SnapshotPlan plan{.schema = table.metadata.schema, .added = batch().files};
    EXPECT_TRUE(
        real->commit(table.name, table.metadata, iceberg::prepare_change(local_store(), table.metadata, plan).value()));
    return send();
  }};
  ASSERT_TRUE(commit_batch(lake, load(), batch(), false));
  EXPECT_EQ(rows(), 3);
  EXPECT_EQ(load().checkpoint.commit, 2);
}

TEST_F(Commit, FilesStayAfterAConflictWithItsOwnAttemptThatHasSinceExpired) {
  faulty.faults = {[&](const auto& send) {
    const std::int64_t own = *send().value().current_snapshot_id;
    const FlowTable later = commit_batch(direct, load(), batch(), false).value();
    iceberg::TableChange expiry = iceberg::no_change(later.metadata, clock.now());
    expiry.expired = {own};
    EXPECT_TRUE(real->commit(later.name, later.metadata, expiry));
    return send();
  }};
  EXPECT_FALSE(commit_batch(lake, load(), batch(), false));
  EXPECT_EQ(rows(), 3);
}

TEST_F(Commit, AServiceDoesNotPassOverRecordsThatTheQuarantineStillLacks) {
  struct NoTasks final : Executor {
    [[nodiscard]] int units() const override { return 1; }
    std::vector<Result<TaskResult>> run(const std::vector<TaskRequest>& /*requests*/, const std::stop_token& /*stop*/,
                                        const OnProgress& /*on_progress*/) override {
      return {};
    }
  } executor;
  Batch with_bad_record = batch();
  with_bad_record.quarantine.added = {{folder + "/bad", 1, 1}};
  FlowTable table = commit_batch(lake, load(), with_bad_record, false).value();
  TableMetadata quarantine = load_quarantine(lake, table.name).value();
  const Flow flow;
  SyncReport report;
  ASSERT_TRUE(
      commit_service({lake, executor, flow, table, quarantine, {}, {}, report}, empty_batch(table, "cleaning")));
  quarantine = align_quarantine(lake, table, load_quarantine(lake, table.name).value()).value();
  EXPECT_EQ(iceberg::total(quarantine, "total-records"), 1);
}

}  // namespace
}  // namespace freshet
