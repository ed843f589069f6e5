// What the stores of GCS and Azure share. Both speak their REST APIs directly: Arrow's file systems publish
// half-written objects, cannot ask for an object's stored bytes, and need rights beyond the objects' own.
#pragma once

#include <string>
#include <string_view>

#include "net/http.h"
#include "storage/request_gate.h"
#include "storage/store.h"

namespace freshet::storage {

// Sends a request about `path`, again if need be, so it must do no harm twice. `expected` is about the size of its
// answer. Any answer below 500 but 429 is a response.
// No error is Fault::invalid, which would blame a file's content.
Result<net::HttpResponse> send_to_store(RequestGate& gate, RequestKind kind, const std::string& path,
                                        net::HttpRequest request, Bytes expected = 0);

// "cannot read PATH: REASON", with the verb for that kind of request.
std::string describe_failure(RequestKind kind, std::string_view path, std::string_view reason);

// Whether a token sent there could be read on the way.
bool is_exposed(const std::string& endpoint);
// `stated`, or if that is empty, the value of the environment variable.
std::string or_environment(const std::string& stated, const char* variable);

// Sends an object in one request if it is small, and otherwise in blocks that no reader sees before the last.
class BlockWriter : public ObjectWriter {
 public:
  Result<void> write(std::string_view bytes) final;
  Result<void> finish() final;

 protected:
  virtual Result<void> send_whole(std::string bytes) = 0;
  virtual Result<void> send_block(std::string bytes, bool is_last) = 0;

 private:
  std::string block_;
  bool has_sent_ = false;
};

// Most objects that are wanted whole fit in this, and so cost one request.
constexpr Bytes kWholeRead = 8 * kMiB;

}  // namespace freshet::storage
