#include "cluster/child_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>

namespace freshet {

Result<SocketPair> make_socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) return fail(Fault::transient, "{}", errno_text());
  return SocketPair{Descriptor(ends[0]), Descriptor(ends[1])};
}

Result<ChildProcess> ChildProcess::start(const char* program, std::vector<std::string> arguments, int socket_type) {
  TRY_ASSIGN(SocketPair ends, make_socket_pair(socket_type));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends.theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);  // Ours may be a report in JSON.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // In a process group of its own, Ctrl-C reaches only the coordinator, which winds its children down.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t index = 0; index < arguments.size(); ++index) pointers[index] = arguments[index].data();
  pid_t id = 0;
  const int failure = posix_spawnp(&id, program, &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return fail(Fault::transient, "{}", std::generic_category().message(failure));
  return ChildProcess{id, std::move(ends.ours)};
}

int ChildProcess::end(Duration grace) {
  socket = Descriptor();
  int status = 0;
  for (Duration waited{}; waitpid(id, &status, WNOHANG) == 0; ++waited) {
    if (waited == grace) kill(id, SIGKILL);
    std::this_thread::sleep_for(Duration(1));
  }
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace freshet
