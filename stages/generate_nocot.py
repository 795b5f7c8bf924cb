"""Generate every song from its lyrics alone."""

from ghost_encoder import layout
from ghost_encoder.files import read_table
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage
from ghost_encoder.study.generating.generated import Generated
from ghost_encoder.study.generating.generation import Generation


def main(params: Params) -> None:
    generated = Generated.not_run("nocot")
    if "nocot" in params.generate.conditions:
        generation = Generation(params.models.acestep, params.generate)
        files = generation.run(read_table(layout.PROMPTS_TABLE), params.runtime)
        generated = Generated(files, {"acestep": generation.card()})
    generated.write(layout.GENERATED / "nocot")


if __name__ == "__main__":
    run_stage(main)
