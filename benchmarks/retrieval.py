"""Does search find the right document? nDCG@10 through /v1/rag/search, for sets in BEIR's layout.

python benchmarks/retrieval.py --set DIR/xquad-en DIR/mtrag
"""

import argparse
import math
import tempfile
from pathlib import Path
from statistics import mean

from harness import serving
from retrieval_sets import index_set, search


def ndcg(server, name, query):
    results = search(server, [name], query.text, query.history, k=100)["results"]
    ranked = list(dict.fromkeys(result["chunk"]["source"] for result in results))[:10]
    gain = sum(1 / math.log2(rank + 2) for rank, source in enumerate(ranked) if source in query.sources)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(query.sources), 10)))


def main(args, data_dir):
    config = {"knowledge": {"embedder": args.embedder}}
    sets = {folder.name: index_set(data_dir, config, folder.name, folder) for folder in args.set}
    with serving(data_dir, config) as server:
        for name, queries in sets.items():
            scores = [ndcg(server, name, query) for query in queries if query.sources]
            print(f"{name}: nDCG@10 {mean(scores):.3f} over {len(scores)} queries")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", type=Path, nargs="+", action="extend", default=[], metavar="DIR")
    parser.add_argument("--embedder", default="builtin", choices=["builtin", "none"])
    parser.add_argument("--data-dir", type=Path, help="keep the indexes here for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments, arguments.data_dir or Path(scratch))
