"""Fits every model in the package again, from public data. docs/search.md says what DIR holds.

python benchmarks/fit DIR [search] [memory] [question]
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path[0] = str(HERE.parent)  # the other benchmarks' modules, and this folder as a package

# Search and memory are fitted on questions as they are read, so that comes first.
PARTS = [name for name in ("question", "search", "memory") if (HERE / f"{name}.py").exists()]

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("data", type=Path, metavar="DIR")
parser.add_argument("parts", nargs="*", help="by default, all of them")
parser.add_argument("--work", type=Path, help="keep search's indexes here for the next run")
args = parser.parse_args()
if unknown := set(args.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
for name in args.parts or PARTS:
    print(f"== {name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        extra = [(args.work or Path(scratch)).resolve()] if name == "search" else []
        importlib.import_module(f"fit.{name}").main(args.data.resolve(), *extra)
