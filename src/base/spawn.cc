#include "base/spawn.h"

#include <spawn.h>

#include <csignal>

#include <unistd.h>

#include <system_error>

namespace freshet {

Result<pid_t> spawn(const char* program, std::vector<std::string> arguments, const std::vector<int>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; number < std::ssize(descriptors); ++number)
    posix_spawn_file_actions_adddup2(&actions, descriptors[number], number);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // The child gets a process group of its own, so that Ctrl-C reaches only the coordinator.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t index = 0; index < arguments.size(); ++index) pointers[index] = arguments[index].data();
  pid_t id = 0;
  const int code = posix_spawnp(&id, program, &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) return fail(Fault::transient, "{}", std::generic_category().message(code));
  return id;
}

}  // namespace freshet
