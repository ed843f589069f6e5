#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/background_job.h"
#include "model/definition/monitoring.h"
#include "monitor/history/journal.h"
#include "monitor/sending.h"

namespace freshet::monitor {

// A queue of notifications for each receiver, kept across restarts and tried until it is delivered or a day old.
// One that is down holds up nothing else. Safe to share between threads.
class Outbox {
 public:
  explicit Outbox(Journal& journal)
      : journal_(journal), stored_(journal.states("outbox")), attempts_(journal.states("attempt")) {}

  void add(const std::vector<Receiver>& receivers, const Json& notification);
  // Starts the deliveries that are due.
  void send(const std::vector<Receiver>& receivers, Time now);
  // Delivers at once, without the queue, and tries only once.
  Result<void> send_now(const Receiver& receiver, const Json& notification, Time now);
  // Waits for the deliveries that have been started. Returns whether all have ended.
  bool await(Duration longest);
  Sending state_of(const Receiver& receiver);

 private:
  struct Queue {
    std::string name;
    std::deque<JsonView> waiting;
    Sending state;
    int failures = 0;
    Time next_try;
    BackgroundJob background_job;
  };

  // For the first three, the caller must hold mutex_.
  Queue& queue_of(const Receiver& receiver);
  void store(const Queue& queue);
  void note_attempt(Queue& queue, const Result<void>& sent, Time now);
  void drain(const Receiver& receiver, Queue& queue, Time now);

  Journal& journal_;
  std::map<std::string, JsonView> stored_;
  std::map<std::string, JsonView> attempts_;
  std::mutex mutex_;
  std::map<std::string, Queue> queues_;
};

}  // namespace freshet::monitor
