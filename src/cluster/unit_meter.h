#pragma once

#include <chrono>

#include "base/units.h"

namespace freshet::cluster {

// Counts the units in use, and sums their time: two units for a minute make a total of two minutes.
class UnitMeter {
 public:
  void add(int units) {
    const auto now = Steady::now();
    total_ += units_ * (now - since_);
    since_ = now;
    units_ += units;
  }
  [[nodiscard]] int units() const { return units_; }
  [[nodiscard]] Duration total() const {
    return std::chrono::round<Duration>(total_ + (units_ * (Steady::now() - since_)));
  }

 private:
  using Steady = std::chrono::steady_clock;

  int units_ = 0;
  Steady::time_point since_;
  std::chrono::duration<double> total_{};
};

}  // namespace freshet::cluster
