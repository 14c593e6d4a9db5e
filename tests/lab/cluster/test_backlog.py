"""Reading a backlog, and comparing its stories by their words."""

import csv
import io
import unittest
from random import Random

from lab.cluster import matching, reading, words
from parts import limits
from parts.errors import InputError
from tests import support

STORIES = ["As a cook, I want to print a recipe, so that I can take it home.",
           'As a guest, I want to rate "spicy" dishes; mild ones too.',
           "As an owner, I want 2 reports a day."]


class Reading(unittest.TestCase):
    def read(self, text, name="backlog.txt", column=None):
        path = support.folder(self) / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return reading.read(str(path), column)

    def refusal(self, *args):
        with self.assertRaises(InputError) as caught:
            self.read(*args)
        return str(caught.exception)


class Lines(Reading):
    def test_marks_come_off(self):
        marks = ["", "- ", "* ", "• ", "{}. ", "{}) ", "({}) ", "{} ", "{}\t", "1.{} ", "#G0{}# ", "US-{}: ", "US{} ",
                 "[APP-{}] ", "- [x] ", "#{} ", "{} - ", "Story {}: ", "- **US-{}** ", "  {}. APP-7: ", "| {} | "]
        for mark in marks:
            with self.subTest(mark):
                backlog = self.read("\n".join(mark.format(n) + story for n, story in enumerate(STORIES, 1)))
                self.assertEqual((backlog.texts, backlog.notes), (STORIES, []))

    def test_as_windows_saves_it(self):
        backlog = self.read("\ufeff" + " \t\r\n\r\n".join(STORIES))
        self.assertEqual(backlog.stories, list(zip(STORIES, (1, 3, 5))))

    def test_titles_are_left_out_and_named(self):
        for title in ("Kitchen backlog", "# Kitchen", "Kitchen\n=======", "Sprint 3:", "| Id | Story |\n|---|---|"):
            with self.subTest(title):
                backlog = self.read("\n".join([title, *STORIES]))
                self.assertEqual(backlog.texts, STORIES)
                self.assertIn("line 1 (", backlog.notes[0])

    def test_stories_need_no_template(self):
        lines = ["Print recipes", "UTF-8 names work", "2 factor login", "3.5 mm labels fit", "rate a dish", "打印菜谱",
                 "Export a menu"]
        self.assertEqual(self.read("\n".join(lines)).texts, lines)

    def test_bare_ids_come_off_when_most_lines_have_one(self):
        self.assertEqual(self.read("APP-1 Print\nAPP-2 Rate\nAPP-3 Export").texts, ["Print", "Rate", "Export"])

    def test_a_prefix_that_names_a_subject_stays(self):
        lines = ["OAuth2: refresh the token", "[iOS 17] Crash on start", "[iOS 16] Slow start", "S3: As a cook, I wait",
                 "UTF-8: names are cut", "404: no page", "(v2) Export", "[P1] Print", "[P1] Rate", "iOS17: blank page"]
        self.assertEqual(self.read("\n".join(lines)).texts, lines)
        self.assertEqual(self.read("Key;Summary\n" + "".join(f"A-1;{line}\n" for line in lines), "a.csv").texts, lines)
        self.assertEqual(self.read("\n".join(f"US-{n}: {line}" for n, line in enumerate(lines))).texts, lines)
        self.assertEqual(self.read("\n".join([lines[0], *STORIES])).texts, [lines[0], *STORIES])

    def test_a_wrapped_story_is_joined_and_named(self):
        backlog = self.read(STORIES[0].replace(", ", ",\n") + "\n" + STORIES[1])
        self.assertEqual(backlog.texts, STORIES[:2])
        self.assertRegex(backlog.notes[0], "Joined.*line 2.*line 3")

    def test_every_line_is_a_story_or_is_counted_in_a_note(self):
        random = Random(1)
        pieces = [*STORIES, "- ", "1. ", "# ", "---", ":", "so that", "As a x", "|", "#G1#", "é", "\t", "[ ]"]
        for _ in range(300):
            lines = ["".join(random.choices(pieces, k=random.randint(1, 3))) for _ in range(5)]
            numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
            stories, notes = reading.from_lines(numbered)
            self.assertEqual(len(stories) + " ".join(notes).count("line "), len(numbered), lines)

    def test_refusals(self):
        self.assertIn("no stories", self.refusal(""))
        self.assertIn("no stories", self.refusal("# Title\n\n- \n"))
        self.assertIn("UTF-8", self.refusal(STORIES[0].encode("utf-16")))
        self.assertIn("as CSV", self.refusal("[]", "backlog.json"))
        self.assertIn("20,000 stories", self.refusal("Print\n" * (limits.STORIES + 1)))


