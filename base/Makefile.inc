noinst_LTLIBRARIES += libbase.la
libbase_la_CXXFLAGS = $(guest_cxxflags)
libbase_la_SOURCES = \
  base/address_map.h base/bell.h base/bitmap.h base/bytes.h base/callback.h base/clock.h \
  base/compiler.h base/elf_file.cc base/elf_file.h base/elf_image.cc base/elf_image.h \
  base/errno_guard.h base/function_ref.h base/futex.cc base/futex.h base/lines.cc base/lines.h \
  base/lock.h base/lock_order.h base/mapped_vector.h base/mapping.cc base/mapping.h base/math.h \
  base/message.cc base/message.h base/options.cc base/options.h base/output.cc base/output.h \
  base/random.h base/range.h base/range_queue.h base/reentrant_lock.h base/stack.h base/text.cc base/text.h \
  base/unwind.c base/unwind.h
libbase_la_CFLAGS = $(WARNING_FLAGS) $(guest_flags) -fexceptions
