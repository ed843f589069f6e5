#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/errand.h"
#include "monitor/facts.h"
#include "server/definition.h"

namespace freshet {

// After this, a delay is unknown until the answer comes.
constexpr Duration kLongestAnswer = std::chrono::seconds(5);

// How much the asker needs to know.
enum class Freshness : std::uint8_t {
  background,  // Only of flows in trouble or with an alert, and without waiting.
  recent,      // Within a time that grows with the cost of asking. Waits a moment.
  now,         // Waits for every answer, or in a server for kLongestAnswer.
};

// Asks tables, sources and connections how they are, and remembers it. Safe to share between threads.
class Probes {
 public:
  explicit Probes(const ControlDatabase& control) : control_(control) {}

  // Each starts those that are due. `only` limits them to some flows.
  std::vector<Errand> ask_flows(const std::shared_ptr<const Definition>& definition, const Facts& facts,
                                Freshness freshness, const std::set<std::string>& only = {});
  std::vector<Errand> ask_connections(const std::shared_ptr<const Definition>& definition, const Facts& facts,
                                      Freshness freshness);
  std::vector<Errand> all() const;

  [[nodiscard]] Measure measure_of(const Flow& flow, Time now) const;
  [[nodiscard]] ConnectionHealth health_of(const NamedConnection& named) const;

 private:
  struct FlowProbe {
    Measure measure;
    std::string definition;
    Duration cost{};
    std::optional<Time> unanswered_since;
    std::int64_t read = 0;  // By this coordinator, when it was asked.
    Errand errand;
  };
  struct ConnectionProbe {
    ConnectionHealth health;
    Connection connection;
    Time ended_at;
    Errand errand;
  };

  [[nodiscard]] static bool is_due(const FlowProbe& probe, const Facts& facts, const FlowFacts& flow,
                                   Freshness freshness);
  void probe(const Definition& definition, const Flow& flow, std::int64_t read, FlowProbe& into);
  void probe(const Definition& definition, const NamedConnection& named, ConnectionProbe& into);

  const ControlDatabase& control_;
  mutable std::mutex mutex_;
  std::map<std::string, FlowProbe> flows_;
  std::map<std::string, ConnectionProbe> connections_;
};

}  // namespace freshet
