benchmark('scheduler-pass',
  executable('scheduler-pass', 'scheduler-pass.c', dependencies: scheduler_rig_dep),
  timeout: 300,
)

subdir('load')
subdir('console-parts')
executable('fairness-pass', 'fairness-pass.c', dependencies: scheduler_rig_dep)
