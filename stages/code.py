"""Hash each stage's code, so that a stage reruns for a change of logic and for nothing else."""

from pathlib import Path

from ghost_encoder import layout
from ghost_encoder.files import FORMAT_VERSION, write_text
from ghost_encoder.fingerprint import code_fingerprint
from ghost_encoder.params import Params
from ghost_encoder.stage import run_stage


def main(_params: Params) -> None:
    for script in Path(__file__).parent.glob("*.py"):
        if script.stem not in ("__init__", "code"):
            text = f"format {FORMAT_VERSION}, code {code_fingerprint(script)}\n"
            write_text(layout.CODE / f"{script.stem}.txt", text)


if __name__ == "__main__":
    run_stage(main)
