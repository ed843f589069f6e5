// Workers on Ray, by way of the driver in ray/. Its driver.py describes what passes between the two.
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <mutex>

#include "base/spawn.h"
#include "base/text.h"
#include "cluster/channel.h"
#include "cluster/child_process.h"
#include "cluster/launcher.h"

namespace freshet::cluster {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr const char* kDriver = "freshet-ray";

// Empty if the other end is gone.
std::string receive_packet(int socket) {
  std::string packet(4096, '\0');
  packet.resize(std::max<ssize_t>(0, TEMP_FAILURE_RETRY(recv(socket, packet.data(), packet.size(), MSG_DONTWAIT))));
  return packet;
}

bool send_sockets(int socket, const std::array<int, 2>& sockets) {
  char byte = 'w';
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof sockets)> control{};
  const msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {.cmsg_len = CMSG_LEN(sizeof sockets), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), sockets.data(), sizeof sockets);
  return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == 1;
}

class RayLink final : public WorkerLink {
 public:
  RayLink(Descriptor stream, Descriptor fate) : stream_(std::move(stream)), fate_(std::move(fate)) {}

  [[nodiscard]] int socket() const override { return stream_.get(); }

  Ending end() override {
    stream_ = Descriptor();
    if (!wait_for_input(fate_.get(), 15s)) return {.lost = "Ray's driver does not answer"};
    const std::string fate = receive_packet(fate_.get());
    if (const auto status = parse_number<int>(fate)) return {*status};
    return {.lost = fate.empty() ? "Ray's driver has ended" : excerpt(fate, 400)};
  }

 private:
  Descriptor stream_;
  Descriptor fate_;  // The driver says on this socket how the worker ended.
};

class RayLauncher final : public Launcher {
 public:
  explicit RayLauncher(std::string address) : address_(std::move(address)) {}
  ~RayLauncher() override { end_driver(10s); }

  Result<std::unique_ptr<WorkerLink>> launch(const std::stop_token& stop) override {
    const std::scoped_lock lock(mutex_);
    if (driver_ && is_closed(driver_->socket.get())) end_driver(1s);
    // The units that have waited for one attempt share its failure.
    if (!driver_ && !stop.stop_requested() && Steady::now() > tried_at_ + 500ms) {
      started_ = start_driver(stop);
      if (!started_) end_driver(0s);
      tried_at_ = Steady::now();
    }
    TRY(started_);
    TRY_ASSIGN(SocketPair stream, make_socket_pair(SOCK_STREAM));
    TRY_ASSIGN(SocketPair fate, make_socket_pair(SOCK_SEQPACKET));
    if (!driver_ || !send_sockets(driver_->socket.get(), {stream.theirs.get(), fate.theirs.get()})) {
      return fail(Fault::transient, "Ray's driver has ended");
    }
    return std::make_unique<RayLink>(std::move(stream.ours), std::move(fate.ours));
  }

 private:
  Result<void> start_driver(const std::stop_token& stop) {
    std::error_code ignored;
    const std::string program = std::filesystem::read_symlink(kOwnProgram, ignored);
    auto driver =
        ChildProcess::start(kDriver, {kDriver, "--address=" + address_, "--program=" + program}, SOCK_SEQPACKET);
    if (!driver) {
      return invalid("cannot run `{}` ({}); install it on PATH with `pip install ./ray` in Freshet's source", kDriver,
                     driver.error().message);
    }
    const int socket = driver_.emplace(*std::move(driver)).socket.get();
    const std::stop_callback interrupt(stop, [socket] { shutdown(socket, SHUT_RDWR); });
    if (!wait_for_input(socket, 2min)) return fail(Fault::transient, "Ray at {} does not answer", address_);
    const std::string answer = receive_packet(socket);
    if (answer == "ready") return {};
    return fail(Fault::transient, "cannot join Ray at {}: {}", address_,
                answer.empty() ? text("`{}` ended without a word", kDriver) : excerpt(answer, 400));
  }

  void end_driver(Duration grace) {
    if (driver_) driver_->end(grace);
    driver_.reset();
  }

  std::string address_;
  std::mutex mutex_;
  std::optional<ChildProcess> driver_;
  Result<void> started_;
  Steady::time_point tried_at_;
};

}  // namespace

std::unique_ptr<Launcher> make_ray_launcher(const std::string& address) {
  return std::make_unique<RayLauncher>(address);
}

}  // namespace freshet::cluster
