"""Makes cargo rebuild the workspace's own crates. Run it in the checkout.

Cargo judges freshness by file times, and all checkouts share one cached build, so sources
older than another checkout's build would pass as built. A crate whose root file is new is
compiled again from all of its sources, and keeps its incremental cache.
"""

import json
import subprocess
from pathlib import Path

metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"])
for package in json.loads(metadata)["packages"]:
    for target in package["targets"]:
        Path(target["src_path"]).touch()
