#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "base/handle.h"
#include "control/control_database.h"
#include "model/definition/project.h"

namespace freshet::control {

// The coordinator that holds a project. One that serves also says where it takes commands.
struct LockHolder {
  int process = 0;
  std::string address;
  std::string token;
  std::string project_file;  // Known only of a process on this machine.
};

// One coordinator per project. With SQLite it is a lock on a file, which the system releases however its process ends.
// With PostgreSQL it is a lease, which is renewed for as long as this lives, and may be lost.
class ProjectLock {
 public:
  // Fault::conflict if another process has it.
  static Result<std::unique_ptr<ProjectLock>> take(const Project& project, ControlDatabase& control);
  // What a live process on this machine has announced, if any.
  static LockHolder holder(const std::string& state_folder);
  // The same for the holder of the lease, wherever it runs.
  static LockHolder holder(const ControlDatabase& control);

  // Says where this coordinator takes commands: `local_address` in the lock file, and `address` in the lease, for other
  // machines. Only the file's owner can read it, so the token proves that a command comes from them.
  Result<void> announce(const std::string& local_address, const std::string& address, const std::string& token);
  // Is stopped once another coordinator has taken over.
  [[nodiscard]] std::stop_token lost() const { return lost_.get_token(); }

 private:
  ProjectLock(Descriptor file, ControlDatabase& control, const Project& project);
  Result<void> claim(Duration lasts);
  Result<void> write_file(const std::string& address, const std::string& token);
  void keep_lease(const std::stop_token& stop);

  Descriptor file_;
  ControlDatabase& control_;
  Duration lease_;
  std::string project_file_;
  std::string id_;
  std::mutex mutex_;
  LockHolder announced_;
  std::stop_source lost_;
  std::jthread renewer_;
};

}  // namespace freshet::control
