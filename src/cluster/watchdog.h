#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/handle.h"
#include "cluster/channel.h"

namespace freshet::cluster {

// Watches a worker from within while it has a task: sends its vitals, and ends the process at its limits.
// All calls are made on the thread that runs the tasks.
class Watchdog {
 public:
  Watchdog(int socket, WorkerLimits limits);

  void begin_task();
  // False once the coordinator is gone.
  bool progress(Bytes read);
  // Tells the coordinator at once how far the task is, because the next record may end the worker.
  void reached(std::int64_t records, std::string position);
  // Returns the task's peak memory. Nothing more is sent until the next one begins.
  Bytes end_task();

 private:
  using Steady = std::chrono::steady_clock;

  void watch(const std::stop_token& stop);
  void measure_memory();
  [[nodiscard]] std::chrono::microseconds cpu_wanted() const;
  void send_vitals();

  int socket_;
  WorkerLimits limits_;
  Descriptor memory_file_;
  Descriptor schedule_file_;

  std::mutex mutex_;
  std::condition_variable_any begun_;
  bool has_task_ = false;
  Vitals vitals_;
  Bytes peak_memory_ = 0;
  Steady::time_point progressed_at_;
  Steady::time_point sent_at_;
  std::chrono::microseconds cpu_sent_{};
  std::jthread thread_;
};

}  // namespace freshet::cluster
