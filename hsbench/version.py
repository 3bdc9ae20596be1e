"""The release number."""

import time

__version__ = "0.2.0"
# Source that changed later may not be what this process runs.
IMPORTED = time.time()
