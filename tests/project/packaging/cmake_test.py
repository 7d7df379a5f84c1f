"""Each way of getting kwire that needs no package manager. CXX names the compiler."""

import json
import os
import shlex
import shutil
import unittest

from outside import ROOT, VERSION, OutsideProject, printed


def files_in(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


class Ways(OutsideProject):
    def compile_and_run(self, *flags):
        compiler = os.environ.get("CXX", "c++")
        self.call(compiler, "-std=c++20", self.source / "main.cpp", *flags, "-o", "program")
        return self.call(self.folder / "program")

    def install_and_move(self):
        self.call("cmake", "-S", ROOT, "-B", "kwire")
        self.call("cmake", "--build", "kwire")
        self.call("cmake", "--install", "kwire", "--prefix", self.folder / "prefix")
        shutil.rmtree(self.folder / "kwire")
        moved = (self.folder / "prefix").rename(self.folder / "moved prefix")

        self.assertEqual(files_in(moved / "include"), files_in(ROOT / "include"))
        for file in files_in(moved / "share"):
            self.assertNotIn(f"{ROOT}/include", (moved / "share" / file).read_text(), file)
        return moved

    def commit_the_checkout(self):
        """The headers and the build files as they are now, whether or not they are committed."""
        repository = self.folder / "kwire.git"
        self.call("git", "init", "--bare", "--initial-branch=main", repository)
        git = ["git", "--git-dir", repository, "--work-tree", ROOT, "-c", "core.compression=0"]
        git += ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
        self.call(*git, "add", "*CMakeLists.txt", "LICENSE", "include", "packaging", "tools/cmake")
        self.call(*git, "commit", "--message", "kwire")
        return repository.as_uri()

    def reply(self, pattern):
        (file,) = (self.build / ".cmake/api/v1/reply").glob(pattern)
        return json.loads(file.read_text())

    def cache(self):
        entries = self.reply("cache-*")["entries"]
        return {entry["name"]: entry["value"] for entry in entries}

    def assert_usable_without_leaks(self, way, components, own_entries):
        """`own_entries` starts the names that the way itself adds to the cache."""
        queries = self.build / ".cmake/api/v1/query"
        queries.mkdir(parents=True)
        for query in ("cache-v2", "codemodel-v2"):
            (queries / query).touch()
        self.configure("-DBASELINE=ON")
        before = self.cache()
        self.build_and_run("-UBASELINE", way, components=components)

        # What the test sets, and what CMake keeps about any subproject.
        expected = (*own_entries, "COMPONENTS", "CMAKE_NUMBER_OF_MAKEFILES")
        expected += ("kwire_BINARY_DIR", "kwire_IS_TOP_LEVEL", "kwire_SOURCE_DIR")
        changed = {name for name, _ in self.cache().items() - before.items()}
        self.assertEqual({name for name in changed if not name.startswith(expected)}, set())

        targets = self.reply("codemodel-*")["configurations"][0]["targets"]
        self.assertEqual([target["name"] for target in targets], ["consumer"])
        self.assertIn("Total Tests: 0", self.call("ctest", "--test-dir", self.build, "-N"))
        self.call("cmake", "--install", self.build, "--prefix", self.folder / "untouched")
        self.assertFalse((self.folder / "untouched").exists())

        (compiled,) = self.reply("target-consumer-*")["compileGroups"]
        flags = [each["fragment"] for each in compiled["compileCommandFragments"]]
        self.assertEqual([flag for flag in flags if not flag.startswith("-std=")], [])
        macros = [each["define"] for each in compiled.get("defines", [])]
        self.assertEqual([macro for macro in macros if not macro.startswith("WITH_")], [])
        self.assertTrue(all(folder.get("isSystem") for folder in compiled["includes"]))

    def test_an_include_path(self):
        self.assertEqual(self.compile_and_run(f"-I{ROOT}/include"), printed())

    def test_add_subdirectory(self):
        self.assert_usable_without_leaks(f"-DSUBDIRECTORY={ROOT}", [], ["SUBDIRECTORY"])

        self.configure("-DKWIRE_INSTALL=ON")
        self.call("cmake", "--install", self.build, "--prefix", self.folder / "asked")
        self.assertTrue((self.folder / "asked/share/cmake/kwire/kwire-config.cmake").exists())

    def test_fetch_content(self):
        way = f"-DREPOSITORY={self.commit_the_checkout()}"
        self.assert_usable_without_leaks(way, ["zstd"], ["REPOSITORY", "FETCHCONTENT_", "GIT_"])

    def test_a_prefix_that_was_moved(self):
        prefix = self.install_and_move()
        with self.subTest("find_package"):
            self.use_find_package(prefix)
        with self.subTest("pkg-config"):
            self.use_pkg_config(prefix)

    def use_find_package(self, prefix):
        options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DVERSION={VERSION}"]
        self.build_and_run(*options, components=["codecs", "libdeflate", "json", "sasl", "asio"])

        said = self.configure("-DVERSION=1000", succeeds=False)
        self.assertIn(f"kwire-config.cmake, version: {VERSION}", said)

        said = self.configure(*options, components=["brotli"], succeeds=False)
        self.assertIn("no component brotli. It has codecs, gzip, libdeflate, snappy,", said)

        no_libraries = ["-DCMAKE_FIND_ROOT_PATH=/none", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"]
        self.configure(*no_libraries, components=["json"])
        for component in ("zstd", "codecs"):
            said = self.configure(components=[component], succeeds=False)
            self.assertIn("kwire::zstd is missing: zstd.h or its library was not found.", said)
        said = self.configure(components=["asio"], succeeds=False)
        self.assertIn("kwire::asio is missing: it needs kwire::sasl, and so OpenSSL.", said)

    def use_pkg_config(self, prefix):
        self.environment["PKG_CONFIG_PATH"] = str(prefix / "share/pkgconfig")
        self.assertEqual(self.call("pkg-config", "--modversion", "kwire").strip(), VERSION)
        flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", "kwire", "libzstd"))
        self.assertTrue(flags[0].startswith(f"-I{prefix}"), flags)
        self.assertEqual(self.compile_and_run("-DWITH_ZSTD", *flags), printed("zstd"))

    def test_the_vcpkg_manifest_repeats_the_version(self):
        manifest = json.loads((ROOT / "packaging/vcpkg/kwire/vcpkg.json").read_text())
        self.assertEqual(manifest["version"], VERSION)


if __name__ == "__main__":
    unittest.main()
