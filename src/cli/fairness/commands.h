/* The commands about quotas, fair share and metrics. */
#pragma once

#include "cli/ctl/ctl.h"
#include "cli/qconf/qconf.h"

int helm_ctl_metrics (const HelmCtlLine *line);
int helm_ctl_quota_usage (const HelmCtlLine *line);
int helm_ctl_share_list (const HelmCtlLine *line);
int helm_ctl_share_clear (const HelmCtlLine *line);

gboolean helm_qconf_show_quota_names (const HelmQconfCall *call);
gboolean helm_qconf_show_quotas (const HelmQconfCall *call);
gboolean helm_qconf_edit_quotas (const HelmQconfCall *call);
gboolean helm_qconf_load_quotas (const HelmQconfCall *call);
gboolean helm_qconf_delete_quotas (const HelmQconfCall *call);

gboolean helm_qconf_show_share_tree (const HelmQconfCall *call);
gboolean helm_qconf_edit_share_tree (const HelmQconfCall *call);
gboolean helm_qconf_load_share_tree (const HelmQconfCall *call);
gboolean helm_qconf_delete_share_tree (const HelmQconfCall *call);
gboolean helm_qconf_handle_share_nodes (const HelmQconfCall *call);
gboolean helm_qconf_clear_usage (const HelmQconfCall *call);
