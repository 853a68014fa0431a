"""Fits the classifier that reads questions to questions.txt, and tries it on public questions.

Ridge regression, with the setting that labels most examples rightly when each is left out in turn.
"""

import json
import math
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from agent_smith.config import Config
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.question.classifier import WEIGHTS, Classifier, features
from agent_smith.question.frames import FRAMED, SLOT
from agent_smith.text.terms import terms

# Settings to try: the penalty, and the weight of the vector against the words.
BY_WORDS = [(penalty, 0) for penalty in (0.03, 0.1, 0.3, 1, 3)]
# Many do about as well with the vector, and a change among them relabels messages, so only one is tried.
WITH_MEANING = [(0.3, 8)]


def read_examples(path, groups):
    """Each text with its labels, from the lines under headers such as `[fact alone]`."""
    examples = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("[") and line.endswith("]"):
            labels = [f"{group}={label}" for group, label in zip(groups, line[1:-1].split(), strict=True)]
        elif line and not line.startswith("#"):
            examples[line] = labels
    return examples


def unmarked(text):
    return text.replace("{", "").replace("}", "")


def ridge(words, vectors, truth, labels, settings):
    """The weights of the words, with the bias last, and of the vector."""
    groups = np.array([label.partition("=")[0] for label in labels])
    best = None
    for penalty, share in settings:
        inverse = np.linalg.inv(words @ words.T + share * vectors @ vectors.T + penalty * np.eye(len(truth)))
        dual = inverse @ truth
        left_out = truth - dual / inverse.diagonal()[:, None]
        right = {
            str(group): np.mean(left_out[:, groups == group].argmax(1) == truth[:, groups == group].argmax(1))
            for group in dict.fromkeys(groups)
        }
        if best is None or sum(right.values()) > sum(best[0].values()):
            best = right, words.T @ dual, share * vectors.T @ dual
    shown = ", ".join(f"{group} {share:.1%}" for group, share in best[0].items())
    print(f"  right when left out, {'with the embedder' if share else 'by words alone'}: {shown}")
    return best[1].astype(np.float16), best[2].astype(np.float16)


def fit(examples, embedder, path, special=()):
    """The `special` examples teach labels, but say nothing of how common a word is."""
    marked = examples | dict(special)
    usual, examples = list(map(unmarked, examples)), {unmarked(text): marked[text] for text in marked}
    framed = {text: given[0].partition("=")[2] for text, given in marked.items()}
    frames = [
        f"{kind}={re.sub(r'{.*?}', SLOT, text)}"
        for text, kind in framed.items()
        if kind in FRAMED or (text in special and kind in ("personal", "summary"))
    ]
    found = [features(text) for text in examples]
    columns = {feature: column for column, feature in enumerate(sorted(set().union(*found)))}
    words = np.zeros((len(found), len(columns) + 1), np.float32)
    words[:, -1] = 1
    for row, own in enumerate(found):
        words[row, [columns[feature] for feature in own]] = len(own) ** -0.5
    vectors = embedder.embed(list(examples), "query")
    labels = sorted({label for given in examples.values() for label in given})
    truth = np.array([[label in given for label in labels] for given in examples.values()], float)
    words_alone, _ = ridge(words, vectors, truth, labels, BY_WORDS)
    with_meaning, meaning = ridge(words, vectors, truth, labels, WITH_MEANING)
    # A term's emphasis is its inverse document frequency among the examples, as a share of the highest.
    counts = Counter(term for text in usual for term in set(terms(text)))
    common = {term: 1 - math.log(count, len(usual)) for term, count in sorted(counts.items()) if count > 2}
    np.savez_compressed(
        path, labels=labels, features=list(columns), words_alone=words_alone, words=with_meaning,
        meaning=meaning, embedder=embedder.id, common_terms=list(common), emphasis=list(common.values()),
        frames="\n".join(frames),
    )  # fmt: skip


def main(data_dir):
    embedder = EmbedderLoader(Config()).fetched()
    examples, special = (
        read_examples(Path(__file__).with_name(name), ["wants", "link"])
        for name in ("questions.txt", "special_questions.txt")
    )
    print(f"question: {len(examples | special)} examples")
    fit(examples, embedder, WEIGHTS, special)
    fitted = Classifier(WEIGHTS)
    for file in sorted(Path(data_dir).glob("retrieval/*/queries.jsonl")):
        queries = map(json.loads, file.read_text(encoding="utf-8").splitlines())
        asked = [query["text"] for query in queries if not query.get("history")]
        for used in (None, embedder):
            read = Counter(label for text in asked for label in fitted.labels(text, used).values())
            print(f"  {file.parent.name}, {'with the embedder' if used else 'by words alone'}: {dict(read)}")


if __name__ == "__main__":
    main(sys.argv[1])
