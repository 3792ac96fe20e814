ui_sources += files(
  'sending.c',
  'staging-form.c',
  'transfer-bar.c',
)
ui_uses += crypto_dep
