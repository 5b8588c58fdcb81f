// Numbers as a report shows them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dgcx::cli {

// "512 B", "1.50 MiB".
std::string show_bytes(double bytes);
// "35 us", "1.20 ms", "12.0 s".
std::string show_time(double microseconds);
// "2026-12-31 14:03:07.125", in the local zone.
std::string show_clock(uint64_t unix_ms);
// "12.5%". A whole of 0 gives 0%.
std::string show_share(double part, double whole);
// "1,234,567".
std::string show_count(uint64_t count);
// "1 block", "2 blocks".
std::string show_count(uint64_t count, std::string_view noun);
// A line such as "and 3 more types" after `lead`, for a list that is cut short. Or nothing.
std::string show_rest(size_t count, size_t shown, std::string_view noun, std::string_view lead);
std::string show_address(uint64_t address);

}  // namespace dgcx::cli
