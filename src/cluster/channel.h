// Framed messages over the socket between the coordinator and one worker.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"

namespace freshet::cluster {

// `setup` is answered by `ready`, and each `request` by some `vitals` and a `result`.
struct Message {
  enum class Type : std::uint8_t { setup, ready, request, vitals, result };
  Type type = Type::request;
  std::string body;
};

// False, or nothing, once the other end is gone.
bool send_message(int socket, const Message& message);
std::optional<Message> receive_message(int socket);
bool is_closed(int socket);
// Whether there is something to receive, or the other end is gone, within that time.
bool wait_for_input(int socket, Duration limit);

// This program's version. A worker must have the same as its coordinator.
std::string_view release();

struct WorkerLimits {
  Bytes memory = 0;
  Duration hung_after{};
};

// The statuses with which a worker ends itself at those limits.
constexpr int kExitOutOfMemory = 86;
constexpr int kExitHung = 87;

struct WorkerSetup {
  WorkerLimits limits;
  std::string lake;  // It holds secrets, which is why it is not among the worker's arguments.
};

// What a worker reports of its running task, every kVitalsEvery.
struct Vitals {
  struct Figures {
    // Since the last vitals. Waiting for a core counts as CPU, so that a crowded machine does not look idle.
    std::chrono::microseconds cpu{};
    Bytes read = 0;
    Bytes memory = 0;
    std::int64_t records = 0;  // How many are done. Counted only in a task that runs in small batches.
  };
  Figures figures;
  std::string position;  // Of the current record, if the task takes its records one by one.
};

constexpr Duration kVitalsEvery{500};

Message setup_message(const WorkerSetup& setup);
WorkerSetup setup_of(const Message& message);
Message vitals_message(const Vitals& vitals);
Vitals vitals_of(const Message& message);

}  // namespace freshet::cluster
