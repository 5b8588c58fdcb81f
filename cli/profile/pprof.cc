#include "cli/profile/pprof.h"

#include <zlib.h>

#include <cmath>

namespace dgcx::cli {
namespace {

// A protocol buffer. Fields go by the numbers in profile.proto.
class Message {
 public:
  Message& add(int field, uint64_t number) { return put(field << 3).put(number); }
  Message& add(int field, const Message& message) { return add_bytes(field, message.bytes_); }

  Message& add_bytes(int field, std::string_view bytes) {
    put(field << 3 | 2).put(bytes.size()).bytes_ += bytes;
    return *this;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  Message& put(uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
    bytes_ += static_cast<char>(number);
    return *this;
  }

  std::string bytes_;
};

class ProfileWriter {
 public:
  explicit ProfileWriter(const Allocations& allocations) : allocations_(allocations) {}

  std::string write() {
    string_of("");
    // The names that Go's heap profiles have, which pprof has flags for.
    for (const auto& [type, unit] : {std::pair{"alloc_objects", "count"},
                                     {"alloc_space", "bytes"},
                                     {"inuse_objects", "count"},
                                     {"inuse_space", "bytes"}}) {
      profile_.add(kSampleType, Message().add(1, string_of(type)).add(2, string_of(unit)));
    }
    for (const Module& module : allocations_.modules.all()) write(module);
    for (const Location& location : allocations_.locations) write(location);
    for (const AllocationGroup& group : allocations_.groups) write(group);
    profile_.add(kDurationNanos, allocations_.length * 1000);
    profile_.add(kComment, string_of(allocations_.origin.name()));
    profile_.add(kDefaultSampleType,
                 string_of(allocations_.last_collection ? "inuse_space" : "alloc_space"));
    return profile_.bytes();
  }

 private:
  enum Field : uint8_t {
    kSampleType = 1,
    kSample,
    kMapping,
    kLocation,
    kFunction,
    kStringTable,
    kDurationNanos = 10,
    kComment = 13,
    kDefaultSampleType,
  };

  uint64_t string_of(const std::string& text) {
    const auto [known, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) profile_.add_bytes(kStringTable, text);
    return known->second;
  }

  uint64_t id_of(const Function& function) {
    const auto [known, is_new] =
        functions_.try_emplace({function.name, function.place.file}, functions_.size() + 1);
    if (is_new) {
      profile_.add(kFunction, Message()
                                  .add(1, known->second)
                                  .add(2, string_of(function.name))
                                  .add(3, string_of(function.place.symbol))
                                  .add(4, string_of(function.place.file)));
    }
    return known->second;
  }

  void write(const Module& module) {
    const uint64_t id = mappings_[&module] = mappings_.size() + 1;
    Message mapping;
    mapping.add(1, id).add(2, module.begin).add(3, module.end).add(5, string_of(module.path));
    // It has functions, files, lines and inlined frames already.
    for (const int has : {7, 8, 9, 10}) mapping.add(has, 1);
    profile_.add(kMapping, mapping);
  }

  void write(const Location& location) {
    Message message;
    message.add(1, &location - allocations_.locations.data() + 1).add(3, location.address);
    if (location.module != nullptr) message.add(2, mappings_.at(location.module));
    for (const Function& function : location.functions)
      message.add(4, Message().add(1, id_of(function)).add(2, function.place.line));
    profile_.add(kLocation, message);
  }

  void write(const AllocationGroup& group) {
    Message sample;
    for (const size_t location : group.stack) sample.add(1, location + 1);
    for (const double value :
         {group.allocated.blocks, group.allocated.bytes, group.live.blocks, group.live.bytes})
      sample.add(2, std::llround(value));
    profile_.add(kSample,
                 sample.add(3, Message().add(1, string_of("type")).add(2, string_of(group.type))));
  }

  const Allocations& allocations_;
  Message profile_;
  std::map<std::string, uint64_t> strings_;
  std::map<std::pair<std::string, std::string>, uint64_t> functions_;
  std::map<const Module*, uint64_t> mappings_;
};

std::string gzipped(std::string bytes) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL,
               Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), 0);
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int status = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (status != Z_STREAM_END)
    throw Failure(kUsageStatus, std::string("cannot compress the profile: ") + zError(status));
  return packed;
}

}  // namespace

std::string as_pprof(const Allocations& allocations) {
  return gzipped(ProfileWriter(allocations).write());
}

}  // namespace dgcx::cli
