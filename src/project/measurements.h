#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "monitor/facts.h"
#include "project/definition.h"

namespace freshet::project {

// A server with more flows than this asks the sources of only those that are in trouble, have an alert, or are asked
// about by name. The status of the others comes from what their syncs report, and may be as old as their `every`.
constexpr std::size_t kMostFlowsAskedTogether = 100;

// How current the answer must be.
enum class Freshness : std::uint8_t {
  background,  // Asks only about flows in trouble or with an alert, and does not wait.
  recent,      // Within a time that grows with the cost of asking. Waits a moment.
  now,         // Waits for every answer, or in a server for monitor::kLongestAnswer.
};

// Asks tables, sources and connections how they are, on a bounded number of threads, and remembers the answers.
// Safe to share between threads.
class Measurements {
 public:
  // The questions that a caller may wait for.
  using Questions = std::vector<std::uint64_t>;

  explicit Measurements(const control::ControlDatabase& control);

  // These start measuring the flows or connections that are due, and do not wait. `only`, unless empty, limits the
  // flows.
  Questions ask_flows(const std::shared_ptr<const Definition>& definition, const monitor::Facts& facts,
                      Freshness freshness, const std::set<std::string>& only = {});
  Questions ask_connections(const std::shared_ptr<const Definition>& definition, const monitor::Facts& facts,
                            Freshness freshness);
  // Each returns whether the answers came in that time.
  bool await(const Questions& questions, Duration longest) const;
  bool await_all(Duration longest) const;

  [[nodiscard]] monitor::Measure measure_of(const Flow& flow, Time now) const;
  [[nodiscard]] monitor::ConnectionHealth health_of(const NamedConnection& named, Time now) const;
  // Makes the flow due at once. Call it after a command on the flow, which may have made the last answer untrue.
  void distrust(const std::string& flow);

 private:
  struct OfFlow {
    monitor::Measure measure;
    std::string definition;  // The digest of the definition that was measured.
    TableName table;
    Duration cost{};
    std::optional<Time> unanswered_since;
    std::int64_t read = 0;  // The records that this coordinator had read by then.
    std::uint64_t question = 0;
  };
  struct OfConnection {
    monitor::ConnectionHealth health;
    Connection connection;
    Time ended_at;
    std::optional<Time> unanswered_since;
    std::uint64_t question = 0;
  };

  [[nodiscard]] static bool is_due(const OfFlow& known, const monitor::Facts& facts, const monitor::FlowFacts& flow,
                                   Freshness freshness);
  // The caller must hold mutex_.
  std::uint64_t ask(const std::string& lane, std::function<void()> find_out);
  void measure(const Definition& definition, const Flow& flow, std::int64_t read);
  void measure(const Definition& definition, const NamedConnection& named);

  const control::ControlDatabase& control_;
  mutable std::mutex mutex_;
  mutable std::condition_variable answered_;
  std::map<std::string, OfFlow> flows_;
  std::map<std::string, OfConnection> connections_;
  std::uint64_t last_question_ = 0;
  std::set<std::uint64_t> open_questions_;
  ThreadPool pool_;
};

}  // namespace freshet::project
