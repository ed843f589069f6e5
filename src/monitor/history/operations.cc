#include "monitor/history/operations.h"

#include "monitor/forms.h"

namespace freshet::monitor {

void record(Journal& journal, Time at, const Operation& operation) {
  constexpr int kMostForOneSubject = 1000;
  const Json body = Json::object({{"at", at},
                                  {"who", operation.who},
                                  {"command", operation.command},
                                  {"arguments", operation.arguments},
                                  {"ok", !operation.error},
                                  {"error", Json::or_null(operation.error.value_or(""))}});
  journal.append(kOperationLog, operation.subject, at, body, kMostForOneSubject);
  journal.flush();
}

Operation operation_from_json(const JsonView& body) {
  Operation operation{body["who"].words(), body["command"].words(), "", body["arguments"].words()};
  if (!body["ok"].is_true()) operation.error = body["error"].words();
  return operation;
}

std::string describe(const Operation& operation) {
  std::string words = text("{}: {}", operation.who, operation.command);
  for (const std::string& part : {operation.subject, operation.arguments}) {
    if (!part.empty()) words += " " + part;
  }
  return operation.error ? words + ", which failed" : words;
}

}  // namespace freshet::monitor
