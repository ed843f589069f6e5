// `freshet test`.
#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/text.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "commands/stop_on_signal.h"
#include "commands/testing/comparison.h"
#include "commands/testing/sandbox.h"
#include "commands/workspace/flow_check.h"
#include "commands/workspace/workspace.h"
#include "config/reading/context.h"
#include "config/reading/node.h"

namespace freshet::commands {
namespace {

namespace fs = std::filesystem;

constexpr ListParameter kTestFiles{{.name = "file", .spelling = "FILE", .help = "By default, all of tests/*.yaml"}};

// The texts of the files to play, by name. A server plays only those in the project's folder `tests`.
Result<std::map<std::string, std::string>> read_test_files(const Invocation& invocation) {
  const fs::path folder = invocation.access.folder;
  std::vector<std::string> names = invocation.arguments[kTestFiles];
  std::set<std::string> usual;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / "tests", ignored)) {
    const fs::path name = entry.path().filename();
    if (matches_glob("*.{yaml,yml}", name.string()) && !name.string().starts_with('.')) usual.insert("tests" / name);
  }
  if (names.empty()) names.append_range(usual);
  if (names.empty()) return invalid("there is no test; write one in {}", (folder / "tests/NAME.yaml").string());
  std::map<std::string, std::string> texts;
  for (const std::string& name : names) {
    if (invocation.access.is_served && !usual.contains(name))
      return invalid("through a server, only the project's tests/*.yaml are played, and not '{}'", excerpt(name));
    const bool is_here = !usual.contains(name) && fs::exists(name, ignored);
    TRY_ASSIGN(texts[name], config::read_whole_file(is_here ? fs::path(name) : folder / name));
  }
  return texts;
}

// Adds what is wrong with those tables to `report`.
Result<void> compare_tables(Sandbox& sandbox, const std::vector<Targeted<std::vector<JsonView>>>& tables,
                            Sandbox::Table table, std::vector<std::string>& report) {
  constexpr std::size_t kMostShown = 50;
  for (const auto& [flow, expected] : tables) {
    TRY_ASSIGN(const std::vector<JsonView> found, sandbox.rows_of(flow, table));
    const std::vector<std::string> lines = differences(expected, found);
    if (lines.empty()) continue;
    const bool is_main = table == Sandbox::Table::main;
    report.push_back(
        describe({.message = text("{}{} has {} (- is missing, + is not expected):", is_main ? "" : "the quarantine of ",
                                  flow.text, counted(std::ssize(found), "row")),
                  .place = flow.place.whole_line()}));
    for (const std::string& line : lines | std::views::take(kMostShown)) report.push_back("  " + line);
    if (lines.size() > kMostShown) report.push_back(text("  and {} more", lines.size() - kMostShown));
  }
  return {};
}

// A row that is missing has often been quarantined on its way.
Result<void> add_quarantined(Sandbox& sandbox, std::vector<std::string>& report) {
  for (const Flow& flow : sandbox.project().flows) {
    TRY_ASSIGN(const std::vector<JsonView> records, sandbox.rows_of({flow.name}, Sandbox::Table::quarantine));
    if (records.empty()) continue;
    report.push_back(text("{} has quarantined {}, such as: {}", flow.name, counted(std::ssize(records), "record"),
                          records.front()["error"].words()));
  }
  return {};
}

// Empty if the test passes.
Result<std::vector<std::string>> play(const config::ProjectFile& file, const TestCase& test,
                                      const std::stop_token& stop) {
  TRY_ASSIGN(const auto sandbox, Sandbox::open(file, test, stop));
  std::vector<std::string> report;
  for (auto sync = test.syncs.begin(); sync != test.syncs.end() && report.empty(); ++sync) {
    TRY(sandbox->sync(*sync));
    TRY(compare_tables(*sandbox, sync->expected, Sandbox::Table::main, report));
    TRY(compare_tables(*sandbox, sync->quarantined, Sandbox::Table::quarantine, report));
  }
  if (!report.empty()) TRY(add_quarantined(*sandbox, report));
  return report;
}

Ending play_all(const config::ProjectFile& file, const std::vector<TestCase>& tests, bool as_json) {
  StopOnSignal stop;
  std::vector<Json> results;
  std::int64_t failed = 0;
  for (const TestCase& test : tests) {
    const auto played = play(file, test, stop.source().get_token());
    if (stop.source().stop_requested()) return Exit::failed;
    const std::vector<std::string> report = played ? *played : std::vector{describe(played.error())};
    failed += report.empty() ? 0 : 1;
    results.push_back(Json::object({{"file", test.place.file},
                                    {"name", test.name},
                                    {"ok", report.empty()},
                                    {"differences", Json::array_of(report)}}));
    if (as_json) continue;
    print_line(text("{} {}: {}", report.empty() ? "ok    " : "FAILED", test.place.file, excerpt(test.name, 200)));
    for (const std::string& line : report) print_line("  " + excerpt(line, 2000));
  }
  print_line(as_json ? Json::object({{"ok", failed == 0}, {"tests", Json::array(results)}}).text()
                     : text("{} passed, {} failed", std::ssize(tests) - failed, failed));
  return failed == 0 ? Exit::done : Exit::failed;
}

Ending run_tests(const Invocation& invocation) {
  const auto file = load_for_command(invocation.access, Needs::flows, config::Variables::IfMissing::pass_over);
  if (!file) return report(file.error(), Exit::usage);
  if (const auto checked = check_flows(file->project); !checked)
    return report({Fault::invalid, file->render(checked.error())}, Exit::usage);
  const auto texts = read_test_files(invocation);
  if (!texts) return report(texts.error(), Exit::usage);
  std::vector<TestCase> tests;
  for (const auto& [name, source] : *texts) {
    const auto parsed = parse_tests(source, name);
    if (!parsed) return report({Fault::invalid, config::render_error(parsed.error(), source)}, Exit::usage);
    tests.append_range(*parsed);
  }
  return play_all(*file, tests, invocation.arguments[kJson]);
}

}  // namespace

Command test_command() {
  return {.name = "test",
          .summary = "Play example records through the flows, and compare the rows",
          .example = "test",
          .parameters = {kTestFiles},
          .routes = {{"GET", "/api/v1/test"}},
          .role = Role::admin,
          .how = Reads{run_tests}};
}

}  // namespace freshet::commands
