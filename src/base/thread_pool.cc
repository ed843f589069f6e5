#include "base/thread_pool.h"

#include <utility>

namespace freshet {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  has_job_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::add(const std::string& lane, std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  lanes_[lane].waiting.push_back({added_++, std::move(job)});
  wake_a_thread();
}

void ThreadPool::set_most_threads(int most_threads) {
  const std::scoped_lock lock(mutex_);
  most_threads_ = most_threads;
  wake_a_thread();
}

ThreadPool::Lanes::iterator ThreadPool::next_lane() {
  auto oldest = lanes_.end();
  for (auto entry = lanes_.begin(); entry != lanes_.end(); ++entry) {
    const Lane& lane = entry->second;
    if (lane.waiting.empty() || lane.running >= most_threads_ - running_) continue;
    if (oldest == lanes_.end() || lane.waiting.front().number < oldest->second.waiting.front().number) oldest = entry;
  }
  return oldest;
}

// Waking one thread is enough, because a thread that takes a job wakes the next.
void ThreadPool::wake_a_thread() {
  if (is_closing_ || next_lane() == lanes_.end()) return;
  if (std::ssize(threads_) == running_) threads_.emplace_back(&ThreadPool::work, this);
  has_job_.notify_one();
}

void ThreadPool::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    has_job_.wait(lock, [&] { return is_closing_ || next_lane() != lanes_.end(); });
    if (is_closing_) return;
    const auto entry = next_lane();
    Lane& lane = entry->second;
    std::function<void()> job = std::move(lane.waiting.front().job);
    lane.waiting.pop_front();
    ++lane.running;
    ++running_;
    wake_a_thread();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --running_;
    if (--lane.running == 0 && lane.waiting.empty()) lanes_.erase(entry);
  }
}

}  // namespace freshet
