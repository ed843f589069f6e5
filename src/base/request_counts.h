// Counts the requests to object stores, for whichever flow a thread is working for.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace freshet {

enum class RequestKind : std::uint8_t { get, head, list, put, remove };
constexpr std::array<std::string_view, 5> kRequestKindNames{"get", "head", "list", "put", "delete"};

// By kind.
using RequestCounts = std::array<std::int64_t, kRequestKindNames.size()>;

inline void add_counts(RequestCounts& total, const RequestCounts& more) {
  for (std::size_t kind = 0; kind < total.size(); ++kind) total[kind] += more[kind];
}

// Safe to share between threads.
class RequestTally {
 public:
  // While it lives, this thread's requests go into `tally`, which may be null.
  class Scope {
   public:
    explicit Scope(RequestTally* tally);
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    RequestTally* outer_;
  };

  // While it lives, a request of this thread's tally is waiting for its answer.
  class Wait {
   public:
    Wait();
    Wait(const Wait&) = delete;
    ~Wait();

   private:
    RequestTally* tally_;
  };

  // Null outside any scope.
  static RequestTally* of_this_thread();

  void add(const RequestCounts& more);
  // Returns the counts, and sets them to zero.
  RequestCounts take();
  // For how long, in all, at least one request has been waiting.
  [[nodiscard]] std::chrono::milliseconds waited() const;

 private:
  mutable std::mutex mutex_;
  RequestCounts counts_{};
  int waiting_ = 0;
  std::chrono::steady_clock::time_point waiting_since_;
  std::chrono::steady_clock::duration waited_{};  // Before waiting_since_.
};

// Adds one to this thread's tally, if it has one.
void count_request(RequestKind kind);

}  // namespace freshet
