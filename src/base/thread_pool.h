#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace freshet {

// Runs jobs on a bounded number of threads, which it starts as they are needed. Safe to share between threads.
//
// Jobs that may all hang for one reason, such as those that call one broker, are given one lane. A lane never takes
// more threads than it leaves free, so other lanes go on while it hangs. Otherwise the oldest job goes first.
class ThreadPool {
 public:
  explicit ThreadPool(int most_threads) : most_threads_(most_threads) {}
  // Waits for the jobs that are running, and drops those that have not begun.
  ~ThreadPool();

  // A job must not throw.
  void add(const std::string& lane, std::function<void()> job);
  // Lowering the limit ends no thread. Those above it stay idle.
  void set_most_threads(int most_threads);

 private:
  struct Waiting {
    std::uint64_t number = 0;
    std::function<void()> job;
  };
  struct Lane {
    std::deque<Waiting> waiting;
    int running = 0;
  };
  using Lanes = std::map<std::string, Lane>;

  void work();
  // For both, the caller must hold mutex_.
  Lanes::iterator next_lane();
  void wake_a_thread();

  std::mutex mutex_;
  std::condition_variable has_job_;
  Lanes lanes_;
  std::uint64_t added_ = 0;
  int most_threads_;
  int running_ = 0;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace freshet
