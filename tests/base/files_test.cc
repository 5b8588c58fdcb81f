#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/lines.h"
#include "base/message.h"

namespace dgcx {
namespace {

using Strings = std::vector<std::string>;

class Lines : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  Strings lines_of(const std::string& text, const std::string& subfolder = "") {
    std::filesystem::create_directories(root_ + subfolder);
    std::ofstream(root_ + subfolder + "/file") << text;
    Strings lines;
    for_each_line(root_ + subfolder, "file",
                  [&](std::string_view line) { lines.emplace_back(line); });
    return lines;
  }

  std::string root_ = testing::TempDir() + "dgcx-lines-XXXXXX";
};

TEST_F(Lines, TheLastNeedsNoNewline) {
  EXPECT_EQ(lines_of(""), Strings{});
  EXPECT_EQ(lines_of("a\n\nb\n"), (Strings{"a", "", "b"}));
  EXPECT_EQ(lines_of("a\nb"), (Strings{"a", "b"}));
}

TEST_F(Lines, HaveAnyLength) {
  Strings lines;
  std::string text;
  for (size_t length = 0; length < 100'000; length += 1 + length / 50) {
    lines.push_back(std::to_string(length) + std::string(length, 'x'));
    text += lines.back() + '\n';
    if (length < 400) {
      ASSERT_EQ(lines_of(lines.back()), Strings{lines.back()});
    }
  }
  EXPECT_EQ(lines_of(text), lines);
}

TEST_F(Lines, APathHasAnyLength) {
  for (size_t length = 1; length < 250; ++length)
    ASSERT_EQ(lines_of("a", "/" + std::string(length, 'x')), Strings{"a"}) << length;
}

TEST_F(Lines, WhatCannotBeReadHasNoneAndLeavesErrno) {
  errno = EDOM;
  for (const char* file : {"missing", "."})
    for_each_line(root_, file, [](std::string_view line) { ADD_FAILURE() << line; });
  EXPECT_EQ(errno, EDOM);
}

// Runs `body` in a child, where a write to standard error would raise the signal. Returns its
// result, or minus the signal that ended it.
int with_failing_output(int signal, FunctionRef<int()> body) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(signal, SIG_DFL);
    const rlimit nothing{};
    setrlimit(RLIMIT_CORE, &nothing);
    if (int ends[2]; signal == SIGPIPE && pipe(ends) == 0) {
      dup2(ends[1], STDERR_FILENO);
      close(ends[0]);
    } else {
      dup2(fileno(std::tmpfile()), STDERR_FILENO);
      setrlimit(RLIMIT_FSIZE, &nothing);
    }
    _exit(body());
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

TEST(Output, RaisesNoSignalAndLeavesTheProgramsOwnToIt) {
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    const auto ours = [] {
      errno = 0;
      message("lost");
      return errno;
    };
    EXPECT_EQ(with_failing_output(signal, ours), 0);
    const auto both = [&] { return ours() + static_cast<int>(write(STDERR_FILENO, "x", 1)); };
    EXPECT_EQ(with_failing_output(signal, both), -signal);
  }
}

TEST(Output, LeavesPendingJustWhatWas) {
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    for (const bool for_thread : {false, true}) {
      for (const bool for_process : {false, true}) {
        const auto count_pending = [&] {
          sigset_t set;
          sigemptyset(&set);
          sigaddset(&set, signal);
          sigprocmask(SIG_BLOCK, &set, nullptr);
          if (for_thread) raise(signal);
          if (for_process) kill(getpid(), signal);
          message("lost");
          int count = 0;
          for (const timespec no_wait{}; sigtimedwait(&set, nullptr, &no_wait) == signal;) ++count;
          return count;
        };
        EXPECT_EQ(with_failing_output(signal, count_pending), for_thread + for_process)
            << signal << ' ' << for_thread << for_process;
      }
    }
  }
}

}  // namespace
}  // namespace dgcx
