# bootstrap.sh becomes a C string.
script = fs.read('bootstrap.sh').replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
configure_file(output: 'bootstrap-script.h', configuration: {'HELM_BOOTSTRAP_SCRIPT': '"' + script + '"'})

link_sources = files(
  'bootstrap.c',
  'link.c',
  'local-shell.c',
  'programs.c',
)
