/* Asks for what the login to a master's machine needs. A secret goes to that one login and is not kept. */
#pragma once

#include "ui/model/uplink.h"

#include <gtk/gtk.h>

/* In the shape of a swapped handler of the uplink's "question". */
void helm_question_dialog_show (GtkWindow *window, HelmSshQuestion question, const char *subject,
                                HelmUplink *uplink);

/* The same for a login to @host that somebody else makes. @answer gets NULL if the user declines. */
typedef void (*HelmAnswerFunc) (HelmUplink *uplink, const char *answer);
void helm_question_dialog_ask (GtkWindow *window, const char *host, HelmSshQuestion question,
                               const char *subject, HelmUplink *uplink, HelmAnswerFunc answer);
