"""Pack every site into a few matrices, with labels and text baselines but no lyrics."""

from ghost_encoder import layout
from ghost_encoder.acestep.prompts import MAX_LYRIC_TOKENS
from ghost_encoder.checkpoints import provenance
from ghost_encoder.files import read_table, write_json, write_table
from ghost_encoder.params import Params
from ghost_encoder.sites import SiteWriter
from ghost_encoder.stage import run_stage
from ghost_encoder.store import publish
from ghost_encoder.study.generating import extraction
from ghost_encoder.study.generating.encoding import Encoding
from ghost_encoder.study.generating.generated import CONDITIONS, Generated
from ghost_encoder.study.generating.text_features import PRETRAINED_FILES, pretrained_features


def main(params: Params) -> None:
    songs = read_table(layout.PROMPTS_TABLE)
    ids, models, layers = songs["id"].tolist(), params.models, params.generate.dit_layers
    generated = {name: Generated.read(layout.GENERATED / name) for name in CONDITIONS}
    writer = SiteWriter(layout.FEATURES)

    encoding = Encoding(models.acestep, params.generate)
    encoded = generated["nocot"].files
    if not encoded:
        encoded = encoding.run(songs, params.runtime)
        publish(encoded.values(), layout.PER_SONG / "extract")
        writer.models["acestep"] = encoding.card()
        extraction.add_activations(writer, "nocot", encoded, layers)
    for condition in CONDITIONS:
        extraction.add_generated(writer, condition, generated[condition], layers)

    untrained = Encoding(models.acestep, params.generate, untrained=True).run(songs, params.runtime)
    publish(untrained.values(), layout.PER_SONG / "extract")
    writer.add("text/random_encoder", ids, extraction.stack_family(untrained, "lyric_output"))
    writer.add("text/token_embeddings", ids, extraction.stack_family(encoded, "token_embeddings"))
    extraction.add_text_baselines(writer, songs)
    if models.text_baseline.is_named:
        vectors = pretrained_features(
            songs["lyrics"].tolist(), models.text_baseline, params.runtime
        )
        writer.add("text/pretrained", ids, vectors)
        writer.models["text_baseline"] = models.text_baseline.card(*PRETRAINED_FILES)
    else:
        writer.skipped["text/pretrained"] = "Name a text encoder in models.text_baseline."
    writer.finish()

    write_table(layout.LABELS_TABLE, extraction.labels_of(songs))
    write_json(layout.ENCODER_IDENTITY, {"encoder": encoding.identity()})
    tokens = extraction.stack_family(encoded, "lyric_tokens")
    truncated = int((tokens >= MAX_LYRIC_TOKENS).sum())
    metrics = {"truncated_lyrics": truncated, **provenance(writer.models)}
    write_json(layout.METRICS / "extract.json", metrics)


if __name__ == "__main__":
    run_stage(main)
