#include "project/watch.h"

#include <algorithm>
#include <stop_token>
#include <utility>

#include "base/invariant.h"
#include "base/log.h"
#include "monitor/forms.h"

namespace freshet::project {

using namespace std::chrono_literals;

Watch::Watch(ProjectService& service)
    : service_(service),
      incidents_(service.journal().states("incidents")[""]),
      stored_incidents_(incidents_.state().text()),
      outbox_(service.journal()),
      reporter_(service.now()),
      task_cache_(service.definition()->lake.store) {}

void Watch::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    for (Duration wait{}; service_.definition()->lake.clock.sleep(wait, stop);) {
      const auto looked = contain_exceptions([&] {
        look();
        return Result<void>();
      });
      if (!looked) log_error(looked.error().message);
      // A look costs some microseconds for each flow, and should take only a small share of a core.
      wait = std::clamp<Duration>(Duration(service_.definition()->project.flows.size() / 2), 500ms, 10s);
    }
  });
}

void Watch::look() {
  const auto refreshed = service_.refresh();
  const std::string problem = refreshed ? "" : describe(refreshed.error());
  if (std::exchange(refresh_problem_, problem) != problem && !refreshed)
    log_error("new members and rotated secrets cannot be taken: " + problem);
  const monitor::Facts facts = service_.facts(Freshness::background);
  service_.history().add(facts);
  notify(facts);
  reporter_.send(facts);
  task_cache_.update(facts);
}

void Watch::notify(const monitor::Facts& facts) {
  constexpr int kNotificationsStored = 1000;
  for (const monitor::Notification& notification : incidents_.update(facts, monitor::diagnose(facts))) {
    log_info(notification.summary);
    const Json json = monitor::to_json(notification);
    service_.journal().append(monitor::kNotificationLog, "", notification.at, json, kNotificationsStored);
    outbox_.add(facts.project->notify, json);
  }
  const Json state = incidents_.state();
  if (std::exchange(stored_incidents_, state.text()) != state.text()) service_.journal().put("incidents", "", state);
  // Store before sending, so that a restart knows of all that may have been sent.
  service_.journal().flush();
  outbox_.send(facts.project->notify, facts.now);
}

void Watch::look_once() {
  if (service_.definition()->project.notify.empty()) return;
  monitor::Facts facts = service_.known_facts();
  if (std::ranges::any_of(facts.flows,
                          [](const auto& entry) { return entry.second.status != monitor::Status::running; })) {
    service_.try_connections(Freshness::now);
    facts = service_.known_facts();
  }
  facts.is_served = false;
  notify(facts);
  outbox_.await(1min);
}

bool Watch::stop(Duration longest) {
  thread_ = {};
  return outbox_.await(longest) && reporter_.await(longest) && await_all({task_cache_.background_job()}, longest) &&
         service_.await_measurements(longest);
}

}  // namespace freshet::project
