# What a run on your own lyrics, with the encoders alone on a CPU, changes in paper.yaml.
preset: lyrics
fetch:
  source: lyrics.csv
generate:
  conditions: []
  dtype: float32
