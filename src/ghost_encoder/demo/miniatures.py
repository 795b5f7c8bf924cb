"""Builds all that the demo would otherwise download: the models and the original recordings."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from ghost_encoder.acestep.prompts import lyric_prompt, text_prompt
from ghost_encoder.acestep.vae import WaveformDecoder
from ghost_encoder.audio.flac import encode_flac
from ghost_encoder.corpus.anonymize import anonymize
from ghost_encoder.corpus.settings import AnonymizeSettings
from ghost_encoder.corpus.songs import build_corpus
from ghost_encoder.demo import music, planting
from ghost_encoder.demo.artists import invented_songs
from ghost_encoder.demo.checkpoint import write_acestep
from ghost_encoder.demo.language_model import write_language_model
from ghost_encoder.demo.listeners import write_listeners
from ghost_encoder.demo.settings import DemoSettings
from ghost_encoder.demo.synthesizer import N_PITCHES, build_synthesizer
from ghost_encoder.files import atomic, write_records

_FSQ_LEVELS = [4, 4, 4]
_TURBO = {
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 32,
    # Ten DiT layers and eight lyric layers give as many sites as the paper has.
    "num_hidden_layers": 10,
    "num_lyric_encoder_hidden_layers": 8,
    "num_timbre_encoder_hidden_layers": 2,
    "sliding_window": 16,
    "text_hidden_dim": 64,
    "audio_acoustic_hidden_dim": N_PITCHES,
    "timbre_hidden_dim": N_PITCHES,
    "in_channels": 3 * N_PITCHES,
    "fsq_dim": 64,
    "fsq_input_levels": _FSQ_LEVELS,
}
_TEXT_ENCODER = {
    "vocab_size": 2048,
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 32,
    "initializer_range": 1.0,
}


def write_miniatures(folder: Path, demo: DemoSettings, *, training_steps: int) -> None:
    """Write the models, `recordings/` and `truth.json`, which says what was planted."""
    rng = np.random.default_rng(demo.seed)
    torch.manual_seed(demo.seed)
    songs = anonymize(build_corpus(invented_songs(demo)).songs, AnonymizeSettings()).prompts
    lyrics = songs["lyrics"].tolist()
    prompts = [text_prompt(None, music.SECONDS) + lyric_prompt(text, "unknown") for text in lyrics]
    acestep = folder / "acestep"
    write_acestep(
        acestep,
        turbo_config=_TURBO,
        text_config=_TEXT_ENCODER,
        vae=build_synthesizer(),
        texts=prompts,
    )
    write_language_model(folder / "lm", lyrics, seed=demo.seed, n_codes=int(np.prod(_FSQ_LEVELS)))
    write_listeners(folder, demo.seed)

    latents = music.compose(songs, rng)
    _write_recordings(folder / "recordings", songs, latents, acestep)
    truth = planting.choose_truth(songs, rng)
    if training_steps:
        planting.train(acestep, lyrics, latents, truth, steps=training_steps, rng=rng)
    else:
        truth = truth.assign(trained=False, memorised=False)
    write_records(folder / "truth.json", truth)


def _write_recordings(folder: Path, songs: pd.DataFrame, latents: np.ndarray, root: Path) -> None:
    decoder = WaveformDecoder(root, device="cpu", dtype=torch.float32)
    for artist, title, song in zip(songs["artist"], songs["title"], latents, strict=True):
        waveform = decoder(torch.from_numpy(song)).numpy()
        with atomic(folder / artist / f"{title}.flac") as partial:
            partial.write_bytes(encode_flac(waveform, decoder.sample_rate))
