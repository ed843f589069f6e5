#include "monitor/metrics/report_forms.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <string>
#include <string_view>

#include "monitor/sending.h"
#include "net/aws_json.h"
#include "net/udp.h"

namespace freshet::monitor {
namespace {

std::string nanoseconds(Time time) { return std::to_string(to_micros(time) * 1000); }

std::string number_text(double value) {
  return value == std::round(value) ? text("{:.0f}", value) : text("{:.3f}", value);
}

// StatsD has no escapes, and line protocol has none for some.
std::string plain(std::string words) {
  std::ranges::replace_if(words, [](char c) { return std::string_view(" ,|#=\\\r\n").contains(c); }, '_');
  return words;
}

std::vector<std::string> statsd_lines(const std::vector<Metric>& metrics) {
  std::vector<std::string> lines;
  for (const Metric& metric : metrics) {
    for (const auto& [labels, value] : metric.points) {
      std::string tags;
      for (const auto& [label, words] : labels) tags += text("{}{}:{}", tags.empty() ? "#" : ",", label, plain(words));
      lines.push_back(
          text("freshet.{}:{}|{}|{}", metric.name, number_text(value), metric.is_counter ? 'c' : 'g', tags));
    }
  }
  return lines;
}

std::string influx_lines(const std::vector<Metric>& metrics, Time now) {
  std::string lines;
  for (const Metric& metric : metrics) {
    for (const auto& [labels, value] : metric.points) {
      lines += text("freshet_{}", metric.name);
      for (const auto& [label, words] : labels) lines += text(",{}={}", label, plain(words));
      lines += text(" value={} {}\n", number_text(value), nanoseconds(now));
    }
  }
  return lines;
}

Json attributes_json(const Metric::Labels& labels) {
  return Json::array_of(labels, [](const auto& label) {
    return Json::object({{"key", label.first}, {"value", Json::object({{"stringValue", label.second}})}});
  });
}

// OTLP's JSON has 64-bit integers as text, and enumerations as numbers.
Json otlp_request(const std::vector<Metric>& metrics, Time started, Time now) {
  constexpr int kCumulative = 2;
  const auto point_json = [&](const Metric::Point& point) {
    return Json::object({{"attributes", attributes_json(point.labels)},
                         {"startTimeUnixNano", nanoseconds(started)},
                         {"timeUnixNano", nanoseconds(now)},
                         {"asDouble", point.value}});
  };
  const auto metric_json = [&](const Metric& metric) {
    std::vector<Json::Member> data{{"dataPoints", Json::array_of(metric.points, point_json)}};
    if (metric.is_counter) data.insert(data.end(), {{"aggregationTemporality", kCumulative}, {"isMonotonic", true}});
    return Json::object({{"name", text("freshet.{}", metric.name)},
                         {"description", metric.help},
                         {metric.is_counter ? "sum" : "gauge", Json::object(data)}});
  };
  const Json scope =
      Json::object({{"scope", Json::object({{"name", "freshet"}})}, {"metrics", Json::array_of(metrics, metric_json)}});
  const Json resource = Json::object({{"attributes", attributes_json({{"service.name", "freshet"}})}});
  return Json::object(
      {{"resourceMetrics",
        Json::array({Json::object({{"resource", resource}, {"scopeMetrics", Json::array({scope})}})})}});
}

Result<void> put_in_cloudwatch(const Report& report, const std::vector<Metric>& metrics, Time now) {
  constexpr std::size_t kMostInARequest = 1000;
  const auto dimension = [](const auto& label) {
    return Json::object({{"Name", label.first}, {"Value", label.second}});
  };
  std::vector<Json> data;
  for (const Metric& metric : metrics) {
    // Each series is paid for, and these two grow with the partitions and the workers.
    if (metric.name == "flow_lag_records" || metric.name == "worker_memory_bytes") continue;
    for (const auto& [labels, value] : metric.points) {
      data.push_back(Json::object({{"MetricName", metric.name},
                                   {"Dimensions", Json::array_of(labels, dimension)},
                                   {"Timestamp", now.time_since_epoch()},
                                   {"Value", value}}));
    }
  }
  const auto client = net::make_aws_json_client(report.aws, net::kCloudWatch);
  for (const auto& part : data | std::views::chunk(kMostInARequest)) {
    const Json request = Json::object({{"Namespace", report.target}, {"MetricData", Json::array_of(part)}});
    TRY(client->call("PutMetricData", nlohmann::json::parse(request.text())));
  }
  return {};
}

}  // namespace

Result<void> push(const Report& report, const std::vector<Metric>& metrics, Time started, Time now) {
  switch (report.type) {
    case Report::Type::statsd: return net::send_lines(report.target, statsd_lines(metrics));
    case Report::Type::otlp:
      return post(report.target, report.headers, "application/json", otlp_request(metrics, started, now).text());
    case Report::Type::influxdb:
      return post(report.target, report.headers, "text/plain; charset=utf-8", influx_lines(metrics, now));
    case Report::Type::cloudwatch: return put_in_cloudwatch(report, metrics, now);
  }
  std::unreachable();
}

}  // namespace freshet::monitor
