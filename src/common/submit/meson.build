common_sources += files(
  'option-values.c',
  'options.c',
  'slots.c',
  'staging.c',
  'submission.c',
  'text-file.c',
)
