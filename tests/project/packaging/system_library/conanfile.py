"""Stands the system's copy of a library in for Conan Center's, under the name that it is given."""

from conan import ConanFile

# Any other is linked by its own name.
LINKED = {"zlib": ["z"], "libdeflate": ["deflate"], "nlohmann_json": []}


class SystemLibrary(ConanFile):
    def package_info(self):
        self.cpp_info.includedirs = []
        self.cpp_info.libdirs = []
        self.cpp_info.system_libs = LINKED.get(self.name, [self.name])
