// The program behind `./dev simulate`.
#include <algorithm>
#include <cstdio>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/text.h"
#include "simulation.h"

namespace freshet::simulation {
namespace {

constexpr const char* kUsage = R"(usage: ./dev simulate [OPTION...]

  --seeds N      how many to run; default 1000
  --from N       the first; default 0
  --each-crash   instead of random faults, run each seed once for every write, with a crash before it
  --repair NAME  play the story of one command: reset, rewind, restore, backfill, switch, adopt, alter, drop or erase
  --seed N       run only this one, and print every call
  --crash-at N   with --seed: the one fault is a crash before this write)";

void print(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

class Tally {
 public:
  // Returns how many writes it made.
  int run(const Settings& settings) {
    const Verdict verdict = simulate(settings);
    ++runs_;
    for (const auto& [event, count] : verdict.events) {
      events_[event] += count;
      ++runs_with_[event];
    }
    if (verdict.problem.empty()) return verdict.writes;
    ++failures_;
    const std::string crash = settings.crash_at ? text(" --crash-at {}", *settings.crash_at) : "";
    const std::string repair =
        settings.repair ? text(" --repair {}", kRepairNames.at(std::to_underlying(*settings.repair))) : "";
    print(text("./dev simulate --seed {}{}{}: {}", settings.seed, repair, crash, verdict.problem));
    return verdict.writes;
  }

  [[nodiscard]] int finish() const {
    print(text("{:>12} {:>12}", "times", "in runs"));
    for (const auto& [event, count] : events_)
      print(text("{:>12} {:>12}  {}", with_commas(count), with_commas(runs_with_.at(event)), event));
    print(text("{}, {} failed", counted(runs_, "run"), with_commas(failures_)));
    return failures_ == 0 ? 0 : 1;
  }

 private:
  std::int64_t runs_ = 0;
  std::int64_t failures_ = 0;
  std::map<std::string, std::int64_t> events_;
  std::map<std::string, std::int64_t> runs_with_;
};

int run(const std::vector<std::string>& arguments) {
  std::map<std::string, std::optional<int>> given{{"--seeds", 1000}, {"--from", 0}, {"--seed", {}}, {"--crash-at", {}}};
  bool crashes_each = false;
  std::optional<Repair> repair;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (*word == "--each-crash") {
      crashes_each = true;
      continue;
    }
    const auto* name = word + 1 == arguments.end() ? kRepairNames.end() : std::ranges::find(kRepairNames, word[1]);
    if (*word == "--repair" && name != kRepairNames.end()) {
      repair = static_cast<Repair>(name - kRepairNames.begin());
      ++word;
      continue;
    }
    const auto number = word + 1 == arguments.end() ? std::nullopt : parse_number<int>(word[1]);
    if (!given.contains(*word) || number.value_or(-1) < 0) {
      print(kUsage);
      return *word == "--help" ? 0 : 2;
    }
    given[*word++] = number;
  }

  Tally tally;
  const bool traces = given["--seed"].has_value();
  std::uint64_t seed = given["--seed"].value_or(*given["--from"]);
  for (int left = traces ? 1 : *given["--seeds"]; left > 0; --left, ++seed) {
    Settings settings{
        .seed = seed, .crash_at = crashes_each ? 0 : given["--crash-at"], .traces = traces, .repair = repair};
    while (tally.run(settings) > settings.crash_at && crashes_each) ++*settings.crash_at;
  }
  return tally.finish();
}

}  // namespace
}  // namespace freshet::simulation

int main(int count, char** arguments) { return freshet::simulation::run({arguments + 1, arguments + count}); }
