import ast
from collections import defaultdict
from pathlib import Path

import agent_smith


def test_no_two_classes_share_a_name():
    source, places = Path(agent_smith.__file__).parent, defaultdict(list)
    for file in source.rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(str(file.relative_to(source)))
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
