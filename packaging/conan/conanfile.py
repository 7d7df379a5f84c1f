"""The Conan 2 recipe. It packages the checkout that it is in: `conan create packaging/conan`."""

import re
from pathlib import Path
from typing import Any

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.files import copy

CODECS = ("gzip", "snappy", "lz4", "zstd")

# The library behind each component. The option `with_COMPONENT` turns it on.
LIBRARIES = {
    "gzip": "zlib/[>=1.2.11 <2]",
    "libdeflate": "libdeflate/[>=1.14 <2]",
    "snappy": "snappy/[>=1.1.9 <2]",
    "lz4": "lz4/[>=1.9.4 <2]",
    "zstd": "zstd/[>=1.5.4 <2]",
    "json": "nlohmann_json/[>=3.11.2 <4]",
    "sasl": "openssl/[>=3.0 <4]",
    "asio": "asio/[>=1.22.1 <2]",
}

# What a component links, where that is not the whole of its library. Asio brings threads.
LINKED = {"sasl": ["openssl::crypto"], "asio": ["asio::asio", "openssl::ssl", "sasl"]}


class Kwire(ConanFile):  # type: ignore[misc]
    name = "kwire"
    description = "Everything Apache Kafka puts on a wire or a disk, as C++20 headers"
    license = "Apache-2.0"
    topics = ("kafka", "protocol", "serialization", "header-only")
    package_type = "header-library"
    settings: Any = ("os", "arch", "compiler", "build_type")  # Conan replaces it with an object.
    options = {f"with_{component}": [True, False] for component in LIBRARIES}
    default_options = dict.fromkeys(options, False)
    no_copy_source = True
    test_package_folder = "../../tests/project/packaging/consumer"

    def _checkout(self) -> Path:
        return Path(self.recipe_folder).parents[1]

    def _components(self) -> list[str]:
        chosen = {name for name in LIBRARIES if getattr(self.options, f"with_{name}")}
        if "asio" in chosen:
            chosen.add("sasl")
        return [name for name in LIBRARIES if name in chosen]

    def set_version(self) -> None:
        header = (self._checkout() / "include/kwire/core/config.hpp").read_text()
        self.version = ".".join(re.findall(r"#define KWIRE_VERSION_\w+ (\d+)\n", header))

    def export_sources(self) -> None:
        copy(self, "LICENSE", self._checkout(), self.export_sources_folder)
        copy(self, "include/kwire/*", self._checkout(), self.export_sources_folder)

    def requirements(self) -> None:
        for component in self._components():
            self.requires(LIBRARIES[component])

    def validate(self) -> None:
        check_min_cppstd(self, 20)

    def package_id(self) -> None:
        self.info.clear()

    def package(self) -> None:
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder, "licenses"))
        copy(self, "include/*", self.source_folder, self.package_folder)

    def package_info(self) -> None:
        needs = {}
        for component in self._components():
            library = LIBRARIES[component].partition("/")[0]
            needs[component] = LINKED.get(component, [f"{library}::{library}"])
        if all(codec in needs for codec in CODECS):
            needs["codecs"] = list(CODECS)

        for component, requires in needs.items():
            self.cpp_info.components[component].requires = requires
        if "asio" in needs and "clang" in str(self.settings.compiler):
            # Asio before 1.23 does not see that Clang has coroutines.
            coroutines = ["ASIO_HAS_CO_AWAIT=1", "ASIO_HAS_STD_COROUTINE=1"]
            self.cpp_info.components["asio"].defines = coroutines
        for part in (self.cpp_info, *self.cpp_info.components.values()):
            part.bindirs = []
            part.libdirs = []
