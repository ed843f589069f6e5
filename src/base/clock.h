#pragma once

#include <stop_token>

#include "base/units.h"

namespace freshet {

// The coordinator's only way to read the time and to sleep. Safe to share between threads.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Time now() const = 0;
  // Returns false if it was stopped first.
  virtual bool sleep(Duration duration, const std::stop_token& stop) = 0;
};

Clock& system_clock();

}  // namespace freshet
