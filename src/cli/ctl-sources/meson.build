ctl_sources = files(
  '../ctl/commands.c',
  '../ctl/env.c',
  '../ctl/host-add.c',
  '../ctl/job-output.c',
  '../ctl/jobs.c',
  '../ctl/master.c',
  '../ctl/object-changes.c',
  '../ctl/object-reports.c',
  '../ctl/output.c',
  '../ctl/reference.c',
  '../ctl/requests.c',
)
