"""What happens to released members when Kafka changes a schema."""

import unittest
from unittest import mock

from generator import constants, field_notes, merge
from generator.lock import Lock
from generator.model import GeneratorError
from generator.pipeline import prepare


def field(name, kind="int32", versions="0+", **more):
    return {"name": name, "type": kind, "versions": versions, **more}


def schema(versions, *fields):
    return {
        "name": "SampleRequest",
        "type": "request",
        "validVersions": versions,
        "flexibleVersions": "none",
        "fields": list(fields),
    }


RELEASED = schema("0-1", field("Name", "string"), field("Size"))


def after_release(*schemas):
    """The struct that comes of `schemas`, once RELEASED is in the lock file."""
    lock = Lock("")
    prepare([RELEASED], lock)
    return prepare(schemas, Lock(lock.text())).root


def wire(struct):
    return [(each.member, each.type, sorted(each.versions)) for each in struct.fields]


class LockTest(unittest.TestCase):
    def test_a_new_field_goes_last_but_keeps_its_place_on_the_wire(self):
        struct = after_release(schema("0-2", field("Id", versions="2+"), *RELEASED["fields"]))
        self.assertEqual(struct.member_order, ["name", "size", "id"])
        self.assertEqual([each.member for each in struct.fields], ["id", "name", "size"])

    def test_a_field_that_turns_nullable_gains_a_sibling(self):
        name = field("Name", "string", nullableVersions="2+")
        struct = after_release(schema("0-2", name, field("Size")))
        self.assertEqual(wire(struct)[:2], [("name", "string", [0, 1]), ("name_v2", "string", [2])])
        self.assertEqual([bool(each.nullable) for each in struct.fields], [False, True, False])

    def test_a_field_that_widens_gains_a_sibling(self):
        newer = schema("2", field("Name", "string"), field("Size", "int64"))
        struct = after_release(RELEASED, newer)
        self.assertEqual(wire(struct)[1:], [("size", "int32", [0, 1]), ("size_v2", "int64", [2])])
        self.assertEqual([each.json_name for each in struct.fields], ["name", "size", "size"])

    def test_dropped_versions_keep_their_fields(self):
        struct = after_release(RELEASED, schema("2", field("Size")))
        self.assertEqual(wire(struct), [("name", "string", [0, 1]), ("size", "int32", [0, 1, 2])])

    def test_the_versions_that_the_newest_release_lacks_are_noted(self):
        for newest, dropped in (("0-2", []), ("1-2", [0]), ("none", [0, 1])):
            message = prepare([RELEASED, schema(newest, *RELEASED["fields"])], Lock(""))
            self.assertEqual(sorted(message.dropped), dropped)

    def test_a_rename_needs_a_decision(self):
        renamed = schema("0-1", field("Title", "string"), field("Size"))
        with self.assertRaisesRegex(GeneratorError, "sample_request::name is released"):
            after_release(renamed)
        with mock.patch.dict(merge.RENAMES, {"SampleRequest": {"Title": "Name"}}):
            self.assertEqual(after_release(renamed).member_order, ["name", "size"])

    def test_a_changed_default_or_type_fails(self):
        for size in (field("Size", default="-1"), field("Size", "int64")):
            with self.assertRaisesRegex(GeneratorError, "sample_request::size is released"):
                after_release(schema("0-1", field("Name", "string"), size))

    def test_a_struct_may_not_vanish(self):
        with self.assertRaisesRegex(GeneratorError, "would be gone"):
            Lock("old_request\n").text()


class SchemaTest(unittest.TestCase):
    def test_an_unknown_key_stops_the_generator(self):
        with self.assertRaisesRegex(GeneratorError, "headerVersions"):
            prepare([{**RELEASED, "headerVersions": {}}], Lock(""))

    def test_elements_of_no_size_are_refused(self):
        items = field("Items", "[]Item", fields=[field("Id", versions="1+")])
        with self.assertRaisesRegex(GeneratorError, "elements of no size"):
            prepare([schema("0-1", items)], Lock(""))

    def test_a_keyword_gets_an_underscore(self):
        struct = prepare([schema("0", field("Default"))], Lock("")).root
        self.assertEqual(struct.member_order, ["default_"])

    def test_a_group_id_is_marked_even_if_its_schema_forgot(self):
        struct = prepare([schema("0", field("GroupId", "string"))], Lock("")).root
        self.assertEqual(struct.fields[0].entity, "group_id")


class NotesTest(unittest.TestCase):
    def notes(self, text):
        struct = prepare([RELEASED], Lock("")).root
        field_notes.apply(text, [struct], {"unit": {"small": 1, "large": 2}})
        return [each.note for each in struct.fields]

    def test_a_line_reaches_its_field_with_its_constants(self):
        notes = self.notes('["*_request"]\nsize = "In {unit}."')
        self.assertEqual(notes, ["", "In `unit` (small = 1, large = 2)."])

    def test_a_mistake_is_named(self):
        for text, complaint in [
            ('[sample_request]\nsise = "A."', "no field sample_request.sise"),
            ('["sample_request other"]\nsize = "A."', "no field other.size"),
            ('[sample_request]\nsize = "A."\n["*"]\nsize = "B."', "size has two lines"),
            ('[sample_request]\nsize = "{units}"', "has no units"),
            ("[sample_request]\nsize = A", "line 2"),
        ]:
            with self.subTest(text), self.assertRaisesRegex(GeneratorError, complaint):
                self.notes(text)

    def test_a_constant_that_kafka_lacks_is_named(self):
        family = constants.Family("unit", "Unit", "", chosen={"small": "SMALL"})
        with self.assertRaisesRegex(GeneratorError, "Unit has no SMALL"):
            constants.values_of(family, {"LARGE": 2})


if __name__ == "__main__":
    unittest.main()
