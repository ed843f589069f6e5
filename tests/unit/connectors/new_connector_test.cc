// The connector of docs/connectors.md: a source of counted records, with its own type of connection, and a target.
#include <gtest/gtest.h>

#include "catalog/catalogs.h"
#include "codec/records/decoder.h"
#include "config/project_file.h"
#include "connectors/connection.h"
#include "connectors/forms.h"
#include "connectors/options.h"
#include "connectors/registry.h"
#include "model/stored/stored.h"
#include "unit/scratch_folder.h"
#include "worker/task.h"

namespace freshet::connectors {
namespace {

struct CounterConnection {
  static constexpr std::string_view kTag = "counter";
  std::string host;
};

struct CounterOptions {
  int last = 0;
};

struct CounterPosition {
  static constexpr std::string_view kConnector = "counter";
  static constexpr int kVersion = 1;
  int next = 0;
};

struct CounterRange {
  int begin = 0;
  int end = 0;
};

MESSAGE_FORM(CounterConnection, host)
MESSAGE_FORM(CounterOptions, last)
MESSAGE_FORM(CounterRange, begin, end)
JSON_FORM(CounterPosition, next)

class CounterSource final : public Source {
 public:
  explicit CounterSource(CounterOptions options) : end_(options.last + 1) {}

  Result<void> look(const Position& from, const std::string& /*side_folder*/,
                    const std::stop_token& /*stop*/) override {
    TRY_ASSIGN(const auto stored, read_position<CounterPosition>(from));
    if (!stored && !from.empty()) return source_changed(from, "a counter");
    next_ = stored ? stored->next : 0;
    return {};
  }

  [[nodiscard]] bool has_work() const override { return next_ < end_; }
  [[nodiscard]] Bytes backlog_size(Bytes record_size) const override { return (end_ - next_) * record_size; }
  Result<Pending> pending(Bytes /*record_size*/) override { return Pending{.records = end_ - next_}; }
  [[nodiscard]] const std::vector<Error>& notices() const override { return notices_; }

  Result<Plan> plan(const PlanLimits& limits) override {
    const auto count = static_cast<int>(std::clamp<Bytes>(limits.max_size / limits.record_size, 1, end_ - next_));
    return Plan{.shards = {{ConnectorPart::of(CounterRange{next_, next_ + count})}},
                .size = count * limits.record_size};
  }

  Result<Progress> advance(const std::vector<Range>& ranges, const std::vector<RangeOutcome>& /*outcomes*/) override {
    const auto read = range_as<CounterRange>(ranges.front());
    next_ = read.end;
    return Progress{to_position(CounterPosition{next_}), {{"counter", read.begin, read.end}}};
  }

 private:
  int next_ = 0;
  int end_;
  std::vector<Error> notices_;
};

// Gives one record in each batch.
class CounterReader final : public Reader {
 public:
  explicit CounterReader(const ReadJob& job)
      : host_(settings_of<CounterConnection>(job.source.connection).host),
        rest_(range_as<CounterRange>(job.ranges.front())) {}

  Result<const RawBatch*> next() override {
    if (rest_.begin == rest_.end) return nullptr;
    bytes_ = text(R"({{"{}": {}}})", host_, rest_.begin++);
    const std::size_t size = bytes_.size();
    bytes_.append(codec::kRecordPadding, '\0');
    batch_ = {.records = {std::string_view(bytes_).substr(0, size)}};
    return &batch_;
  }

  Result<Origin> origin(std::size_t /*record*/) override {
    return Origin{.topic = "counter", .partition = 0, .offset = rest_.begin - 1};
  }

 private:
  std::string host_;
  CounterRange rest_;
  std::string bytes_;
  RawBatch batch_;
};

class CounterConnector final : public SourceConnector {
 public:
  [[nodiscard]] std::string_view name() const override { return CounterPosition::kConnector; }
  [[nodiscard]] std::string_view placeholder() const override { return "LAST"; }

  [[nodiscard]] config::Reader<SourceDefinition> options(const config::Context& context) const override {
    using T = SourceWith<CounterOptions>;
    std::vector<config::Key<T>> keys{
        config::key<T>("counter", config::integer(0, 1000), &T::last, "The last number.").required(),
        connection_key<T>(context, CounterConnection::kTag, "Default: the only one."),
    };
    const auto define = [&context](T source) -> Result<SourceDefinition> {
      TRY_ASSIGN(source.connection, required_connection(context, source.connection, CounterConnection::kTag));
      return define_source(source, text("0 to {}", source.last), {.counts_records = true});
    };
    return source_object<CounterOptions>(context, "Counter source", Format::Container::message, keys, define);
  }

  [[nodiscard]] std::unique_ptr<Source> make_source(const SourceSetup& setup) const override {
    return std::make_unique<CounterSource>(setup.definition.options.as<CounterOptions>());
  }

  [[nodiscard]] Result<std::unique_ptr<Reader>> open_reader(const ReadJob& job) const override {
    return std::make_unique<CounterReader>(job);
  }

  [[nodiscard]] Result<PositionSummary> summarize(const Position& /*position*/) const override {
    return PositionSummary{"a counter"};
  }
};

class CounterConnectionType final : public ConnectionType {
 public:
  [[nodiscard]] std::string_view name() const override { return CounterConnection::kTag; }

  [[nodiscard]] config::Reader<Connection> options() const override {
    using T = CounterConnection;
    auto host = config::key<T>("host", config::words(), &T::host, "Who counts.").required();
    return config::then<Connection>(config::connection_object<T>("Counter", {host}), to_connection<T>);
  }

  [[nodiscard]] Result<void> check(const Connection& connection, bool reach) const override {
    return reach ? invalid("{} does not answer", address(connection)) : Result<void>();
  }

