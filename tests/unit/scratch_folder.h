#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <system_error>

#include "base/ids.h"

namespace freshet {

// A new, empty folder, which is removed with this object. Declare it before the members that use it.
struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directories(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  const std::string path = testing::TempDir() + "freshet-" + random_uuid();
};

}  // namespace freshet
