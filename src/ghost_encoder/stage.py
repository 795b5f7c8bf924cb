"""What every stage script does around its own work."""

import os
import warnings
from collections.abc import Callable

from ghost_encoder import layout
from ghost_encoder.errors import GhostError, reported
from ghost_encoder.files import project_root
from ghost_encoder.params import Params, load_params
from ghost_encoder.refill import refill_store
from ghost_encoder.store import Store

_NEED_ONLY_FEATURES = ("code", "probe", "report")


def run_stage(main: Callable[[Params], None]) -> None:
    """Validate all parameters, then run `main`, showing expected errors without a traceback."""
    # Our dependencies' use of deprecated torch calls is nothing that a user can act on.
    warnings.filterwarnings("ignore", category=FutureWarning, module="torch")
    with reported():
        params = load_params()
        if stage := os.environ.get("DVC_STAGE"):
            if stage not in _NEED_ONLY_FEATURES:
                _refuse_in_features_only_copy(stage)
            refill_store(Store.of_project(), stage)
        main(params)


def _refuse_in_features_only_copy(stage: str) -> None:
    root = project_root()
    upstream = (layout.CORPUS, layout.PROMPTS, layout.GENERATED, layout.PER_SONG)
    has_upstream = any(next((root / folder).glob("*"), None) for folder in upstream)
    if (root / layout.LABELS_TABLE).exists() and not has_upstream:
        raise GhostError(
            f"This copy holds features only, and `{stage}` would start the whole study again. "
            "To probe them, run `dvc exp run --downstream probe -S probe.folds=10`.\n"
            f"To get everything, run `dvc pull`; to start anew, delete {layout.FEATURES}."
        )
