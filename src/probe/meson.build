pingpong_sources = files('pingpong.c')
pingpong_deps = [cc.find_library('dl', required: false)]

# The probe's job carries both to the hosts.
probe_texts = {}
foreach name, file : {'HELM_PROBE_SCRIPT': 'trial.sh', 'HELM_PROBE_SOURCE': 'pingpong.c'}
  probe_texts += {name: '"' + fs.read(file).replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n') + '"'}
endforeach
configure_file(output: 'probe-texts.h', configuration: probe_texts)
