// A shop's events arrive as files, once a second, and a real flow takes them into a table.
#include <array>
#include <cstdio>
#include <filesystem>
#include <random>

#include "base/calendar.h"
#include "base/ids.h"
#include "cli/lake_database.h"
#include "cli/output.h"
#include "cli/session.h"

namespace freshet::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kProject = R"(flows:
  events:
    from:
      files: ./inbox
    every: 1s
    columns:
      total: decimal(12,2)
    transform:
      - filter: kind <> 'bot'
      - derive:
          country: upper(geo.country)
    validate:
      known_user: user_id is not null
    to:
      table: shop.events
      partition_by:
        - day(event_time)
)";

constexpr std::string_view kQuery =
    "select country, count(*) as events, sum(total) as revenue from shop.events group by all order by all";

std::string some_events(std::mt19937& random, Time now) {
  constexpr int kEvents = 1000;
  constexpr std::array kKinds{"view", "view", "view", "search", "purchase", "bot"};
  constexpr std::array kCountries{"br", "de", "in", "jp", "us"};
  std::string lines;
  for (int count = 0; count < kEvents; ++count) {
    const std::string_view kind = kKinds.at(random() % kKinds.size());
    const std::string user = random() % 500 == 0 ? "null" : std::to_string(random() % 10'000);
    const std::string total = kind == "purchase" ? text(R"(,"total":{}.{:02})", random() % 200, random() % 100) : "";
    lines += text(R"({{"event_time":"{}","kind":"{}","user_id":{},"geo":{{"country":"{}"}}{}}})", format_time(now),
                  kind, user, kCountries.at(random() % kCountries.size()), total) +
             "\n";
  }
  return lines;
}

Result<void> play(Workspace& workspace, Session& session, std::optional<Duration> lasts, const std::stop_token& stop) {
  const std::string& folder = workspace.project.folder;
  Clock& clock = workspace.lake.clock;
  std::mt19937 random(std::random_device{}());
  const Time start = clock.now();
  for (int second = 0; second == 0 || (clock.sleep(1s, stop) && (!lasts || clock.now() - start < *lasts)); ++second) {
    TRY(local_store().put(text("{}/inbox/events-{:06}.jsonl", folder, second), some_events(random, clock.now())));
    if (second % 5 != 0) continue;
    const Outcome outcome = session.coordinator().sync("events");
    if (outcome.error && !stop.stop_requested()) return std::unexpected(*outcome.error);
    print_line(text("\n$ freshet -C {} query '{}'", folder, kQuery));
    TRY(print_query(workspace.lake, kQuery, RowFormat::table));
    std::ignore = std::fflush(stdout);
  }
  return {};
}

Result<Exit> run_demo(Workspace& workspace, std::optional<Duration> lasts) {
  StopOnSignal stop;
  TRY_ASSIGN(auto lock, ProjectLock::take(workspace.project, workspace.control));
  Session session(workspace, std::move(lock), stop.source().get_token());
  TRY(session.serve("127.0.0.1:0"));
  print_line(
      text("A file of shop events arrives every second, and this flow takes them into an Iceberg table:\n\n{1}\n"
           "In another terminal, try:\n  freshet -C {0} status\n  freshet -C {0} quarantine list events\n"
           "  freshet -C {0} audit events\nCtrl-C stops the demo and removes its folder.",
           workspace.project.folder, kProject));
  const std::jthread flows([&] { session.coordinator().run(); });
  const auto played = play(workspace, session, lasts, stop.source().get_token());
  stop.source().request_stop();
  return played.transform([] { return Exit::done; });
}

}  // namespace

Exit demo(const Options& options) {
  std::optional<Duration> lasts;
  if (!options.lasts.empty()) {
    const auto parsed = parse_duration(options.lasts);
    if (!parsed) return report(parsed.error(), Exit::usage);
    lasts = *parsed;
  }
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("freshet-demo-" + random_uuid().substr(0, 8));
  std::filesystem::create_directories(folder / "inbox");
  const auto written = local_store().put(folder / "freshet.yaml", kProject);
  const Exit exit = written ? in_workspace({.folder = folder}, Needs::flows,
                                           [&](Workspace& workspace) { return run_demo(workspace, lasts); })
                            : report(written.error(), Exit::failed);
  std::filesystem::remove_all(folder);
  return exit;
}

}  // namespace freshet::cli
