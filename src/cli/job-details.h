/* qstat -j, and the -verify of the commands that submit. */
#pragma once

#include "cli/job-facts.h"

/* An unfinished job, from the reply to job-show. */
typedef struct
{
  GVariant *reply;
  HelmJobRow *row;
  HelmJobSpec *spec;
  HelmTable *tasks;    /* HelmJobRow */
  HelmTable *attempts; /* HelmAccount */
} HelmJobDetails;

/* Describes the jobs that @targets mean, or without any says why jobs wait. Returns the exit status. */
int helm_describe_jobs (char *const *targets, gboolean xml, gboolean binding);
/* Describes a job that has not been submitted. */
void helm_print_job_request (const HelmJobSpec *spec);

/* The job's element in <djob_info>. */
void helm_print_job_details_xml (const HelmJobDetails *job, gboolean binding);
/* An element in <SME_message_list>, for a row that waits. */
void helm_print_job_reason_xml (const HelmJobRow *row);

/* Splits the [[HOST]:]PATH of -o and the like. Sets *@host to a copy, or to NULL, and returns the path. */
const char *helm_split_host_path (const char *item, char **host);
/* The number under which Grid Engine shows a task, or the first of several: 1 outside arrays. */
int helm_task_number (const char *tasks);
