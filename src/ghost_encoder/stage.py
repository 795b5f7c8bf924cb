"""What every stage script does around its own work."""

from collections.abc import Callable

from ghost_encoder.errors import reported
from ghost_encoder.params import Params, load_params


def run_stage(main: Callable[[Params], None]) -> None:
    """Validate all parameters, then run `main`, showing expected errors without a traceback."""
    with reported():
        main(load_params())
