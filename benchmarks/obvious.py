"""The obvious script, which benchmarks and tests compare with: diffusers' pipeline and hooks."""

from collections import defaultdict
from contextlib import ExitStack, contextmanager

import torch
from diffusers import AceStepPipeline, FlowMatchEulerDiscreteScheduler
from transformers import AutoModel, AutoTokenizer

from ghost_encoder.acestep.layout import TEXT_ENCODER
from ghost_encoder.acestep.vae import load_vae
from ghost_encoder.acestep.weights import TurboWeights


def build_pipeline(root, device, dtype):
    weights = TurboWeights(root, device=device, dtype=dtype)
    pipeline = AceStepPipeline(
        vae=load_vae(root).to(dtype),
        text_encoder=AutoModel.from_pretrained(root / TEXT_ENCODER, dtype=dtype),
        tokenizer=AutoTokenizer.from_pretrained(root / TEXT_ENCODER),
        transformer=weights.load("decoder"),
        condition_encoder=weights.load("encoder"),
        scheduler=FlowMatchEulerDiscreteScheduler(num_train_timesteps=1, shift=1.0),
        audio_tokenizer=weights.load("tokenizer"),
        audio_token_detokenizer=weights.load("detokenizer"),
    ).to(device)
    pipeline.vae.enable_tiling()
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


def generate_with_pipeline(pipeline, request, settings, noise):
    """One song's audio, (channels, samples), and its pooled activations by family."""
    plan = request.plan
    planned = plan and {
        "bpm": plan.bpm,
        "keyscale": plan.keyscale,
        "timesignature": str(plan.timesignature),
        "audio_codes": "".join(f"<|audio_code_{code}|>" for code in plan.codes),
    }
    with _pooling(pipeline, settings.dit_layers) as seen:
        audio = pipeline(
            prompt=plan.caption if plan else "",
            lyrics=request.lyrics,
            audio_duration=settings.duration,
            vocal_language=settings.language,
            num_inference_steps=settings.steps,
            shift=settings.shift,
            guidance_scale=1.0,
            latents=noise[None],
            output_type="np",
            **planned or {},
        ).audios[0]
    pooled = {family: torch.stack(means).cpu().numpy() for family, means in seen.items()}
    for family in ("key", "value", "pre", "cross", "post"):
        by_step = pooled[family].reshape(settings.steps, len(settings.dit_layers), -1)
        pooled[family] = by_step[0] if family in ("key", "value") else by_step.swapaxes(0, 1)
    return audio, pooled


@torch.no_grad()
def encode_with_pipeline(pipeline, lyrics, settings):
    """The pipeline's steps up to the DiT's keys and values, for one song."""
    encoder, dit, device = pipeline.condition_encoder, pipeline.transformer, pipeline.device
    with _pooling(pipeline, settings.dit_layers) as seen:
        prompts = pipeline.encode_prompt("", lyrics, device, settings.language, settings.duration)
        first_song = torch.zeros(1, dtype=torch.long, device=device)
        merged, _ = encoder(*prompts, encoder.silence_latent[:, :750], first_song)
        embedded = dit.condition_embedder(merged)
        for layer in settings.dit_layers:
            dit.layers[layer].cross_attn.to_k(embedded)
            dit.layers[layer].cross_attn.to_v(embedded)
    return {family: torch.stack(means).cpu().numpy() for family, means in seen.items()}


@contextmanager
def _pooling(pipeline, dit_layers):
    encoder, seen = pipeline.condition_encoder, defaultdict(list)
    points = [("lyric_layer", layer) for layer in encoder.lyric_encoder.layers] + [
        ("lyric_output", encoder.lyric_encoder),
        ("text", encoder.text_projector),
        ("timbre", encoder.timbre_encoder),
        ("merged", encoder),
    ]
    for block in (pipeline.transformer.layers[layer] for layer in dit_layers):
        points += [
            ("key", block.cross_attn.to_k),
            ("value", block.cross_attn.to_v),
            ("pre", block.cross_attn_norm),
            ("cross", block.cross_attn),
            ("post", block.mlp_norm),
        ]

    def hook_for(family):
        def hook(_module, inputs, output):
            states = inputs if family in ("pre", "post") else output
            states = states[0] if isinstance(states, tuple) else states
            seen[family].append(states[0].float().mean(0))

        return hook

    with ExitStack() as hooks:
        for family, module in points:
            hooks.enter_context(module.register_forward_hook(hook_for(family)))
        yield seen
