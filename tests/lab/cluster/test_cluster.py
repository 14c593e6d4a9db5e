"""The mathematics of `cluster`, and the command."""

import json
import math
import unittest
from random import Random

from lab.cluster import grouping, mixture, reading, vectors, words
from tests import support
from tests.rand_index import adjusted_rand_index
from tests.server import Server

SAMPLE = support.ROOT / "docs" / "examples" / "library.txt"
SUBJECTS = [0, 1, 2] * 5 + [0, 1, 0]  # books, rooms and fines


def planted(subjects, random):
    """Twenty stories on each subject, with words of its own and words that all share."""
    def some(prefix, count):
        return [f"{prefix}{letter}x" for letter in random.sample("abcdefghijkl", count)]

    labels = list(range(subjects)) * 20
    return [" ".join(some("klmnopqr"[label], 4) + some("z", 2)) for label in labels], labels


class Mathematics(unittest.TestCase):
    def test_eigenvalues_of_a_known_matrix(self):
        matrix = [[2, 1, 0], [1, 2, 0], [0, 0, 0.2]]
        found = vectors.eigenvectors(lambda vector: [vectors.dot(row, vector) for row in matrix], 3, Random(0), 4)
        self.assertEqual([round(value, 6) for value, _ in found], [3, 1, 0.2, 0])
        self.assertAlmostEqual(abs(vectors.dot(found[0][1], vectors.unit([1, 1, 0]))), 1)

    def test_principal_components_keep_the_distances_in_a_plane(self):
        points = [[x, y, x + y, 7] for x, y in ((0, 0), (3, 1), (-2, 5), (4, 4))]
        flat = vectors.principal_components(points, Random(0), 2)
        for index in range(1, 4):
            self.assertAlmostEqual(math.dist(flat[0], flat[index]), math.dist(points[0], points[index]))

    def test_the_mixture_finds_the_gaussians_that_made_the_points(self):
        random = Random(0)
        points = [[random.gauss(centre, 1), random.gauss(0, 1)] for centre in [0] * 600 + [4] * 200]
        found = mixture.fit(points, 2, random)
        self.assertEqual(sorted(round(centre[0]) for centre in found.centres), [0, 4])
        self.assertAlmostEqual(min(found.weights), 0.25, delta=0.03)
        self.assertAlmostEqual(found.variance, 1, delta=0.1)

    def test_modularity_equals_the_sum_over_pairs(self):
        texts, labels = planted(3, Random(0))
        bags = words.tf_idf([words.terms(text) for text in texts])
        pairs = [(labels[i], labels[j], words.cosine(bags[i], bags[j])) for i in range(60) for j in range(60) if i != j]
        total = sum(weight for _, _, weight in pairs)
        chance = sum((sum(weight for a, _, weight in pairs if a == label) / total) ** 2 for label in range(3))
        within = sum(weight for a, b, weight in pairs if a == b) / total
        self.assertAlmostEqual(grouping.modularity(labels, bags), within - grouping.RESOLUTION * chance)

    def test_the_benchmark_score_on_a_worked_example(self):
        self.assertAlmostEqual(adjusted_rand_index([0, 0, 1, 1], [0, 0, 1, 2]), 4 / 7)


class Grouping(unittest.TestCase):
    def test_it_finds_how_many_subjects_there_are(self):
        for subjects in (2, 4, 7):
            texts, labels = planted(subjects, Random(subjects))
            self.assertEqual(adjusted_rand_index(labels, grouping.group(texts).labels), 1)

    def test_order_and_repeats_change_nothing(self):
        texts = reading.read(str(SAMPLE)).texts
        self.assertEqual(adjusted_rand_index(grouping.group(texts, 5).labels,
                                             grouping.group(texts[::-1] + texts[:4], 5).labels[17::-1]), 1)

    def test_k_is_met_exactly_whatever_the_stories(self):
        random = Random(0)
        for _ in range(30):
            count = random.randint(1, 9)
            texts = [" ".join(random.choices(["cat", "dog", "the", "?", "猫"], k=2)) for _ in range(count)]
            k = random.randint(1, len(set(texts)))
            self.assertEqual(set(grouping.group(texts, k).labels), set(range(k)), texts)

    def test_nothing_to_tell_apart_is_one_cluster(self):
        for texts in (["Print"], ["Print a recipe"] * 9, ["cat", "dog", "owl", "bee", "ant"], ["the", "a", "I", "to"]):
            self.assertEqual(grouping.group(texts).labels, [0] * len(texts))

    def test_other_scripts(self):
        chinese = ["作为读者我想借阅图书", "作为读者我想归还图书", "作为读者我想续借图书",
                   "作为教师我想预订房间", "作为教师我想取消房间", "作为教师我想查看房间"]
        russian = ["Я хочу взять книгу домой", "Я хочу вернуть книгу", "Я хочу найти книгу домой",
                   "Я хочу занять комнату утром", "Я хочу открыть комнату", "Я хочу убрать комнату утром"]
        for texts in (chinese, russian):
            self.assertEqual(adjusted_rand_index([0, 0, 0, 1, 1, 1], grouping.group(texts).labels), 1)


class Command(unittest.TestCase):
    def test_the_sample(self):
        out = support.folder(self)
        done = support.cli("cluster", SAMPLE, "--json", "--out", out)
        result = json.loads(done.stdout)
        self.assertEqual((done.returncode, result["k"]), (0, 3))
        self.assertEqual(adjusted_rand_index(SUBJECTS, [story["cluster"] for story in result["stories"]]), 1)
        self.assertEqual([cluster["words"][0] for cluster in result["clusters"]], ["book", "reserve", "fine"])
        self.assertEqual([(match["story"], match["nearest"]) for match in result["duplicates"]], [(17, 12)])
        self.assertEqual((out / "report.html").read_text(encoding="utf-8").count("<circle"), 18)
        self.assertEqual(json.loads((out / "clusters.json").read_text(encoding="utf-8")), result)

    def test_the_same_seed_gives_the_same_answer_in_any_process(self):
        runs = [support.cli("cluster", SAMPLE, "--json", "--k", 6, "--seed", 3, env={"PYTHONHASHSEED": seed})
                for seed in "12"]
        self.assertEqual(*(json.loads(done.stdout)["stories"] for done in runs))

    def test_vectors_from_a_server(self):
        with Server() as server:
            for route in (("--embed", "any"), ("--embed", "any", "--base-url", server.url + "/v1")):
                done = support.cli("cluster", SAMPLE, "--json", "--k", 2, *route, env={"OLLAMA_HOST": server.url})
                self.assertEqual([json.loads(done.stdout)[key] for key in ("k", "vectors")], [2, "any"])
        self.assertEqual([path for path, _ in server.seen], ["/api/embed", "/v1/embeddings"])

    def test_a_story_stays_text(self):
        folder = support.folder(self)
        (folder / "a.txt").write_text("<script>alert(1)</script> \x1b[2J wipes")
        done = support.cli("cluster", "a.txt", "--out", "out", cwd=folder)
        self.assertIn("1 story in 1 cluster", done.stdout)
        self.assertNotIn("\x1b", done.stdout)
        self.assertNotIn("<script", (folder / "out" / "report.html").read_text(encoding="utf-8"))

    def test_too_many_clusters_is_one_line_and_leaves_no_folder(self):
        folder = support.folder(self)
        done = support.cli("cluster", SAMPLE, "--k", 19, cwd=folder)
        self.assertEqual((done.returncode, len(done.stderr.splitlines()), list(folder.iterdir())), (2, 1, []))
