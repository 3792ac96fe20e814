common_sources += files(
  'option-values.c',
  'options.c',
  'staging.c',
  'submission.c',
  'text-file.c',
)
