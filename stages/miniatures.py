"""Build the miniature models and the invented artists' recordings."""

from ghost_encoder import layout
from ghost_encoder.files import write_json
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage


def main(params: Params) -> None:
    if not params.miniatures.build:
        write_json(layout.MINIATURES / "truth.json", {"skipped": "miniatures.build is false"})
        return
    from ghost_encoder.demo.miniatures import write_miniatures

    write_miniatures(
        layout.MINIATURES, params.demo, training_steps=params.miniatures.training_steps
    )


if __name__ == "__main__":
    run_stage(main)
