#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

struct sqlite3;

namespace freshet {

// A SQLite file. Its callers share a few connections, which hold no lock between calls. It notices when the file was
// removed or replaced. Copies share the connections. Safe to share between threads.
class Sqlite {
 public:
  using Row = std::vector<std::optional<std::string>>;
  struct Rows {
    std::vector<Row> rows;
    std::int64_t changed = 0;
  };

  // `setup` makes the tables if they are absent. A file whose `user_version` is above `version` is refused.
  Sqlite(std::string path, std::string setup, int version);

  // No rows when the file does not exist; it is not created.
  [[nodiscard]] Result<Rows> read(const std::string& sql, const std::vector<std::string>& parameters = {}) const;
  // Creates the file if need be.
  [[nodiscard]] Result<Rows> write(const std::string& sql, const std::vector<std::string>& parameters = {}) const;

  // Several statements, each ended by a semicolon: all or none.
  [[nodiscard]] Result<void> write_all(const std::string& script) const;

 private:
  struct Connection;
  struct Idle;

  [[nodiscard]] Result<Connection> connect() const;
  [[nodiscard]] Result<Rows> use(const std::function<Result<Rows>(sqlite3*)>& action) const;

  std::string path_;
  std::string setup_;
  int version_;
  std::shared_ptr<Idle> idle_;
};

}  // namespace freshet
