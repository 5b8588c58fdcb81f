#include "cli/diff/report.h"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/math.h"

namespace dgcx::cli {
namespace {

using Json = nlohmann::ordered_json;
using Runs = std::vector<Measurement>;

// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

const char* name_of(Verdict verdict) {
  if (verdict == Verdict::kSame) return "same";
  return verdict == Verdict::kDifferent ? "different" : "inconclusive";
}

template <typename Value>
Value median(std::vector<Value> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

template <typename Value>
Value median(const Runs& runs, Value Measurement::*field) {
  std::vector<Value> values;
  for (const Measurement& run : runs) values.push_back(run.*field);
  return median(std::move(values));
}

// Nothing unless every run has told.
template <typename Value>
std::optional<double> median(const Runs& runs, Value PauseTotals::*field) {
  std::vector<double> values;
  for (const Measurement& run : runs) {
    if (!run.pauses) return {};
    values.push_back(static_cast<double>(*run.pauses.*field));
  }
  return median(std::move(values));
}

std::string describe(const Ending& ending) {
  const std::string number = std::to_string(ending.number);
  return ending.by_signal ? "signal " + number + " (" + strsignal(ending.number) + ")"
                          : "status " + number;
}

std::string describe(const Excerpt& excerpt, bool with_byte) {
  std::ostringstream text;
  text << dump(excerpt.text);
  if (!excerpt.byte) {
    text << " (ends here)";
  } else if (with_byte) {
    text << " (byte 0x" << std::hex << int{*excerpt.byte} << ")";
  }
  return text.str();
}

std::string in_bytes(size_t count) {
  return std::to_string(count) + (count == 1 ? " byte" : " bytes");
}

class TextReport {
 public:
  explicit TextReport(const Report& report) : report_(report), findings_(report.findings) {}

  std::string write() {
    write_measurements();
    write_aspect("exit", findings_.ending, describe(findings_.first_ending()));
    write_aspect("stdout", findings_.output, in_bytes(findings_.output_bytes));
    if (findings_.errors)
      write_aspect("stderr", *findings_.errors, in_bytes(findings_.error_bytes));
    write_verdict();
    write_caveats();
    return out_.str();
  }

 private:
  static constexpr int kWidth = 14;

  std::ostream& label(const char* text) {
    return out_ << std::left << std::setw(kWidth) << text << std::right;
  }

  template <typename Field>
  void write_row(const char* title, Field field, double unit, int decimals) {
    const std::optional<double> stock = median(findings_.stock_runs, field);
    const std::optional<double> dgcx = median(findings_.dgcx_runs, field);
    if (!stock && !dgcx) return;
    label(title) << std::fixed << std::setprecision(decimals);
    for (const std::optional<double>& value : {stock, dgcx})
      value ? out_ << std::setw(kWidth) << *value / unit : out_ << std::setw(kWidth) << "unknown";
    if (stock && dgcx && *stock > 0)
      out_ << std::setprecision(2) << std::setw(kWidth) << *dgcx / *stock;
    out_ << '\n';
  }

  void write_measurements() {
    label("median") << std::setw(kWidth) << "stock" << std::setw(kWidth) << "dgcx"
                    << std::setw(kWidth) << "dgcx/stock" << '\n';
    write_row("time (s)", &Measurement::wall_seconds, 1, 3);
    write_row("CPU (s)", &Measurement::cpu_seconds, 1, 3);
    write_row("peak (MiB)", &Measurement::peak_bytes, kMiB, 1);
    write_row("collections", &PauseTotals::collections, 1, 0);
    write_row("paused (ms)", &PauseTotals::total_seconds, 1e-3, 1);
    write_row("longest (ms)", &PauseTotals::longest_seconds, 1e-3, 2);
    label("runs") << std::setw(kWidth) << findings_.stock_runs.size() << std::setw(kWidth)
                  << findings_.dgcx_runs.size() << "\n\n";
  }

  void write_pair(const std::string& expected, const std::string& run, const std::string& actual) {
    out_ << "  stock run 1: " << expected << "\n  " << run << ": " << actual << '\n';
  }

  void write_detail(const std::string& run, const Ending& ending) {
    out_ << '\n';
    write_pair(describe(findings_.first_ending()), run, describe(ending));
  }

  void write_detail(const std::string& run, const Difference& place) {
    out_ << ", at line " << place.line << ", column " << place.column << " (offset " << place.offset
         << ")\n";
    // Two bytes that are not ASCII may look alike.
    const bool with_byte = place.expected.byte > '~' || place.actual.byte > '~';
    write_pair(describe(place.expected, with_byte), run, describe(place.actual, with_byte));
  }

  template <typename Detail>
  void write_aspect(const char* title, const Aspect<Detail>& aspect, const std::string& agreed) {
    label(title);
    if (aspect.verdict() == Verdict::kSame) {
      out_ << "same: " << agreed << '\n';
      return;
    }
    if (aspect.stock.count != 0) {
      out_ << "varies between stock runs";
      write_detail("stock run " + std::to_string(aspect.stock.first_run), aspect.stock.first);
      if (aspect.dgcx.count == 0) return;
      label("") << "and ";
    }
    out_ << "differs in " << aspect.dgcx.count << " of " << findings_.dgcx_runs.size()
         << " dgcx runs";
    write_detail(" dgcx run " + std::to_string(aspect.dgcx.first_run), aspect.dgcx.first);
  }

  void write_verdict() {
    const Verdict verdict = findings_.verdict();
    out_ << '\n' << name_of(verdict) << ": ";
    if (verdict == Verdict::kSame) out_ << "every run on dgcx matched stock.\n";
    if (verdict == Verdict::kDifferent) out_ << "dgcx differed where the stock runs agreed.\n";
    if (verdict == Verdict::kInconclusive)
      out_ << "the program varies from run to run on stock too.\n";
  }

  void write_caveats() {
    if (findings_.verdict() == Verdict::kDifferent)
      out_ << "A program that seldom varies can do this by chance: see if it persists with "
              "--runs.\n";
    if (findings_.first_run_complained())
      out_ << "The program failed on stock, saying: " << dump(findings_.first_error_line) << '\n';
    if (!report_.use_is_confirmed)
      out_ << "No D program reported running on dgcx: it may have crashed, or there was none.\n";
    if (report_.input_was_streamed)
      out_ << "The first stock run's time includes any wait for input. A file avoids that.\n";
  }

  const Report& report_;
  const Findings& findings_;
  std::ostringstream out_;
};

Json json_of(const Ending& ending) {
  const Json number = ending.number;
  return {{"status", ending.by_signal ? Json() : number},
          {"signal", ending.by_signal ? number : Json()}};
}

Json json_of(const Excerpt& excerpt) {
  return {{"text", excerpt.text}, {"byte", excerpt.byte ? Json(*excerpt.byte) : Json()}};
}

Json json_of(const Difference& place) {
  return {{"offset", place.offset},
          {"line", place.line},
          {"column", place.column},
          {"expected", json_of(place.expected)},
          {"actual", json_of(place.actual)}};
}

template <typename Detail>
Json json_of(const Aspect<Detail>& aspect) {
  const auto departures = [](const auto& found) -> Json {
    if (found.count == 0) return nullptr;
    return {
        {"count", found.count}, {"first_run", found.first_run}, {"first", json_of(found.first)}};
  };
  return {{"verdict", name_of(aspect.verdict())},
          {"stock", departures(aspect.stock)},
          {"dgcx", departures(aspect.dgcx)}};
}

Json figures(double wall_seconds, double cpu_seconds, size_t peak_bytes) {
  return {{"wall_seconds", wall_seconds}, {"cpu_seconds", cpu_seconds}, {"peak_bytes", peak_bytes}};
}

Json json_of(const Runs& runs) {
  Json each = Json::array();
  for (const Measurement& run : runs) {
    each.push_back(json_of(run.ending));
    each.back().update(figures(run.wall_seconds, run.cpu_seconds, run.peak_bytes));
    if (!run.pauses) continue;
    each.back()["pauses"] = {{"collections", run.pauses->collections},
                             {"total_seconds", run.pauses->total_seconds},
                             {"longest_seconds", run.pauses->longest_seconds}};
  }
  return {{"median", figures(median(runs, &Measurement::wall_seconds),
                             median(runs, &Measurement::cpu_seconds),
                             median(runs, &Measurement::peak_bytes))},
          {"runs", each}};
}

}  // namespace

std::string as_text(const Report& report) { return TextReport(report).write(); }

std::string as_json(const Report& report) {
  const Findings& findings = report.findings;
  const Json document = {{"command", report.command},
                         {"verdict", name_of(findings.verdict())},
                         {"use_confirmed", report.use_is_confirmed},
                         {"input_streamed", report.input_was_streamed},
                         {"exit", json_of(findings.ending)},
                         {"stdout", json_of(findings.output)},
                         {"stderr", findings.errors ? json_of(*findings.errors) : Json()},
                         {"stock", json_of(findings.stock_runs)},
                         {"dgcx", json_of(findings.dgcx_runs)}};
  return dump(document, 2) + '\n';
}

}  // namespace dgcx::cli
