// All that outlasts a process, and what can happen to a call on its way there.
#pragma once

#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "base/together.h"
#include "rows.h"
#include "simulation.h"

namespace freshet::simulation {

// Random choices. It uses none of the standard's distributions, whose results differ between libraries.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : bits_(seed) {}
  std::uint64_t bits() { return bits_(); }
  int below(int end) { return static_cast<int>(bits_() % end); }
  // Never, if `odds` is 0.
  bool one_in(int odds) { return odds > 0 && below(odds) == 0; }
  // The index of any one element.
  int index_in(const auto& elements) { return below(static_cast<int>(elements.size())); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[index_in(choices)];
  }

 private:
  std::mt19937_64 bits_;
};

// Each fault strikes one in so many of the calls that it applies to; 0 is never.
struct Odds {
  int failed = 0;
  int slow = 0;
  int duplicated = 0;
  int unanswered = 0;
  int late = 0;
  int crash = 0;
  int freeze = 0;
  int full_disk = 0;
  int outsider = 0;
  int lost_task = 0;
};

struct Object {
  std::shared_ptr<const std::string> bytes;
  Time modified;
};

struct Record {
  enum class Kind : std::uint8_t { row, deletion, unreadable };

  std::int64_t id = 0;
  std::int64_t key = 0;  // Each is in one partition only.
  Kind kind = Kind::row;
  std::string value;
};

// One commit, as the outside target has received it.
struct Delivery {
  std::int64_t commit = 0;
  std::vector<std::int64_t> deleted_keys;
  Rows rows;  // Only their keys and ids.
};

class Caller;

struct World {
  explicit World(const Settings& chosen) : settings(chosen), chance(chosen.seed) {}

  // Decides whether a fault or a command happens now, and counts it if so.
  bool happens(int one_in, const std::string& event);
  void count(const std::string& event) { ++verdict.events[event]; }
  void trace(std::string_view line);
  // Only the first problem is kept, and ends the run.
  void report(std::string problem);
  void expect_same(const std::string& what, const Content& found, const Content& wanted);
  // Fault::internal means a bug, which a flow that tries again would hide.
  void expect_no_bug(const Error& error);
  void land_late_call();
  // From now on no call meets a fault. The calls that are still under way land at once.
  void end_faults();
  // In place of run_together(). The jobs run in any order, and a failure stops only some of those that are left.
  Result<void> interleave(std::size_t jobs, const IndexedJob& job);
  // Whether the write in hand may come from a coordinator that has crashed, or that another one has overtaken.
  [[nodiscard]] bool may_surprise_a_coordinator() const;
  [[nodiscard]] bool is_deletion(std::int64_t id) const;

  const Settings settings;
  Chance chance;
  Odds odds;
  Verdict verdict;
  // A slow lake is like a bucket: its files are cached, held back, and asked for together.
  const bool has_slow_lake = !chance.one_in(3);
  const bool folds_every_merge = chance.one_in(4);

  Time now = std::chrono::sys_days(std::chrono::year(2040) / 1 / 1);
  std::map<std::string, Object> objects;
  std::map<std::string, std::string> pointers;  // The catalog: each table's metadata.
  std::vector<std::vector<Record>> partitions{2};
  std::vector<std::vector<Record>> other_topic{2};  // Any topic but `events`.
  std::vector<Delivery> deliveries;
  std::vector<std::function<void()>> late_calls;
  int writes_until_room = 0;  // How many more writes a full disk refuses.
  bool counts_writes = true;  // Towards Settings::crash_at.
  int jobs_open = 0;          // How many jobs of interleave() have begun and not ended.
  Caller* running = nullptr;  // The process that is at work, on whose behalf the topic and the target are called.
  int frozen = 0;             // How many processes are frozen.
  bool stale_write = false;   // The write in hand is late, or of a sync that another process has overtaken.

  std::function<void(const std::string& path, bool by_outsider)> on_object;  // It was written or deleted.
  std::function<void(const std::string& table)> on_pointer;
  std::function<void()> on_delivery;
  std::function<void()> while_frozen;
  std::function<void()> outsider_acts;
};

// One process's way to the world, and its clock.
class Caller final : public Clock {
 public:
  // Only Freshet's own calls meet faults.
  enum class Role : std::uint8_t { freshet, outsider };
  enum class Write : std::uint8_t { object, pointer, removal, delivery };

  Caller(World& shared, Role own) : world(shared), role(own) {}

  [[nodiscard]] Time now() const override { return world.now; }
  bool sleep(Duration duration, const std::stop_token& stop) override;

  Result<void> read(std::string_view verb, std::string_view what);
  // `apply` may run twice, or after the caller is gone.
  Result<void> write(Write kind, std::string_view what, const std::function<Result<void>()>& apply);

  // After a crash, every call fails.
  [[nodiscard]] bool is_alive() const { return !has_crashed_ && world.verdict.problem.empty(); }

  World& world;
  const Role role;

  // These three are about the sync or command in hand.
  bool was_overtaken = false;
  int objects_read = 0;
  int failed_calls = 0;

 private:
  void let_others_act();

  bool has_crashed_ = false;
};

}  // namespace freshet::simulation
