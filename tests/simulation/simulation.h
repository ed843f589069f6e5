// The real coordinator, commit code, tasks, mirrors and services in a world that follows from one seed.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace freshet::simulation {

// For showing that the checker works. Each is planted in a simulated part, so the product has no switch for it.
enum class Bug : std::uint8_t {
  none,
  lost_answer_is_a_failure,  // The catalog says that a commit failed, when it does not know.
  stale_writer_wins,         // The catalog moves a pointer without comparing it.
  checkpoint_is_one_short,   // The source stores the last offset that it read, not the next.
  delta_forgets_removals,    // The log's commits lose their `remove` actions.
  retention_is_early,        // A worker takes a later cutoff than it was given.
  states_are_forgotten,      // A worker merges a group's states without the oldest segment.
  join_sees_the_future,      // A worker joins each row to the newest state of the lookup.
  ledger_is_forgotten,       // A worker follows changes as if its flow's ledger were empty.
  target_misses_deletes,     // A worker delivers a commit's rows, but not its deleted keys.
};

enum class Repair : std::uint8_t { reset, rewind, restore, backfill, switch_source, adopt, alter, drop, erase };
// In the order of Repair.
constexpr std::array<std::string_view, 9> kRepairNames{"reset", "rewind", "restore", "backfill", "switch",
                                                       "adopt", "alter",  "drop",    "erase"};

struct Settings {
  std::uint64_t seed = 0;
  Bug bug = Bug::none;
  std::optional<int> crash_at;   // Then the one fault is a crash before this write, counted from 0.
  bool traces = false;           // Prints every call.
  std::optional<Repair> repair;  // Then the seed plays that command's story. See repairs.h.
};

struct Verdict {
  std::string problem;  // The first; empty if there was none.
  int writes = 0;
  std::size_t fingerprint = 0;        // Of every call, in order.
  std::map<std::string, int> events;  // Faults, and what the checker saw.
};

Verdict simulate(const Settings& settings);

}  // namespace freshet::simulation
