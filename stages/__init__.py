"""One script per DVC stage: read parameters, call the library, write files."""

import sys
from pathlib import Path

# Run the code that DVC tracks, also in an experiment's temporary copy of the project.
sys.path.insert(0, str(Path(__file__).parent.parent / "src"))
