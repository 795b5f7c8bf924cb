"""Have the language model plan every song, then generate it from its lyrics and its plan."""

from ghost_encoder import layout
from ghost_encoder.files import read_table
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage
from ghost_encoder.study.generating.generated import Generated
from ghost_encoder.study.generating.generation import Generation
from ghost_encoder.study.generating.planning import Planning


def main(params: Params) -> None:
    generated = Generated.not_run("cot")
    if "cot" in params.generate.conditions:
        songs = read_table(layout.PROMPTS_TABLE)
        planning = Planning.from_params(params)
        generation = Generation(params.models.acestep, params.generate)
        models = {"acestep": generation.card(), "lm": planning.card()}
        plans = planning.run(songs, params.runtime)
        files = generation.run(songs, params.runtime, plans=plans)
        generated = Generated({song: files[song] | plans[song] for song in files}, models)
    generated.write(layout.GENERATED / "cot")


if __name__ == "__main__":
    run_stage(main)
