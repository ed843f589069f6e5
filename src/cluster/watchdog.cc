#include "cluster/watchdog.h"

#include <fcntl.h>
#include <malloc.h>

#include <ctime>

#include "base/text.h"

namespace freshet::cluster {
namespace {

using namespace std::chrono_literals;

// A core fills some tens of megabytes in this time, which is how far a worker can overshoot.
constexpr Duration kLookEvery = 20ms;
constexpr Duration kLongestOrphaned = 10s;

// The numbers of a one-line file in /proc. There are at least three, which are 0 if the kernel has no such file.
std::vector<std::int64_t> numbers_in(const Descriptor& file) {
  std::string line(256, '\0');
  line.resize(std::max<ssize_t>(0, pread(file.get(), line.data(), line.size(), 0)));
  const std::vector<std::string> words = split(trim(line), ' ');
  std::vector<std::int64_t> numbers(std::max<std::size_t>(3, words.size()));
  for (std::size_t index = 0; index < words.size(); ++index) {
    numbers[index] = parse_number<std::int64_t>(words[index]).value_or(0);
  }
  return numbers;
}

}  // namespace

Watchdog::Watchdog(int socket, WorkerLimits limits)
    : socket_(socket),
      limits_(limits),
      memory_file_(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)),
      schedule_file_(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::begin_task() {
  const std::scoped_lock lock(mutex_);
  has_task_ = true;
  vitals_ = {};
  peak_memory_ = 0;
  sent_at_ = progressed_at_ = Steady::now();
  cpu_sent_ = cpu_wanted();
  begun_.notify_one();
}

bool Watchdog::progress(Bytes read) {
  const std::scoped_lock lock(mutex_);
  vitals_.figures.read += read;
  progressed_at_ = Steady::now();
  measure_memory();
  return !is_closed(socket_);
}

void Watchdog::reached(std::int64_t records, std::string position) {
  const std::scoped_lock lock(mutex_);
  vitals_.figures.records = records;
  vitals_.position = std::move(position);
  send_vitals();
}

Bytes Watchdog::end_task() {
  const std::scoped_lock lock(mutex_);
  has_task_ = false;
  measure_memory();
  send_vitals();
  if (vitals_.figures.memory > limits_.memory / 4) malloc_trim(0);  // Or the next task would be charged for it.
  return peak_memory_;
}

void Watchdog::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (begun_.wait(lock, stop, [&] { return has_task_; }) && !stop.stop_requested()) {
    measure_memory();
    if (vitals_.figures.memory > limits_.memory) _exit(kExitOutOfMemory);
    const auto stalled = Steady::now() - progressed_at_;
    if (stalled > limits_.hung_after || (stalled > kLongestOrphaned && is_closed(socket_))) _exit(kExitHung);
    if (Steady::now() - sent_at_ >= kVitalsEvery) send_vitals();
    begun_.wait_for(lock, stop, kLookEvery, [] { return false; });
  }
}

// Resident pages less those of files, which other workers share and the kernel can take back.
void Watchdog::measure_memory() {
  const auto pages = numbers_in(memory_file_);
  vitals_.figures.memory = (pages[1] - pages[2]) * sysconf(_SC_PAGESIZE);
  peak_memory_ = std::max(peak_memory_, vitals_.figures.memory);
}

// The process's CPU time, plus the time that the task's thread has waited for a core.
std::chrono::microseconds Watchdog::cpu_wanted() const {
  static_assert(CLOCKS_PER_SEC == std::micro::den);
  return std::chrono::microseconds(std::clock() + (numbers_in(schedule_file_)[1] / 1000));
}

void Watchdog::send_vitals() {
  const auto now = Steady::now();
  const auto cpu = cpu_wanted();
  const auto elapsed = std::chrono::floor<std::chrono::microseconds>(now - std::exchange(sent_at_, now));
  vitals_.figures.cpu = std::min(cpu - std::exchange(cpu_sent_, cpu), elapsed);
  send_message(socket_, vitals_message(vitals_));
  vitals_.figures.read = 0;
}

}  // namespace freshet::cluster
