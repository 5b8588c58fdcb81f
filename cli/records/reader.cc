#include "cli/records/reader.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "cli/show/printable.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

namespace format = record::format;
using nlohmann::json;

const json& field_of(const json& object, const char* key, json::value_t type) {
  const auto found = object.find(key);
  if (found == object.end() || found->type() != type)
    throw Damage(std::string("'") + key +
                 (found == object.end() ? "' is missing" : "' has a wrong value"));
  return *found;
}

std::string command_for(std::string_view kind) {
  if (kind == format::kLog) return " Read it with `dgcx report`.";
  if (kind == format::kProfile) return " Read it with `dgcx profile --read`.";
  return kind == format::kSnapshot ? " Read it with `dgcx heap`." : "";
}

// Up to a limit, since a file of another kind may have no end of line.
std::string first_line_of(std::istream& file) {
  constexpr size_t kLongest = 1 << 20;
  std::string line;
  for (char byte = 0; line.size() < kLongest && byte != '\n' && file.get(byte);) line += byte;
  return line;
}

}  // namespace

bool Fields::has(const char* key) const { return object_->contains(key); }

uint64_t Fields::number(const char* key) const {
  return field_of(*object_, key, json::value_t::number_unsigned);
}

std::string Fields::text(const char* key) const {
  return field_of(*object_, key, json::value_t::string);
}

std::vector<uint64_t> Fields::numbers(const char* key) const {
  std::vector<uint64_t> numbers;
  for (const json& item : field_of(*object_, key, json::value_t::array)) {
    if (!item.is_number_unsigned()) throw Damage(std::string("'") + key + "' has a wrong value");
    numbers.push_back(item);
  }
  return numbers;
}

std::vector<Fields> Fields::objects(const char* key) const {
  const json& items = field_of(*object_, key, json::value_t::array);
  return {items.begin(), items.end()};
}

Origin Origin::in(const Fields& header) {
  return {header.text("program"), header.number("pid"), header.text("run"), header.text("host"),
          header.number_or("unix_ms", 0)};
}

std::string Origin::name() const {
  if (pid == 0) return printable(program);
  return printable(program) + " (process " + std::to_string(pid) + ")";
}

RecordReader::RecordReader(const std::filesystem::path& path, std::string_view kind)
    : path_(path), file_(path, std::ios::binary) {
  const std::string name = printable(path.string());
  const auto refusal = [&](const std::string& why) { return Failure(kUsageStatus, name + why); };
  first_line_ = first_line_of(file_);
  if (!file_.is_open() || file_.bad())
    throw Failure(kUsageStatus, "cannot read " + name + ": " + std::strerror(errno));
  if (first_line_.empty()) throw refusal(" is empty");
  if (kind == format::kLog && !first_line_.starts_with(format::kMagic) && find_whole_line()) {
    origin_.program = path.filename();
    if (!first_line_.starts_with(format::kMagic)) return;
  }
  const json header = json::parse(first_line_, nullptr, false);
  if (!header.contains("dgcx")) {
    if (first_line_.starts_with(format::kMagic)) throw damaged("line 1", "the header is not whole");
    if (first_line_.starts_with("\177ELF"))
      throw refusal(" is a program, not a " + std::string(kind) +
                    " of dgcx's. See --help for how to run it.");
    throw refusal(" is not a " + std::string(kind) + " of dgcx's");
  }
  try {
    const Fields fields(header);
    if (const std::string found = fields.text("dgcx"); found != kind)
      throw refusal(" is a " + printable(found) + ", not a " + std::string(kind) + "." +
                    command_for(found));
    if (const uint64_t version = fields.number("version"); version > format::kVersion) {
      throw refusal(" is in version " + std::to_string(version) +
                    " of its format, and this dgcx reads up to " +
                    std::to_string(format::kVersion) + ". Use a newer dgcx.");
    }
    origin_ = Origin::in(fields);
  } catch (const Damage& damage) {
    throw damaged("line 1", damage.what());
  }
}

// In a log that may have been cut at its start, perhaps in a line. Makes that the first.
bool RecordReader::find_whole_line() {
  const auto is_whole = [](const std::string& line) {
    const json value = json::parse(line, nullptr, false);
    return value.contains("dgcx") || (value.contains("collection") && value.contains("pauses")) ||
           value.contains("exit_us") || value.contains("snapshot_us");
  };
  if (is_whole(first_line_)) return !json::parse(first_line_).contains("dgcx");
  const std::string second = first_line_of(file_);
  if (is_whole(second)) first_line_ = second;
  return is_whole(second);
}

bool RecordReader::read_lines(const std::function<bool(const Fields&)>& visit) {
  std::string line = first_line_;
  size_t number = 1;
  try {
    do {
      const json value = json::parse(line, nullptr, false);
      if (value.is_object()) {
        if (!visit(Fields(value))) return true;
      } else if (!file_.eof() && line.find_first_not_of(" \t\r") != std::string::npos) {
        // A log that was cut in a line goes on after a header.
        if (!std::getline(file_, line) || line.find("\"continued_us\"") == std::string::npos)
          throw Damage("it is not a JSON object");
        ++number;
      }
      ++number;
    } while (std::getline(file_, line));
  } catch (const Damage& damage) {
    throw damaged("line " + std::to_string(number), damage.what());
  }
  if (file_.bad()) throw damaged("line " + std::to_string(number), std::strerror(errno));
  return false;
}

uint64_t RecordReader::size() const {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path_, error);
  return error ? 0 : size;
}

Failure RecordReader::damaged(const std::string& where, const std::string& how) const {
  return {kUsageStatus, printable(path_.string()) + " is damaged at " + where + ": " + how};
}

std::string as_json_string(std::string_view text) {
  return json(text).dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace dgcx::cli