class Tables(Reading):
    def table(self, delimiter=",", header=("Key", "Summary", "Points")):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([header, *((n, story, 3) for n, story in enumerate(STORIES))])
        return text.getvalue()

    def test_any_delimiter_and_a_title_above(self):
        for delimiter in ",;\t|":
            for top in ("", "\ufeff", f"sep={delimiter}\n", "Summary\n\n"):
                with self.subTest(delimiter=delimiter, top=top):
                    self.assertEqual(self.read(top + self.table(delimiter), "a.csv").texts, STORIES)

    def test_the_column_is_named_in_any_case(self):
        self.assertEqual(self.read(self.table(header=("Key", " Wunsch", "P")), "a.txt", "WUNSCH").texts, STORIES)

    def test_one_column_needs_no_header_and_no_quotes(self):
        for top in ("", "Story\n"):
            self.assertEqual(self.read(top + "\n".join(STORIES), "a.csv").texts, STORIES)

    def test_a_cell_may_span_lines_and_an_empty_one_is_named(self):
        backlog = self.read('Key,Story\n1,"Print\nrecipes"\n2,\n,\n3,Rate\n', "a.csv")
        self.assertEqual(backlog.stories, [("Print recipes", 2), ("Rate", 6)])
        self.assertIn("line 4", backlog.notes[0])

    def test_a_type_called_story_is_no_header(self):
        exports = {
            "Titel,Schlüssel,Typ\nRezept teilen,A-1,Story\nLogin geht nicht,A-2,Bug":
                ["Rezept teilen", "Login geht nicht"],
            "Typ;Titel\nStory;Rezept teilen\nBug;Login geht nicht": ["Rezept teilen", "Login geht nicht"],
            "Tipo,Resumen,Autor,Creada\nUser Story,Ver recetas,Ana Gil,2/Jan/24 9:00 AM\n"
            "Text,Borrar una receta,Luis Paz,3/Jan/24 9:00 AM": ["Ver recetas", "Borrar una receta"],
            "キー,要約,タイプ\nA-1,レシピを保存する,Story\nA-2,レシピを印刷する,Story":
                ["レシピを保存する", "レシピを印刷する"],
            "Story,Name\nA-1,Print a recipe\nA-2,Rate a dish": ["Print a recipe", "Rate a dish"],
            "Export,2024-05-01,\nId,Name,Type\n1,Print a recipe,Story\n2,Rate a dish,Bug":
                ["Print a recipe", "Rate a dish"],
            "Id, Name\n1, Print a recipe\n2, Rate a dish": ["Print a recipe", "Rate a dish"],
            "Zusammenfassung\nRezept teilen, bitte\nLogin geht nicht": ["Rezept teilen, bitte", "Login geht nicht"],
            "1,Story,Print a recipe\n2,Bug,Rate a dish": ["Print a recipe", "Rate a dish"],
        }
        for text, expected in exports.items():
            with self.subTest(text):
                backlog = self.read(text, "a.csv")
                self.assertEqual(backlog.texts, expected)
                self.assertIn("stories were taken from", backlog.notes[0])

    def test_the_levels_of_a_tree_are_one_column(self):
        tree = "ID,Work Item Type,Title 1,Title 2\n1,Epic,Menus,\n2,User Story,,Print a menu\n3,Bug,,Prices are cut"
        self.assertEqual(self.read(tree, "a.csv").texts, ["Menus", "Print a menu", "Prices are cut"])
        self.assertEqual(self.read(tree, "a.csv", "Title 2").texts, ["Print a menu", "Prices are cut"])

    def test_groups_above_the_header_and_rules_below_are_named(self):
        backlog = self.read("Work,,,Who\nKey,Summary,Type,Owner\nA-1,Print,Story,Jo\n-,---,-,-\n", "a.csv")
        self.assertEqual(backlog.texts, ["Print"])
        self.assertRegex(" ".join(backlog.notes), "line 1.*line 4")

    def test_a_very_long_cell(self):
        backlog = self.read(f'Summary,Log\nPrint,"{"a line, " * 20_000}"\nRate,\n', "a.csv")
        self.assertEqual(backlog.texts, ["Print", "Rate"])

    def test_any_order_of_columns_and_rows_gives_the_same_stories(self):
        random = Random(2)
        for _ in range(100):
            texts = [f"{verb} {thing}" for verb in ("Rezept", "Menü, Karte") for thing in ("teilen", "neu; laden")]
            random.shuffle(texts)
            table = [("Titel", *texts), ("Typ", *random.choices(("Story", "User Story", "Bug"), k=4)),
                     ("Nr", "1", "2", "3", "4"), ("Wer", *random.sample(("Jo Ott", "Al Uhl", "Ed Alt", "", ""), 4))]
            text = io.StringIO()
            chosen = random.sample([table[0], *random.sample(table[1:], 2)], 3)
            csv.writer(text, delimiter=random.choice(",;\t|")).writerows(zip(*chosen))
            self.assertEqual(self.read(text.getvalue(), "a.csv").texts, texts, text.getvalue())

    def test_nothing_is_guessed(self):
        self.assertIn("'Summary', 'Description'", self.refusal("Summary,Description\na,b\n", "a.csv"))
        self.assertIn("'Titel', 'Inhalt'", self.refusal("Titel,Inhalt,Typ\nRezept teilen,Es geht nicht,Story", "a.csv"))
        self.assertIn("'Summary', 'Text'", self.refusal(f'Summary,Text\nPrint,"{STORIES[0]}"\n', "a.csv"))
        self.assertIn("a header?", self.refusal("Print a recipe\nRate a dish\n", "a.csv"))
        self.assertIn("'Key', 'Wish'", self.refusal("Key,Wish\n1,b\n", "a.csv"))
        self.assertIn("no column is called 'Want'", self.refusal("Key,Wish\n1,b\n", "a.csv", "Want"))
        self.assertIn("a.csv:2: more cells", self.refusal(f"Key,Story\n1,{STORIES[0]}\n", "a.csv"))
        self.assertIn("a.csv:2: not valid CSV", self.refusal('Key,Story\n1,"Print\n2,Rate\n', "a.csv"))


class Words(unittest.TestCase):
    def test_ids_are_never_features(self):
        for text in ("#G02# print recipes", "print recipes #team#", "print (APP-12) recipes US7"):
            self.assertEqual(words.terms(text), ["print", "recip"])

    def test_other_scripts_keep_their_words_whole(self):
        self.assertEqual(words.words("किताब पढ़ना, Книга; cafe\u0301"), ["किताब", "पढ़ना", "книга", "café"])


class Matching(unittest.TestCase):
    def test_duplicates(self):
        again = ["As a cook I want to print recipes so that I can take them home", STORIES[1].upper()]
        self.assertEqual(matching.duplicates(STORIES + again), [(3, 0, 1.0), (4, 1, 1.0)])

    def test_a_shared_role_and_reason_are_no_match(self):
        recovered = ["As a cook, I want to order flour, so that I can take it home.", "As a user, I can print recipes."]
        forward, backward = matching.both_ways(STORIES, recovered)
        self.assertEqual(forward, [(0, 1, 1.0), (1, None, 0), (2, None, 0)])
        self.assertEqual(backward, [(0, None, 0), (1, 0, 1.0)])
