#include "connectors/database/spool.h"

#include <utility>
#include "base/ids.h"
#include "codec/bytes/checksum.h"
#include "table/layout.h"

namespace freshet::connectors {
namespace {

constexpr Bytes kSpoolFileSize = 16 * kMiB;
constexpr Bytes kMostInAMessage = kMiB;

}  // namespace

Result<void> Spool::add(int member, std::string_view record) {
  held_.integer(member);
  held_.bytes(record);
  size_ += std::ssize(record);
  return std::ssize(held_.written()) < kSpoolFileSize ? Result<void>() : write_held();
}

Result<std::vector<SpoolPiece>> Spool::pieces() {
  if (std::ssize(held_.written()) > kMostInAMessage) TRY(write_held());
  std::vector<SpoolPiece> all = written_;
  if (!held_.written().empty()) all.push_back({held_.written()});
  return all;
}

void Spool::clear() {
  std::vector<std::string> paths;
  paths.reserve(written_.size());
  for (const SpoolPiece& piece : written_) paths.push_back(piece.path);
  if (!paths.empty()) store_.discard_all(paths);
  written_.clear();
  std::exchange(held_, {}).clear();  // Unlike held_.clear(), this frees the memory.
  size_ = 0;
}

// The file's name has no UUID, so that no cache keeps it.
Result<void> Spool::write_held() {
  const SpoolPiece& piece = written_.emplace_back(
      "", table::side_file_path(side_folder_, text("spool-{}", random_id())), codec::checksum(held_.written()));
  TRY(store_.put(piece.path, held_.written()));
  held_.clear();
  return {};
}

Result<void> SpoolReader::next(std::vector<int>& members, std::vector<std::string_view>& records) {
  members.clear();
  records.clear();
  if (in_.rest().empty() && !rest_.empty()) {
    const SpoolPiece& piece = rest_.front();
    rest_ = rest_.subspan(1);
    if (!piece.path.empty()) {
      TRY_ASSIGN(loaded_, store_.get(piece.path));
      if (codec::checksum(loaded_) != piece.checksum) return fail(Fault::transient, "{} is damaged", piece.path);
    }
    in_ = codec::avro::Reader(piece.path.empty() ? piece.bytes : loaded_);
  }
  while (!in_.rest().empty() && records.size() < kBatchRecords) {
    members.push_back(static_cast<int>(in_.integer()));
    records.push_back(in_.bytes());
  }
  return {};
}

}  // namespace freshet::connectors
