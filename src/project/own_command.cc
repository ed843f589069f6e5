#include "project/own_command.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <semaphore>
#include <thread>
#include <tuple>

#include "base/handle.h"
#include "base/invariant.h"
#include "base/json.h"
#include "base/spawn.h"
#include "base/units.h"

namespace freshet::project {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongest = 1min;
constexpr Bytes kLargestOutput = 32 * kMiB;

Bytes size_of(const Descriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 ? status.st_size : 0;
}

std::string content_of(const Descriptor& file) {
  std::string content(size_of(file), '\0');
  content.resize(std::max<ssize_t>(pread(file.get(), content.data(), content.size(), 0), 0));
  return content;
}

// Both processes are the same program, so a fault's number means the same in each.
std::optional<Error> failure_in(std::string_view sent) {
  const JsonView failure = JsonView::parse(sent);
  if (failure.is_null()) return std::nullopt;
  return Error{static_cast<Fault>(failure["fault"].integer()), failure["message"].words()};
}

// The child's input is a file in memory that both processes have open. It holds the request, and the child appends its
// failure, if it has one.
Result<CommandResult> run_served(const std::string& request) {
  const Descriptor in(memfd_create("in", MFD_CLOEXEC));
  const Descriptor out(memfd_create("out", MFD_CLOEXEC));
  const Descriptor err(memfd_create("err", MFD_CLOEXEC));
  if (!out || !err || pwrite(in.get(), request.data(), request.size(), 0) != std::ssize(request))
    return fail(Fault::transient, "cannot start the command: {}", errno_text());
  TRY_ASSIGN(const pid_t id, within("cannot start the command", spawn(kOwnProgram, {program_invocation_name, "served"},
                                                                      {in.get(), out.get(), err.get()})));
  const auto deadline = std::chrono::steady_clock::now() + kLongest;
  int status = 0;
  while (waitpid(id, &status, WNOHANG) == 0) {
    const bool is_too_large = size_of(out) + size_of(err) > kLargestOutput;
    if (is_too_large || std::chrono::steady_clock::now() > deadline) {
      kill(id, SIGKILL);
      waitpid(id, &status, 0);
      return invalid("through the server, a command may {}; run it in the project's folder",
                     is_too_large ? "print " + format_size(kLargestOutput) : "take " + format_duration(kLongest));
    }
    std::this_thread::sleep_for(5ms);
  }
  if (WIFSIGNALED(status)) return fail(Fault::transient, "the command was ended by signal {}", WTERMSIG(status));
  return CommandResult{WEXITSTATUS(status), content_of(out), content_of(err),
                       failure_in(content_of(in).substr(request.size()))};
}

}  // namespace

Result<CommandResult> run_own_command(const std::string& request) {
  static std::counting_semaphore<> places(4);
  if (!places.try_acquire_for(kLongest))
    return fail(Fault::transient, "the server is busy with other commands; try again");
  auto result = contain_exceptions([&] { return run_served(request); });
  places.release();
  return result;
}

void send_failure_to_server(const Error& error) {
  const std::string sent =
      Json::object({{"fault", static_cast<int>(error.fault)}, {"message", describe(error)}}).text();
  std::ignore = pwrite(STDIN_FILENO, sent.data(), sent.size(), lseek(STDIN_FILENO, 0, SEEK_END));
}

}  // namespace freshet::project
