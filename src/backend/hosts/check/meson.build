configure_file(output: 'trial-script.h', configuration: {
  'HELM_TRIAL_SCRIPT': '"' + fs.read('trial.sh').replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n') + '"',
})

check_sources = files(
  'checks.c',
  'findings.c',
  'trial.c',
)