  [[nodiscard]] std::string address(const Connection& connection) const override {
    return settings_of<CounterConnection>(connection).host;
  }
};

// It delivers nowhere, and says so in a warning.
class EchoConnector final : public TargetConnector {
 public:
  [[nodiscard]] std::string_view name() const override { return "echo"; }

  [[nodiscard]] config::Reader<OutsideTarget> options(const config::Context& /*context*/) const override {
    using T = OutsideTarget;
    return config::object<T>("Echo target", {config::key<T>("echo", config::words(), &T::name, "What to say.")});
  }

  Result<void> deliver(const OutsideTarget& target, const Changes& changes,
                       std::set<std::string>& warnings) const override {
    warnings.insert(text("{} {}", target.name, changes.commit));
    return {};
  }
};

class NewConnector : public testing::Test {
 protected:
  [[nodiscard]] Result<Flow> flow_of(const std::string& options) const {
    TRY_ASSIGN(auto file,
               config::load_project(
                   folder, config::ProjectTexts::of(
                               "connections: {own: {type: counter, host: abacus}}\nflows:\n  numbers: " + options)));
    return file.project.flows.at(0);
  }

  // The request and the result pass through their messages, as they do on the way to a worker and back.
  template <class Request>
  Request::Answer run_on_worker(const Request& request) {
    const auto received = from_message<TaskRequest>(to_message(TaskRequest(request))).value();
    const auto result = worker::run_task(received, lake.store, [](Bytes) { return true; }, {});
    return std::get<typename Request::Answer>(
        from_message<Result<TaskResult>>(to_message(result)).value().value().answer);
  }

  CounterConnector counter;
  EchoConnector echo;
  CounterConnectionType connection;
  ScopedConnectors registered{{.sources = {&counter}, .targets = {&echo}, .connections = {&connection}}};
  ScratchFolder scratch;
  std::string folder = scratch.path;
  std::unique_ptr<table::Catalog> catalog =
      catalog::make_pointer_catalog(catalog::make_embedded_directory(folder + "/catalog.db"), storage::local_store());
  lake::Lake lake{folder + "/lake", storage::local_store(), *catalog, system_clock()};
};

TEST_F(NewConnector, IsPlannedReadByAWorkerAndResumedFromItsStoredPosition) {
  const Flow flow = flow_of("{from: {counter: 4}, to: {table: numbers}}").value();
  EXPECT_EQ(flow.source.name, "0 to 4");
  const auto source = make_source(lake, flow);
  ASSERT_TRUE(source->look({}, "", {}));
  const std::vector<Range> ranges = source->plan({.max_size = 3}).value().shards.at(0);

  const IngestResult read = run_on_worker(IngestRequest{.job = ingest_job_of(flow), .ranges = ranges});
  EXPECT_EQ(read.counts.read, 3);
  EXPECT_EQ(read.schemas.source.at(0).name, "abacus");

  const std::string stored = to_stored(Checkpoint{.position = source->advance(ranges, read.outcomes).value().position});
  EXPECT_TRUE(stored.contains(R"("position":{"counter":{"next":3}})")) << stored;
  const auto restarted = make_source(lake, flow);
  ASSERT_TRUE(restarted->look(from_stored<Checkpoint>(stored).value().position, "", {}));
  EXPECT_EQ(restarted->pending(0).value().records, 2);
}

TEST_F(NewConnector, IsInTheReferenceAndInErrors) {
  const std::string page = config::reference_page(config::project_shape());
  for (const char* part : {"## Counter source", "## Counter connection", "| `echo` |"})
    EXPECT_TRUE(page.contains(part)) << part;
  EXPECT_TRUE(flow_of("{from: {countr: 4}, to: {table: t}}").error().message.contains("did you mean 'counter'?"));
  EXPECT_TRUE(flow_of("{from: {}, to: {table: t}}").error().message.contains("`mysql: TABLES` or `counter: LAST`"));
  EXPECT_TRUE(flow_of("{from: {counter: 4}, to: {echo: a, format: csv}}")
                  .error()
                  .message.contains("`format` does not go with"));
}

TEST_F(NewConnector, ChecksItsConnectionAndDeliversToItsTarget) {
  const Flow flow = flow_of("{from: {counter: 4}, to: {echo: hello}}").value();
  EXPECT_TRUE(check_connection(flow.source.connection, /*reach=*/false));
  EXPECT_EQ(check_connection(flow.source.connection, /*reach=*/true).error().message, "abacus does not answer");
  const DeliverResult delivered =
      run_on_worker(DeliverRequest{.target = flow.target.value(), .rows = {.to = {.commit = 7}}});
  EXPECT_EQ(delivered.warnings, std::set<std::string>{"hello 7"});
}

TEST_F(NewConnector, RefusesAPositionThatItWouldMisread) {
  const auto source = make_source(lake, flow_of("{from: {counter: 4}, to: {table: numbers}}").value());
  const auto refusal = [&](const Position& position) { return source->look(position, "", {}).error().message; };
  EXPECT_TRUE(refusal({"counter", 2, R"({"next":1})"}).contains("version 2 of the 'counter' position"));
  EXPECT_TRUE(refusal({"counter", 1, R"({"next":1,"step":2})"}).contains("unknown member 'step'"));
  EXPECT_TRUE(refusal({"counter", 1, R"({"next":"one"})"}).contains("cannot be read"));
  EXPECT_TRUE(refusal({"kafka", 1, R"({"topic":"orders"})"}).contains("filled from the topic 'orders'"));
  EXPECT_TRUE(refusal({"pulsar", 1, "{}"}).contains("filled from a source of the kind 'pulsar'"));
}

}  // namespace
}  // namespace freshet::connectors
