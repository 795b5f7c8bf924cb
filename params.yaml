# docs/parameters.md explains every key. `ghost preset NAME` switches presets and keeps your edits.
preset: demo

demo:
  seed: 0
  artists: 20
  songs: 10

miniatures:
  build: true
  training_steps: 300  # 0 leaves the miniature untrained: the negative control

fetch:
  source: demo  # demo, genius, or the path of a table, a folder or a manifest
  columns: {}
  encoding: utf-8-sig
  select: auto
  tags: [rock, pop, hip-hop, rnb, country]
  artists: {}
  genius_ids: {}
  artists_per_genre: 20
  songs_per_artist: 20
  language: en
  latest_year: 2024
  exclude: [remix, cover, edit, live, translation]
  drop_near_duplicates: true

recordings: data/miniatures/recordings  # a folder of originals; data/none if there are none

anonymize:
  mode: phonetic  # phonetic, placeholder or none
  placeholder: someone
  aliases: {}
  pronunciations: {}
  replacements: {}
  spared: []
  replace_doubtful: false

# Either hub is owner/name@commit and folder is data/none, or hub is null and folder is the model.
models:
  acestep:
    hub: null
    folder: data/miniatures/acestep
  lm:
    hub: null
    folder: data/miniatures/lm
  lm_subfolder: ''
  clap:
    hub: null
    folder: data/miniatures/clap
  muq:
    hub: null
    folder: data/miniatures/muq
  muq_backbone:
    hub: null
    folder: data/miniatures/muq_backbone
  clews:
    hub: null
    folder: data/miniatures/clews
  text_baseline:
    hub: null
    folder: data/none

generate:
  conditions: [nocot, cot]  # [] runs the encoders alone
  duration: 10
  language: unknown
  steps: 8
  shift: 3.0
  dcw: false
  noise_seed: 0
  shared_noise: true
  dit_layers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  dtype: float32

cot:
  codes: true  # false: caption, tempo and key only
  seed: 0
  temperature: 0.85
  top_p: 0.9
  guidance: 2.0
  max_caption_tokens: 24

embed:
  level_db: -20.0
  windows: 18
  unit_length: true
  tf32: false

clews:
  hop_seconds: 5.0
  max_seconds: 300.0
  reduction: bpwr-10
  ks: [1, 5, 10, 25, 50, 100, 200, 400]
  tf32: false

probe:
  folds: 5
  permutations: 200
  tested: [nocot/lyric_output, audio/nocot/*, audio/cot/*]
  c: [1.0]
  alpha: 0.05
  seed: 0

intervene:
  enabled: false
  site: lyric_output
  condition: nocot
  swaps: {}
  seed: 0

report:
  title: Ghost in the Encoder
  examples_per_genre: 2

# Changing these reruns nothing.
runtime:
  device: auto
  batch_size: 16
  lm_batch_size: 64
  workers: 4
  executor: local  # or ray
