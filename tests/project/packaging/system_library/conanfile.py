"""Stands the system's copy of a library in for Conan Center's, under the name that it is given."""

from conan import ConanFile

# Any other is linked by its own name.
LINKED = {"zlib": ["z"], "libdeflate": ["deflate"], "nlohmann_json": [], "asio": []}


class SystemLibrary(ConanFile):
    def package_info(self):
        if self.name == "openssl":
            parts = {name: self.cpp_info.components[name] for name in ("crypto", "ssl")}
        else:
            parts = {self.name: self.cpp_info}
        for name, part in parts.items():
            part.includedirs = []
            part.libdirs = []
            part.system_libs = LINKED.get(name, [name])
