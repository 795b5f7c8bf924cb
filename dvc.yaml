# Each stage depends on a hash of its code, not on the source files: see stages/code.py.
stages:
  code:
    cmd: python -m stages.code
    deps: [src, stages]
    outs:
      - data/code: {cache: false}

  miniatures:
    cmd: python -m stages.miniatures
    deps: [data/code/miniatures.txt]
    params: [demo, miniatures]
    outs: [data/miniatures]

  fetch:
    cmd: python -m stages.fetch
    deps:
      - data/code/fetch.txt
      - ${fetch.source}
    params: [demo, fetch]
    outs:
      - data/corpus
      - data/manifest.json: {cache: false}
    metrics:
      - metrics/fetch.json: {cache: false}

  anonymize:
    cmd: python -m stages.anonymize
    deps: [data/code/anonymize.txt, data/corpus/songs.parquet]
    params: [anonymize]
    outs: [data/prompts]
    metrics:
      - metrics/anonymize.json: {cache: false}

  generate_nocot:
    cmd: python -m stages.generate_nocot
    deps:
      - data/code/generate_nocot.txt
      - data/prompts/prompts.parquet
      - ${models.acestep.folder}
    params: [generate, models.acestep]
    outs: [data/generated/nocot]

  generate_cot:
    cmd: python -m stages.generate_cot
    deps:
      - data/code/generate_cot.txt
      - data/prompts/prompts.parquet
      - ${models.acestep.folder}
      - ${models.lm.folder}
    params: [generate, cot, models.acestep, models.lm, models.lm_subfolder]
    outs: [data/generated/cot]

  extract:
    cmd: python -m stages.extract
    deps:
      - data/code/extract.txt
      - data/prompts/prompts.parquet
      - data/generated/nocot
      - data/generated/cot
      - ${models.acestep.folder}
      - ${models.text_baseline.folder}
    params: [generate, models.acestep, models.text_baseline]
    outs: [data/features, data/per_song/extract]
    metrics:
      - metrics/extract.json: {cache: false}

  embed:
    cmd: python -m stages.embed
    deps:
      - data/code/embed.txt
      - data/prompts/prompts.parquet
      - data/generated/nocot
      - data/generated/cot
      - ${recordings}
      - ${models.clap.folder}
      - ${models.muq.folder}
      - ${models.muq_backbone.folder}
    params: [embed, models.clap, models.muq, models.muq_backbone]
    outs: [data/embeddings, data/per_song/embed]
    metrics:
      - metrics/embed.json: {cache: false}

  clews:
    cmd: python -m stages.clews
    deps:
      - data/code/clews.txt
      - data/prompts/prompts.parquet
      - data/generated/nocot
      - data/generated/cot
      - ${recordings}
      - ${models.clews.folder}
    params: [clews, models.clews]
    outs:
      - data/retrieval
      - data/per_song/clews
      - plots/clews: {cache: false}
    metrics:
      - metrics/clews.json: {cache: false}

  intervene:
    cmd: python -m stages.intervene
    deps:
      - data/code/intervene.txt
      - data/prompts/prompts.parquet
      - data/generated/nocot
      - data/generated/cot
      - data/features
      - data/embeddings
    params: [intervene, generate, embed]
    outs:
      - data/per_song/intervene
      - plots/intervene: {cache: false}
    metrics:
      - metrics/intervene.json: {cache: false}

  probe:
    cmd: python -m stages.probe
    deps: [data/code/probe.txt, data/features, data/embeddings, data/retrieval]
    params: [probe]
    outs:
      - data/probes
      - plots/probe: {cache: false}
    metrics:
      - metrics/probe.json: {cache: false}

  report:
    cmd: python -m stages.report
    deps:
      - data/code/report.txt
      - data/probes
      - data/retrieval
      - metrics
      - plots/clews
      - plots/intervene
      - plots/probe
    # The page lists all of these.
    params:
      [preset, demo, miniatures, fetch, recordings, anonymize, models, generate, cot, embed, clews,
       probe, intervene, report]
    outs:
      - plots/paper
      - plots/report.html: {cache: false}

plots:
  - plots/probe/layers.json:
      template: stages/plot_templates/band.json
      title: Artist accuracy by layer of the lyric encoder; ${preset} preset
      x: layer
      y: accuracy
  - plots/probe/dit_states.json:
      template: stages/plot_templates/heatmap.json
      title: Artist accuracy in the DiT, by layer and step; ${preset} preset
      x: step
      y: layer
  - plots/clews/retrieval.json:
      template: stages/plot_templates/retrieval.json
      title: Retrieval@K of the original recording (dashed, chance); ${preset} preset
      x: k
      y: retrieval
