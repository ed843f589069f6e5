#include "storage/http_store.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

namespace freshet::storage {
namespace {

// Azure takes 50,000 blocks, and GCS wants multiples of 256 KiB.
constexpr Bytes kBlockSize = 8 * kMiB;

}  // namespace

Result<net::HttpResponse> send_to_store(RequestGate& gate, RequestKind kind, const std::string& path,
                                        net::HttpRequest request, Bytes expected) {
  request.timeout = std::chrono::minutes(2);
  request.is_to_store = true;
  request.headers.emplace_back("Expect:");  // It would cost an upload one more round trip.
  const Bytes size = std::max<Bytes>(std::ssize(request.body), expected);
  const auto ask = [kind, path,
                    shared =
                        std::make_shared<const net::HttpRequest>(std::move(request))]() -> Result<net::HttpResponse> {
    auto answer = net::http_send_repeatable(*shared);
    if (answer && answer->status < 500 && answer->status != 429) return answer;
    const std::string reason = answer ? text("the store answered {}", answer->status) : answer.error().message;
    return std::unexpected(
        Error{.fault = Fault::transient,
              .message = describe_failure(kind, path, reason),
              .code = std::string(answer && (answer->status == 429 || answer->status == 503) ? kSlowDownCode : "")});
  };
  const bool changes = kind == RequestKind::put || kind == RequestKind::remove;
  return changes ? gate.send(kind, ask) : gate.send_repeatable(kind, size, ask);
}

std::string describe_failure(RequestKind kind, std::string_view path, std::string_view reason) {
  const char* verb = kind == RequestKind::list     ? "list"
                     : kind == RequestKind::put    ? "write"
                     : kind == RequestKind::remove ? "delete"
                                                   : "read";
  return text("cannot {} {}: {}", verb, path, reason);
}

bool is_exposed(const std::string& endpoint) {
  const std::string origin = net::origin_of(endpoint);
  return !origin.starts_with("https://") && !net::is_loopback(net::host_in(origin.substr(origin.rfind('/') + 1)));
}

std::string or_environment(const std::string& stated, const char* variable) {
  const char* value = std::getenv(variable);
  return stated.empty() && value != nullptr ? value : stated;
}

Result<void> BlockWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (std::ssize(block_) == kBlockSize) {
      has_sent_ = true;
      TRY(send_block(std::exchange(block_, {}), /*is_last=*/false));
    }
    const std::string_view fitting = bytes.substr(0, kBlockSize - block_.size());
    block_ += fitting;
    bytes.remove_prefix(fitting.size());
  }
  return {};
}

Result<void> BlockWriter::finish() {
  return has_sent_ ? send_block(std::move(block_), /*is_last=*/true) : send_whole(std::move(block_));
}

}  // namespace freshet::storage
