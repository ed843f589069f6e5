// `freshet demo`.
//
// A shop's events arrive as files, once a second, and a real pipeline takes them in. Now and then a sale brings more
// purchases than one flow can keep up with. A refund shows how a change flows downstream.
#include <array>
#include <cstdio>
#include <filesystem>
#include <random>

#include "base/calendar.h"
#include "base/ids.h"
#include "commands/command.h"
#include "commands/output/output.h"
#include "commands/sql/print_query.h"
#include "commands/stop_on_signal.h"
#include "commands/workspace/session.h"
#include "monitor/diagnosis/diagnosis.h"
#include "sql/database.h"

namespace freshet::commands {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kProject = R"(clusters:
  default: {max_units: 4}

flows:
  events:
    from: {files: ./inbox}
    every: 2s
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

  purchases:
    from: {flow: events}
    every: 2s
    delay_threshold: 2
    shards: 1  # Too few for a sale.
    transform:
      - filter: kind = 'purchase'
      - derive:
          # Stands for a fraud model, and is slow on purpose.
          risk: levenshtein(repeat(md5(user_id::text), 16), repeat(md5(total::text), 16))
    to: {table: shop.purchases}

  activity:
    from: {flow: events}
    every: 2s
    aggregate: |
      select user_id, count(*) as events
      from input group by user_id
    window: 1h
    to: {lookup: {key: [user_id]}}

  revenue:
    from: {flow: purchases}
    every: 2s
    join:
      buyer: {lookup: activity, using: [user_id]}
    aggregate: |
      select country, sum(total) as revenue, avg(buyer.events) as events_per_buyer
      from input group by country
    to: {table: shop.revenue}

  orders:
    from: {files: ./orders}
    every: 2s
    to: {table: shop.orders, key: [id]}

  net_revenue:
    from: {flow: orders}
    every: 2s
    aggregate: |
      select country, sum(total) as revenue, max(total) as largest
      from input where status = 'paid' group by country
    to: {table: shop.net_revenue}
)";

// The same expression as in the flow `purchases` above.
constexpr std::string_view kRisk = "levenshtein(repeat(md5(user_id::text), 16), repeat(md5(total::text), 16))";

constexpr std::string_view kQuery =
    "select country, count(*) as events, sum(total) as revenue from shop.events group by all order by all";

constexpr int kFirstSale = 10;  // In seconds, as are the next two.
constexpr int kSaleLasts = 4;
constexpr int kCalmLasts = 30;

// So many purchases that scoring them takes this machine about 15 seconds.
Result<int> size_of_a_sale(const Clock& clock) {
  constexpr int kTried = 200;
  TRY_ASSIGN(const auto database, sql::Database::open(sql::Database::Use::flow));
  const Time start = clock.now();
  TRY(database->run(
      text("select sum({}) from (select range as user_id, -range as total from range({}))", kRisk, kTried)));
  return static_cast<int>(15s * kTried / std::max<Duration>(clock.now() - start, 10ms));
}

