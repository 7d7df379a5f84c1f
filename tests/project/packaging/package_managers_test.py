"""Conan and vcpkg, which must be on PATH, with VCPKG_ROOT set.

Neither may download anything: the system's libraries stand in for those of their registries.
"""

import json
import platform
import unittest
from pathlib import Path

from outside import HERE, ROOT, VERSION, OutsideProject, printed

FEATURES = ("gzip", "libdeflate", "snappy", "lz4", "zstd", "json", "sasl", "asio")


class Conan(OutsideProject):
    def setUp(self):
        super().setUp()
        self.environment["CONAN_HOME"] = str(self.folder / "conan")
        self.call("conan", "profile", "detect")

    def create(self, *features, standard=20, succeeds=True):
        command = ["conan", "create", ROOT / "packaging/conan", "--no-remote"]
        command += ["--settings", f"compiler.cppstd={standard}", "--settings", "build_type=Debug"]
        command += ["--conf", f"tools.cmake.cmake_layout:test_folder={self.build}"]
        command += [f"--options=kwire/*:with_{feature}=True" for feature in features]
        return self.call(*command, succeeds=succeeds)

    def stand_in(self, name, pkg_config_name=None, version=None):
        version = version or self.call("pkg-config", "--modversion", pkg_config_name).strip()
        recipe = HERE / "system_library"
        self.call("conan", "create", recipe, "--no-remote", "--name", name, "--version", version)

    def test_by_default_it_needs_nothing(self):
        said = self.create()
        self.assertIn(f"kwire/{VERSION}", said)
        self.assertIn(printed(), said)

    def test_it_refuses_an_older_standard(self):
        self.assertIn("required C++ standard (20)", self.create(standard=17, succeeds=False))

    def test_the_options(self):
        self.stand_in("zstd", "libzstd")
        self.assertIn(printed("zstd"), self.create("zstd"))

        self.stand_in("lz4", "liblz4")
        for name in ("zlib", "libdeflate", "snappy", "nlohmann_json", "openssl"):
            self.stand_in(name, name)
        self.stand_in("asio", version="1.22.1")  # Debian's has no pkg-config file.
        self.assertIn(printed("sasl", "asio"), self.create("asio"))
        self.assertIn(printed("codecs", *FEATURES), self.create(*FEATURES))


class Vcpkg(OutsideProject):
    def setUp(self):
        super().setUp()
        self.environment |= {"VCPKG_DISABLE_METRICS": "1", "VCPKG_FORCE_SYSTEM_BINARIES": "1"}
        self.triplet = "arm64-linux" if platform.machine() == "aarch64" else "x64-linux"
        codecs = ("zlib", "libdeflate", "snappy", "lz4", "zstd")
        for name in (*codecs, "nlohmann-json", "openssl", "asio"):
            port = self.folder / "system" / name
            port.mkdir(parents=True)
            (port / "vcpkg.json").write_text(json.dumps({"name": name, "version": "1"}))
            (port / "portfile.cmake").write_text("set(VCPKG_POLICY_EMPTY_PACKAGE enabled)\n")

    def install(self, *features):
        """The options with which CMake finds what was installed."""
        command = ["vcpkg", "install", f"kwire[{','.join(['core', *features])}]:{self.triplet}"]
        command += [f"--overlay-ports={ROOT}/packaging/vcpkg", "--overlay-ports=system"]
        command += ["--no-downloads", "--binarysource=clear", "--enforce-port-checks"]
        command += [f"--downloads-root={self.folder}/downloads"]
        for part in ("install", "buildtrees", "packages"):
            command.append(f"--x-{part}-root={self.folder / part}")
        self.assertIn("find_package(kwire CONFIG REQUIRED)", self.call(*command))

        toolchain = Path(self.environment["VCPKG_ROOT"], "scripts/buildsystems/vcpkg.cmake")
        return [
            f"-DCMAKE_TOOLCHAIN_FILE={toolchain}",
            f"-DVCPKG_INSTALLED_DIR={self.folder}/install",
            f"-DVCPKG_TARGET_TRIPLET={self.triplet}",
            f"-DVERSION={VERSION}",
        ]

    def test_by_default_it_has_no_codec_whatever_the_system_has(self):
        self.build_and_run(*self.install())
        said = self.configure(components=["zstd"], succeeds=False)
        self.assertIn("kwire::zstd is missing: kwire was installed without that feature.", said)

    def test_the_features(self):
        self.build_and_run(*self.install(*FEATURES), components=["codecs", *FEATURES])


if __name__ == "__main__":
    unittest.main()
