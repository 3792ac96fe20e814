# A machine that joins finds the master's gridhelmctl as the console does. The script becomes a C string.
bridge_script = fs.read('../../ui/grids/bridge.sh').replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
configure_file(output: 'bridge-script.h', configuration: {'HELM_BRIDGE_SCRIPT': '"' + bridge_script + '"'})

lending_sources = files(
  'approval.c',
  'dial.c',
  'join.c',
  'joiner.c',
  'lend.c',
  'membership.c',
)
