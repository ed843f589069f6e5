#include "monitor/notify/outbox.h"

#include <xxhash.h>

#include <algorithm>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "monitor/notify/receivers.h"

namespace freshet::monitor {

using namespace std::chrono_literals;

Outbox::Queue& Outbox::queue_of(const Receiver& receiver) {
  // A digest, as the URL may be a secret.
  const std::string identity = text("{} {} {}", type_of(receiver), receiver.url, join(receiver.to, " "));
  const std::string name = text("{:x}", XXH64(identity.data(), identity.size(), 0));
  const auto [found, is_new] = queues_.try_emplace(name);
  Queue& queue = found->second;
  if (is_new) {
    queue.name = name;
    queue.waiting.append_range(stored_[name].items());
    queue.state = {.last_sent_at = attempts_[name]["sent_at"].time(), .last_error = attempts_[name]["error"].words()};
  }
  return queue;
}

void Outbox::store(const Queue& queue) {
  journal_.put("outbox", queue.name, Json::array_of(queue.waiting, [](const JsonView& each) { return each.json(); }));
}

void Outbox::note_attempt(Queue& queue, const Result<void>& sent, Time now) {
  queue.state.last_error = sent ? "" : sent.error().message;
  if (sent) queue.state.last_sent_at = now;
  journal_.put("attempt", queue.name,
               Json::object({{"sent_at", queue.state.last_sent_at}, {"error", queue.state.last_error}}));
}

Result<void> Outbox::send_now(const Receiver& receiver, const Json& notification, Time now) {
  auto sent = deliver(receiver, JsonView::parse(notification.text()));
  std::unique_lock lock(mutex_);
  note_attempt(queue_of(receiver), sent, now);
  lock.unlock();
  journal_.flush();
  return sent;
}

void Outbox::add(const std::vector<Receiver>& receivers, const Json& notification) {
  constexpr std::size_t kMostWaiting = 200;
  const std::scoped_lock lock(mutex_);
  std::set<std::string> served;  // A receiver may be listed twice.
  for (const Receiver& receiver : receivers) {
    Queue& queue = queue_of(receiver);
    if (!served.insert(queue.name).second) continue;
    // The second oldest is dropped, because the oldest may be being delivered.
    if (queue.waiting.size() >= kMostWaiting) queue.waiting.erase(queue.waiting.begin() + 1);
    queue.waiting.push_back(JsonView::parse(notification.text()));
    store(queue);
  }
}

void Outbox::send(const std::vector<Receiver>& receivers, Time now) {
  const std::scoped_lock lock(mutex_);
  for (const Receiver& receiver : receivers) {
    Queue& queue = queue_of(receiver);
    if (!queue.waiting.empty() && now >= queue.next_try)
      queue.background_job.start([this, receiver, &queue, now] { drain(receiver, queue, now); });
  }
}

void Outbox::drain(const Receiver& receiver, Queue& queue, Time now) {
  std::unique_lock lock(mutex_);
  while (!queue.waiting.empty()) {
    const JsonView first = queue.waiting.front();
    lock.unlock();
    const auto sent = deliver(receiver, first);
    lock.lock();
    note_attempt(queue, sent, now);
    if (sent) {
      queue.failures = 0;
    } else if (queue.failures++ == 0) {
      log_warning(text("cannot notify {}, and will try again: {}", target_of(receiver), sent.error().message));
    }
    if (!sent && first["at"].time() > now - 24h) {
      queue.next_try = now + std::min<Duration>(500ms * (1 << std::min(queue.failures, 7)), 1min);
      break;
    }
    queue.waiting.pop_front();
    store(queue);
  }
  lock.unlock();
  journal_.flush();
}

bool Outbox::await(Duration longest) {
  std::vector<BackgroundJob> jobs;
  std::unique_lock lock(mutex_);
  jobs.reserve(queues_.size());
  for (const auto& [name, queue] : queues_) jobs.push_back(queue.background_job);
  lock.unlock();
  return await_all(jobs, longest);
}

Sending Outbox::state_of(const Receiver& receiver) {
  const std::scoped_lock lock(mutex_);
  Queue& queue = queue_of(receiver);
  queue.state.waiting = queue.waiting.size();
  return queue.state;
}

}  // namespace freshet::monitor
