# What the paper's study changes in demo.yaml.
preset: paper
miniatures:
  build: false
fetch:
  source: genius
recordings: data/none
models:
  acestep:
    hub: ACE-Step/Ace-Step1.5@19671f406d603126926c1b7e2adc169acbcade22
    folder: data/none
  lm:
    hub: ACE-Step/Ace-Step1.5@19671f406d603126926c1b7e2adc169acbcade22
    folder: data/none
  lm_subfolder: acestep-5Hz-lm-1.7B
  clap:
    hub: laion/clap-htsat-unfused@8fa0f1c6d0433df6e97c127f64b2a1d6c0dcda8a
    folder: data/none
  muq:
    hub: OpenMuQ/MuQ-MuLan-large@2e01c796b71dca71b45251384c04cd7b237c9020
    folder: data/none
  muq_backbone:
    hub: OpenMuQ/MuQ-large-msd-iter@0562a57814f6f8bbd9fdea0a25921a2fce1a841a
    folder: data/none
  clews:
    hub: null
    folder: data/none
  text_baseline:
    hub: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    folder: data/none
generate:
  duration: 180
  dit_layers: [0, 1, 6, 7, 12, 13, 18, 19, 22, 23]
  dtype: bfloat16
cot:
  max_caption_tokens: 512
probe:
  permutations: 1000
runtime:
  batch_size: 8
