import json
import re
from importlib.util import find_spec
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.support import ROOT

CONFIGS = {
    "cloud": (ROOT / "ray_cluster.yaml").read_text(),
    "on premises": re.search(
        r"```yaml\n(.*?)```", (ROOT / "docs/cluster.md").read_text(), re.DOTALL
    )[1],
}


@pytest.mark.parametrize("name", CONFIGS)
def test_a_launcher_file_meets_rays_schema_and_is_closed(name):
    config = yaml.safe_load(CONFIGS[name])
    # Found and not imported, since importing Ray fixes its settings for this process.
    schema = Path(find_spec("ray").origin).parent / "autoscaler/ray-schema.json"
    jsonschema.validate(config, json.loads(schema.read_text()))
    for role in ("head", "worker"):
        start = config[f"{role}_start_ray_commands"][-1]
        assert (
            "RAY_AUTH_MODE=token" in start
            and "--disable-usage-stats" in start
            and "0.0.0.0" not in start
        )
