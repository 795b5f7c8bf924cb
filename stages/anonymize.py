"""Clean the lyrics and replace each artist's own name."""

from ghost_encoder import files, layout
from ghost_encoder.corpus.anonymize import anonymize
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage


def main(params: Params) -> None:
    result = anonymize(files.read_table(layout.SONGS_TABLE), params.anonymize)
    files.write_table(layout.PROMPTS_TABLE, result.prompts)
    files.write_table(layout.PROMPTS / "replacements.parquet", result.replacements)
    files.write_table(layout.PROMPTS / "doubtful.parquet", result.doubtful)
    files.write_table(layout.PROMPTS / "stand_ins.parquet", result.stand_ins)
    summary = {"mode": params.anonymize.mode, **result.summary()}
    files.write_json(layout.METRICS / "anonymize.json", summary)
    print(
        f"Replaced {len(result.replacements)} names in {len(result.prompts)} songs. "
        f"{len(result.doubtful)} doubtful mentions are listed in {layout.PROMPTS}/doubtful.parquet."
    )


if __name__ == "__main__":
    run_stage(main)
