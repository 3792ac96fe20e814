# SHA-256 comes from libcrypto, which libssh already needs: it uses the processor's own instructions, and GLib's does not.
# As with GLib, each program links it itself, statically or not.
crypto_dep = dependency('libcrypto')
tool_crypto_dep = dependency('libcrypto', static: static_tools)
common_uses += crypto_dep.partial_dependency(compile_args: true, includes: true)

common_sources += files(
  'carrier.c',
  'content.c',
  'delivery.c',
  'landing.c',
  'manifest.c',
  'site-upload.c',
  'upload.c',
  'window.c',
)
