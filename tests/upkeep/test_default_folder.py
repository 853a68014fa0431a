import sys

import pytest

pytestmark = pytest.mark.sqlite


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not take its folders from the environment")
def test_the_data_is_the_same_from_any_directory_and_lies_in_neither(cli, handbook, tmp_path):
    home, elsewhere = tmp_path / "home", tmp_path / "elsewhere"
    elsewhere.mkdir()
    default = {"AGENT_SMITH_HOME": "", "XDG_DATA_HOME": "", "HOME": str(home)}
    assert cli("--prompt", "/remember I keep bees", cwd=handbook, env=default).returncode == 0
    assert "I keep bees" in cli("memory", "list", cwd=elsewhere, env=default).stdout
    (store,) = tmp_path.rglob("agent-smith.db")
    assert store.is_relative_to(home)