// The events of one second, as lines of JSON.
std::string some_events(std::mt19937& random, Time now, int purchases) {
  constexpr int kOthers = 1000;
  constexpr std::array kKinds{"view", "view", "view", "search", "bot"};
  constexpr std::array kCountries{"br", "de", "in", "jp", "us"};
  const std::string time = format_time(now);
  std::string lines;
  for (int count = 0; count < purchases + kOthers; ++count) {
    const bool buys = count < purchases;
    const std::string_view kind = buys ? "purchase" : kKinds.at(random() % kKinds.size());
    const std::string user = random() % 500 == 0 ? "null" : std::to_string(random() % 10'000);
    const std::string total = buys ? text(R"(,"total":{}.{:02})", random() % 200, random() % 100) : "";
    lines += text(R"({{"event_time":"{}","kind":"{}","user_id":{},"geo":{{"country":"{}"}}{}}})", time, kind, user,
                  kCountries.at(random() % kCountries.size()), total) +
             "\n";
  }
  return lines;
}

// Three orders are paid, and then the largest is refunded.
Result<void> show_refund(Workspace& workspace, Session& session, const std::stop_token& stop) {
  struct Scene {
    std::string_view words;
    std::string_view orders;
  };
  constexpr std::array kScenes{Scene{"Three orders are paid:", "1,DE,40,paid\n2,DE,250,paid\n3,US,90,paid\n"},
                               Scene{"Order 2 is refunded, which lowers `net_revenue`:", "2,DE,250,refunded\n"}};
  for (int number = 0; const auto& [words, orders] : kScenes) {
    TRY(storage::local_store().put(text("{}/orders/{}.csv", workspace.project.folder, number++),
                                   text("id,country,total,status\n{}", orders)));
    for (const char* flow : {"orders", "net_revenue"}) {
      const coordinator::Outcome outcome = session.coordinator().sync(flow);
      if (stop.stop_requested()) return {};
      if (outcome.error) return std::unexpected(*outcome.error);
    }
    print_line(text("\n{}", words));
    TRY(print_query(workspace.lake, "select country, revenue, largest from shop.net_revenue order by all",
                    RowFormat::table));
  }
  return {};
}

// Says when the last flow falls behind, and when it has caught up. Returns whether it is behind.
bool print_delay_change(project::ProjectService& service, bool was_held_up) {
  const std::map<std::string, monitor::Diagnosis> all = monitor::diagnose(service.facts(project::Freshness::recent));
  if (!all.contains("revenue")) return false;  // It can be removed in the console.
  const monitor::Diagnosis& why = all.at("revenue");
  const bool is_held_up = why.finding.cause != monitor::Cause::none;
  if (is_held_up && !was_held_up)
    print_line(text("revenue is held up by {}: {}. {}", why.origin(), why.finding.summary, why.finding.advice));
  if (was_held_up && !is_held_up) print_line("revenue has caught up.");
  return is_held_up;
}

Result<void> play(Workspace& workspace, Session& session, const std::string& address, std::optional<Duration> lasts,
                  const std::stop_token& stop) {
  const std::string& folder = workspace.project.folder;
  Clock& clock = workspace.lake.clock;
  std::mt19937 random(std::random_device{}());
  TRY_ASSIGN(const int sale, size_of_a_sale(clock));
  int next_sale = kFirstSale;
  const auto arrive = [&](int second) {
    constexpr int kUsualPurchases = 30;
    const int purchases = second >= next_sale ? sale / kSaleLasts : kUsualPurchases;
    return storage::local_store().put(text("{}/inbox/events-{:06}.jsonl", folder, second),
                                      some_events(random, clock.now(), purchases));
  };
  TRY(arrive(0));
  const coordinator::Outcome outcome = session.coordinator().sync("events");
  if (stop.stop_requested()) return {};
  if (outcome.error) return std::unexpected(*outcome.error);
  print_line(text("$ freshet -C {} query '{}'", folder, kQuery));
  TRY(print_query(workspace.lake, kQuery, RowFormat::table));
  TRY(show_refund(workspace, session, stop));
  print_line(
      text("\nIn another terminal, try:\n  freshet -C {0} status\n  freshet -C {0} why revenue\n"
           "  freshet -C {0} quarantine list events\nCtrl-C stops the demo and removes its folder.\n\n"
           "The console is at {1}\nIn {2} seconds a sale will make `purchases` fall behind.\n",
           folder, address, kFirstSale));

  const Time start = clock.now();
  bool is_held_up = false;
  for (int second = 1;; ++second) {
    std::ignore = std::fflush(stdout);
    if (!clock.sleep(1s, stop) || (lasts && clock.now() - start >= *lasts)) return {};
    if (second == next_sale) print_line("A sale begins.");
    TRY(arrive(second));
    is_held_up = print_delay_change(session.service(), is_held_up);
    const bool is_after_a_sale = second > kFirstSale && second < next_sale;
    if (second + 1 == next_sale + kSaleLasts || (is_held_up && is_after_a_sale)) next_sale = second + kCalmLasts;
  }
}

Result<Ending> serve_demo(Workspace& workspace, std::optional<Duration> lasts) {
  StopOnSignal stop;
  TRY_ASSIGN(auto lock, control::ProjectLock::take(workspace.project, workspace.control));
  Session session(workspace, std::move(lock), stop.source().get_token());
  TRY_ASSIGN(const std::string address, session.serve("127.0.0.1:0"));
  print_line(text("A file of shop events arrives every second, and these flows take them in:\n\n{}", kProject));
  std::jthread flows([&] { session.coordinator().run(); });
  const auto played = play(workspace, session, address, lasts, stop.source().get_token());
  stop.source().request_stop();
  flows.join();
  session.close();
  return played.transform([] { return Exit::done; });
}

constexpr TextParameter kLasts{
    {.name = "for", .spelling = "--for", .help = "Stop after this long", .placeholder = "DURATION"}};

Ending run_demo(const Invocation& invocation) {
  std::optional<Duration> lasts;
  if (const std::string& written = invocation.arguments[kLasts]; !written.empty()) {
    const auto parsed = parse_duration(written);
    if (!parsed) return report(parsed.error(), Exit::usage);
    lasts = *parsed;
  }
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("freshet-demo-" + random_uuid().substr(0, 8));
  for (const char* source : {"inbox", "orders"}) std::filesystem::create_directories(folder / source);
  const auto written = storage::local_store().put(folder / "freshet.yaml", kProject);
  Ending ending = written ? in_workspace({.folder = folder}, Needs::flows,
                                         [&](Workspace& workspace) { return serve_demo(workspace, lasts); })
                          : report(written.error(), Exit::failed);
  std::filesystem::remove_all(folder);
  return ending;
}

}  // namespace

Command demo_command() {
  return {.name = "demo",
          .summary = "Run a live example that needs no outside service",
          .example = "demo",
          .parameters = {kLasts},
          .how = RunsLocally{run_demo}};
}

}  // namespace freshet::commands
