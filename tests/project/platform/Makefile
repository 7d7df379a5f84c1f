# The portability program: a sample of the ordinary tests, small enough to build for every
# platform. .ci/platforms runs this from the project's root, with BUILD, UNITS, CXX, CXXFLAGS and
# LDLIBS set.
#
# Each unit is compiled as one file, so its sources must not share a file-local name.

basics := core/bytes_test.cpp core/reader_test.cpp core/result_test.cpp interop/std_test.cpp \
  log/index_test.cpp log/rules_test.cpp \
  cluster/names_test.cpp cluster/backoff_test.cpp producer/partitioners_test.cpp
checksums := checksum/crc32_test.cpp checksum/crc32c_test.cpp
messages := messages/agreement_test.cpp messages/damage_test.cpp messages/header_test.cpp \
  messages/any_message.cpp messages/digest.cpp messages/filler.cpp messages/vectors.cpp \
  messages/shard.cpp support/allocations.cpp
records := record/vectors_test.cpp compression/codecs_test.cpp
gzip_records := project/platform/gzip_records_test.cpp
frames := protocol/frame_test.cpp protocol/header_test.cpp state/state_test.cpp \
  json/writer_test.cpp
rules := consumer/fetch_test.cpp group/assignor_test.cpp producer/accumulator_test.cpp \
  replication/kafka_agrees_test.cpp
files := io/kafka_test.cpp io/script.cpp log/log_files/brokers_test.cpp log/log_files/formats_test.cpp
threads := project/platform/first_use_test.cpp
any_x86 := project/platform/mixed_flags_test.cpp checksum/crc32c_test.cpp
avx2 := project/platform/mixed_flags_avx2.cpp
avx2_unused := kwire/kwire.hpp
as_msvc := kwire/kwire.hpp $(basics) $(checksums)
as_clang_cl := $(checksums)
as_arm_msvc := $(checksums)
as_arm_clang_cl := $(checksums)
windows_on_arm := project/platform/windows_on_arm.cpp
main := support/main.cpp

# Every header, to put the code that the sample misses under the platform's warnings. That is
# cheapest together with the rules, which instantiate many of the same templates.
headers := $(sort $(shell cd include && find kwire -name '*.hpp'))
needs_openssl := kwire/asio/% kwire/sasl/%
headers_and_rules := $(filter-out $(needs_openssl),$(headers)) $(rules)
windows_headers_and_rules := windows.h $(filter-out kwire/io/% %/src.hpp,$(headers_and_rules))
asio_client := $(filter $(needs_openssl),$(headers)) \
  asio/alone_test.cpp asio/tls_test.cpp sasl/scram_test.cpp

messages_flags := -DKWIRE_SAMPLE -DKWIRE_SHARD=0 -DKWIRE_SHARDS=1 -DKWIRE_EVERY_FORM=false
gzip_records_flags := -DKWIRE_GZIP_ONLY
main_flags := -O0
avx2_flags := -march=x86-64-v3
avx2_unused_flags := $(avx2_flags)

# The standard library and doctest come first, while they can still see the real compiler.
disguise := -fdeclspec -include bits/stdc++.h -include doctest/doctest.h
clang_cl_macros := \#undef __GNUC__\n\#define _MSC_VER 1940\n
msvc_macros := $(clang_cl_macros)\#undef __clang__\n
x64_macros := \#define _M_X64 100\n
arm_macros := \#define _M_ARM64 1\n\#define _WIN32 1\n

# MSVC allows an intrinsic in any function, and Clang only with a flag.
as_msvc_flags := $(disguise) -fms-extensions -msse4.2 -mpclmul
as_msvc_prefix := $(msvc_macros)$(x64_macros)
as_clang_cl_flags := $(disguise)
as_clang_cl_prefix := $(clang_cl_macros)$(x64_macros)

# Linux has no dllimport. Clang's <intrin.h> is only for Windows, so <arm_acle.h> stands in for it.
as_arm_msvc_flags := $(disguise) -Wno-ignored-attributes -march=armv8-a+crc \
  -D__INTRIN_H -include arm_acle.h
as_arm_msvc_prefix := $(msvc_macros)$(arm_macros)
as_arm_clang_cl_flags := $(disguise) -Wno-ignored-attributes
as_arm_clang_cl_prefix := $(clang_cl_macros)$(arm_macros)

common_flags := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -Iinclude -Itests \
  -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS -DKWIRE_SOURCE_DIR='"."'

$(BUILD)/tests.exe: $(patsubst %,$(BUILD)/%.o,main $(UNITS))
	$(CXX) $^ -o $@ $(LDLIBS)

# ccache knows what has changed, so make is not told.
.PHONY: always
$(BUILD)/%.o: always
	mkdir -p $(BUILD)
	{ printf '$($*_prefix)'; printf '#include <%s>\n' $($*); } >$(BUILD)/$*.cpp
	ccache $(CXX) $(common_flags) $(CXXFLAGS) $($*_flags) -c $(BUILD)/$*.cpp -o $@
