"""Measures `cluster` beside scikit-learn on backlogs of different products, shuffled together.

    python -m tests.benchmarks.clustering BACKLOG BACKLOG BACKLOG... [--mixes N] [--embed MODEL]

Each mix takes three to five of the files. The right answer is the file that a story came from, and
the score is the adjusted Rand index: 1 for that answer, 0 for chance. Both sides get the same
stories, without id tags. scikit-learn is left out if it is not installed.
"""

import argparse
import importlib.util
import itertools
import statistics
import time
from random import Random

from lab.cluster import grouping, reading
from parts import terminal
from parts.models import embedding
from tests.rand_index import adjusted_rand_index


def mixes(backlogs, count):
    random = Random(0)
    choices = [chosen for size in (3, 4, 5) for chosen in itertools.combinations(backlogs, size)]
    for chosen in random.sample(choices, min(count, len(choices))):
        stories = [(text, label) for label, texts in enumerate(chosen) for text in texts]
        random.shuffle(stories)
        yield zip(*stories)


def scikit_learn(texts, k=None):
    """TF-IDF, SVD and a Gaussian mixture. Without `k`, the best silhouette from 2 to 10.

    The settings are the best of seven that were tried on the backlogs that threehats was tuned on.
    """
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import silhouette_score
    from sklearn.mixture import GaussianMixture
    from sklearn.preprocessing import normalize

    weights = TfidfVectorizer(min_df=2).fit_transform(texts)
    points = normalize(TruncatedSVD(5, random_state=0).fit_transform(weights))
    fits = [GaussianMixture(count, covariance_type="tied", n_init=2, random_state=0).fit_predict(points)
            for count in ([k] if k else range(2, 11))]
    return max(fits, key=lambda labels: silhouette_score(points, labels))


def methods(backlogs, model):
    found = {"threehats": lambda texts, k: grouping.group(texts, k).labels}
    if model:
        everything = [text for texts in backlogs for text in texts]
        known = dict(zip(everything, embedding.embed(model, None, everything)))
        found["threehats --embed"] = lambda texts, k: grouping.group(
            texts, k, embed=lambda asked: [known[text] for text in asked]).labels
    if importlib.util.find_spec("sklearn"):
        scikit_learn(backlogs[0], 2)  # so that its imports are not timed
        found["scikit-learn"] = scikit_learn
    return found


def measure(method, backlogs, count):
    chosen, given, surplus, seconds = [], [], [], []
    for texts, truth in mixes(backlogs, count):
        started = time.process_time()
        labels = method(texts, None)
        seconds.append(time.process_time() - started)
        chosen.append(adjusted_rand_index(truth, labels))
        surplus.append(len(set(labels)) - len(set(truth)))
        given.append(adjusted_rand_index(truth, method(texts, len(set(truth)))))
    mean = statistics.mean
    return (len(chosen), f"{mean(chosen):.3f}", f"{min(chosen):.2f}", f"{max(chosen):.2f}", f"{mean(surplus):+.1f}",
            f"{mean(given):.3f}", f"{mean(seconds):.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("backlogs", nargs="+")
    parser.add_argument("--mixes", type=int, default=41)
    parser.add_argument("--embed", metavar="MODEL")
    args = parser.parse_args()
    if len(args.backlogs) < 3:
        parser.error("give at least three backlogs")
    backlogs = [reading.read(path).texts for path in args.backlogs]
    rows = [(name, *measure(method, backlogs, args.mixes)) for name, method in methods(backlogs, args.embed).items()]
    print(terminal.table([("method", "mixes", "ARI", "worst", "best", "k - true k", "ARI, k given", "CPU s"), *rows]))


if __name__ == "__main__":
    main()
