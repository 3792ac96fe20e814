# One file under Gridhelm's own name, so that another scheduler's completion of qsub is left alone.
install_data('gridhelmctl.bash',
  rename: 'gridhelmctl',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
