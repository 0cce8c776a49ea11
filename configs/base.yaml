# The defaults. A file given with --config needs only the keys that it changes.
version: 1

reader: finetuned  # finetuned, frozen (the reference baseline) or lexical (no model)
model: null        # a folder made by `satquery train`; null takes the shipped one
threshold: null    # null takes the one stored with the model
precision: int8    # or fp32

encoder:
  name: sentence-transformers/all-MiniLM-L6-v2  # or a local folder
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  width: 384
  max_length: 128
  device: auto  # for training; reading always runs on the CPU

corpus:
  # Whole batches are held out. With both lists empty, groups are split 75/15/10.
  validation_batches: [consultancy]
  test_batches: [newsroom]
  seed: 42

frozen:
  seeds: [42]
  epochs: 60
  batch_size: 64
  learning_rate: 0.001
  weight_decay: 0.01
  dropout: 0.1

finetuned:
  seeds: [17, 41, 7]
  epochs: 4
  batch_size: 32
  learning_rate: 0.0015
  weight_decay: 0.01
  dropout: 0.1
  lora_rank: 32

calibration:
  reference_threshold: 0.70  # of the frozen reader and of the rules
  target_accuracy: 0.985     # on the validation rows at or above the threshold
  candidate_coverage: 0.99   # how often `candidates` should hold the right task
  gate: 0.95                 # test accuracy that a model must reach

dispatch:
  capabilities: [vqa, caption, grounding, change, change_vqa, optical_sar]
  max_steps: 4
  lexical_discount: 0.75
  settled_at: 0.60

limits:
  max_side: 40000            # pixels
  max_samples: 4000000000    # width × height × bands; a 13-band Sentinel-2 tile has 1.6e9
  max_bands: 256
  max_block_mb: 1024         # the most that must be decoded at once: one TIFF block, or a whole PNG or JPEG
  max_upload_mb: 4096
  max_unpacked_mb: 8192      # of one zip
  max_files: 2000            # in one zip or folder

analysis:
  sensitivity: 0.5           # 0 marks less and 1 marks more
  min_region_px: 8           # smaller regions are dropped
  max_pixels: 150000000      # a larger image is analysed reduced, and the result says so

vision:
  enabled: true              # false never downloads or loads these; measured answers still work
  device: auto
  features:                  # change between colour pictures. Each name may be a local folder.
    name: facebook/dinov2-small
    revision: ed25f3a31f01632728cabb09d1542f84ab7b0056
  image_text:                # locating things
    name: google/siglip2-base-patch16-224
    revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
  language:                  # captions and open questions
    name: HuggingFaceTB/SmolVLM-500M-Instruct
    revision: 753c1752602b5e739af7a7fa6947a635051897a3

server:
  analyses: 2                # at a time, each in a process of its own
  analysis_seconds: 600      # then it is stopped; model downloads do not count
  queue: 128                 # requests that may wait; more are told that the app is busy
  keep_minutes: 60           # uploads and results are deleted after this
